// A platform with no files and no threads. The core's tests link with this alone on every system,
// so a call from the core to anything more would not link.
#include <system_error>

#include "base/error.hpp"
#include "platform/services.hpp"
#include "platform/threads.hpp"

namespace cpabe::os {
namespace {

class MemorySpool final : public Spool {
 public:
  void write(ByteView bytes) override { append(bytes_, bytes); }

  std::size_t read_some(MutableBytes out) override {
    const std::size_t count = read_ahead(0, out);
    position_ += count;
    return count;
  }

  std::optional<std::uint64_t> remaining() const override { return bytes_.size() - position_; }

  std::size_t read_ahead(std::uint64_t offset, MutableBytes out) const override {
    const auto start = std::min<std::uint64_t>(position_ + offset, bytes_.size());
    return io::BytesSource(ByteView(bytes_).subspan(static_cast<std::size_t>(start))).read(out);
  }

 private:
  Bytes bytes_;
  std::size_t position_ = 0;
};

}  // namespace

struct Thread::Native {};

// NOLINTNEXTLINE(performance-unnecessary-value-param): other platforms keep it
Thread::Thread(std::function<void()> /*work*/) {
  throw std::system_error(std::make_error_code(std::errc::not_supported));
}

Thread::~Thread() = default;

Allowance process_allowance() { return {.processors = 1}; }

std::unique_ptr<Spool> new_spool() { return std::make_unique<MemorySpool>(); }

DecryptBlocks aes_cbc_decryptor(ByteView /*key*/, ByteView /*iv*/) {
  throw Error(Reason::system, "needs AES, which this build of cpabe leaves out");
}

bool has_neon() { return false; }

bool names_something(const std::string& /*text*/) { return false; }

}  // namespace cpabe::os
