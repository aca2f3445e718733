/* Callbacks for the cases that call libcpabe's streams, so that none of their time is Python's. */
#include <string.h>

struct memory {
  const char* data;
  size_t size;
};

int read_memory(void* source, void* data, size_t size, size_t* count) {
  struct memory* rest = source;
  *count = size < rest->size ? size : rest->size;
  memcpy(data, rest->data, *count);
  rest->data += *count;
  rest->size -= *count;
  return 0;
}

int discard(void* sink, const void* data, size_t size, size_t* count) {
  (void)sink;
  (void)data;
  *count = size;
  return 0;
}
