// What the module imports from JavaScript, and how it exports to it. host.ts is the other side.
#pragma once

#include <optional>

#include "io/stream.hpp"

#define CPABE_EXPORT extern "C" [[gnu::used, gnu::visibility("default")]]

namespace cpabe::api {

// A file of a vault or, with no name, the input of a stream. It throws CallbackFailed for bytes
// that have not come yet.
class HostSource final : public io::Source {
 public:
  explicit HostSource(std::string name = {}, std::optional<std::uint64_t> size = {})
      : name_(std::move(name)), size_(size) {}

  std::size_t read_some(MutableBytes out) override;
  std::optional<std::uint64_t> remaining() const override;

 private:
  std::string name_;
  std::optional<std::uint64_t> size_;
  std::uint64_t position_ = 0;
};

class HostSink final : public io::Sink {
 public:
  void write(ByteView bytes) override;
};

}  // namespace cpabe::api
