#include "api/arguments.hpp"

#include "core/records/result.hpp"

namespace cpabe::api {

ByteView bytes_at(const void* data, std::size_t size) {
  if (size == 0) return {};
  return {&required(static_cast<const std::uint8_t*>(data), "data"), size};
}

ops::Strings texts_at(const char* const* texts, std::size_t count) {
  ops::Strings all;
  for (std::size_t i = 0; i < count; ++i) {
    all.emplace_back(&required((&required(texts, "attributes"))[i], "attributes"));
  }
  return all;
}

std::string path_at(const char* path, const char* name) {
  const std::string text = &required(path, name);
  if (text.empty()) throw invalid_argument("the argument '" + std::string(name) + "' is empty");
  return os::as_file_name(os::typed_path(text));
}

OutputBuffer::OutputBuffer(std::size_t expected, std::size_t limit) : limit_(limit) {
  reserve(std::min(expected, limit));
}

// Not by realloc, which would leave a copy that nothing wipes.
void OutputBuffer::reserve(std::size_t capacity) {
  const cpabe_buffer larger{new unsigned char[capacity + 1], buffer_.size};
  std::copy_n(buffer_.data, buffer_.size, larger.data);
  cpabe_buffer_free(&buffer_);
  buffer_ = larger;
  capacity_ = capacity;
}

void OutputBuffer::write(ByteView bytes) {
  if (bytes.size() > limit_ - buffer_.size) throw ops::record_too_large(limit_);
  const std::size_t needed = buffer_.size + bytes.size();
  if (needed > capacity_) reserve(std::min(limit_, std::max(needed, 2 * capacity_)));
  std::copy(bytes.begin(), bytes.end(), buffer_.data + buffer_.size);
  buffer_.size = needed;
}

void OutputBuffer::hand_over(cpabe_buffer* output) noexcept {
  if (output == nullptr) return;
  buffer_.data[buffer_.size] = 0;
  *output = std::exchange(buffer_, {});
}

// A callback that does not set the count has failed, whatever it returns.
std::size_t CallbackSource::read_some(MutableBytes out) {
  std::size_t count = SIZE_MAX;
  const auto read = [&] { return reader_(user_, out.data(), out.size(), &count) == 0; };
  if (call_.ask_caller(read) && count <= out.size()) return count;
  wipe(out.data(), out.size());
  throw CallbackFailed{"the callback that reads has failed"};
}

void CallbackSink::write(ByteView bytes) {
  while (!bytes.empty()) {
    std::size_t count = 0;
    const auto write = [&] { return writer_(user_, bytes.data(), bytes.size(), &count) == 0; };
    if (!call_.ask_caller(write) || count == 0 || count > bytes.size()) {
      throw CallbackFailed{"the callback that writes has failed"};
    }
    bytes = bytes.subspan(count);
  }
}

}  // namespace cpabe::api

void cpabe_buffer_free(cpabe_buffer* buffer) {
  if (buffer == nullptr || buffer->data == nullptr) return;
  cpabe::wipe(buffer->data, buffer->size);
  delete[] std::exchange(*buffer, {}).data;
}
