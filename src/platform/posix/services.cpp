#include "platform/services.hpp"

#include <dlfcn.h>

#include <cstdio>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace cpabe::os {
namespace {

class FileSpool final : public Spool {
 public:
  FileSpool() {
    if (!file_) throw system_failure("create", name_);
  }

  void write(ByteView bytes) override {
    write_all(fileno(file_.get()), bytes, name_);
    size_ += bytes.size();
  }

  std::size_t read_some(MutableBytes out) override {
    const std::size_t count = read_ahead(0, out);
    position_ += count;
    return count;
  }

  std::optional<std::uint64_t> remaining() const override { return size_ - position_; }

  std::size_t read_ahead(std::uint64_t offset, MutableBytes out) const override {
    return read_at(fileno(file_.get()), position_ + offset, out, name_);
  }

 private:
  const std::string name_ = "a temporary copy of the input";
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::tmpfile(), std::fclose};
  std::uint64_t size_ = 0, position_ = 0;
};

}  // namespace

std::unique_ptr<Spool> new_spool() { return std::make_unique<FileSpool>(); }

void* libcrypto_function(const char* name) {
  void* const library = dlopen("libcrypto.so.3", RTLD_NOW | RTLD_LOCAL);
  if (void* const found = library != nullptr ? dlsym(library, name) : nullptr) return found;
  throw Error(Reason::system,
              "needs AES from OpenSSL's libcrypto, which cannot be loaded: " + printable(dlerror()),
              "install OpenSSL 3's library; its package is libssl3 or openssl-libs");
}

bool names_something(const std::string& text) { return link_status_of(text).has_value(); }

}  // namespace cpabe::os
