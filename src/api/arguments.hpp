// The C interface's pointers, buffers and callbacks, in the forms that the operations take.
#pragma once

#include "api/call.hpp"

namespace cpabe::api {

// Throws if it is null. `name` is the parameter's.
template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr)
    throw invalid_argument("the argument '" + std::string(name) + "' is null");
  return *pointer;
}

// An output holds nothing until the call has succeeded.
template <class T>
void clear_output(T* output) {
  if (output != nullptr) *output = {};
}

ByteView bytes_at(const void* data, std::size_t size);
ops::Strings texts_at(const char* const* texts, std::size_t count);
// The library never takes "-" for a standard stream.
std::string path_at(const char* path, const char* name);

inline std::optional<std::string_view> optional_text(const char* text) {
  return text != nullptr ? std::optional<std::string_view>(text) : std::nullopt;
}

// A cpabe_buffer in the making.
class OutputBuffer final : public io::Sink {
 public:
  explicit OutputBuffer(std::size_t expected = 0, std::size_t limit = SIZE_MAX);
  explicit OutputBuffer(ByteView contents) : OutputBuffer(contents.size()) { write(contents); }
  OutputBuffer(const OutputBuffer&) = delete;
  ~OutputBuffer() override { cpabe_buffer_free(&buffer_); }

  void write(ByteView bytes) override;
  // `output` may be null.
  void hand_over(cpabe_buffer* output) noexcept;

 private:
  void reserve(std::size_t capacity);

  cpabe_buffer buffer_{};
  std::size_t capacity_ = 0, limit_;
};

class CallbackSource final : public io::Source {
 public:
  CallbackSource(Call& call, cpabe_read_fn* reader, void* user)
      : call_(call), reader_(required(reader, "reader")), user_(user) {}

  std::size_t read_some(MutableBytes out) override;

 private:
  Call& call_;
  cpabe_read_fn& reader_;
  void* user_;
};

class CallbackSink final : public io::Sink {
 public:
  CallbackSink(Call& call, cpabe_write_fn* writer, void* user)
      : call_(call), writer_(required(writer, "writer")), user_(user) {}

  void write(ByteView bytes) override;

 private:
  Call& call_;
  cpabe_write_fn& writer_;
  void* user_;
};

}  // namespace cpabe::api
