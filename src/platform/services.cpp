#include "platform/services.hpp"

#include "platform/back_end.hpp"
#include "platform/files.hpp"

namespace cpabe::os {
namespace {

class FileSpool final : public Spool {
 public:
  FileSpool() {
    if (!file_) throw system_failure("create", name_);
  }

  void write(ByteView bytes) override {
    write_all(file_.get(), bytes, name_);
    size_ += bytes.size();
  }

  std::size_t read_some(MutableBytes out) override {
    const std::size_t count = read_ahead(0, out);
    position_ += count;
    return count;
  }

  std::optional<std::uint64_t> remaining() const override { return size_ - position_; }

  std::size_t read_ahead(std::uint64_t offset, MutableBytes out) const override {
    return read_at(file_.get(), position_ + offset, out, name_);
  }

 private:
  const std::string name_ = "a temporary copy of the input";
  Descriptor file_ = back_end::open_scratch_file();
  std::uint64_t size_ = 0, position_ = 0;
};

}  // namespace

std::unique_ptr<Spool> new_spool() { return std::make_unique<FileSpool>(); }

bool names_something(const std::string& text) { return link_status_of(text).has_value(); }

}  // namespace cpabe::os
