#include "platform/spool.hpp"

#include "platform/files.hpp"

namespace cpabe::io {
namespace {

constexpr const char* spool_name = "a temporary copy of the input";

}  // namespace

Spool::Spool() : file_(std::tmpfile(), std::fclose) {
  if (!file_) throw system_failure("create", spool_name);
}

void Spool::write(ByteView bytes) {
  write_all(fileno(file_.get()), bytes, spool_name);
  size_ += bytes.size();
}

std::size_t Spool::read_some(MutableBytes out) {
  const std::size_t count = read_ahead(0, out);
  position_ += count;
  return count;
}

std::size_t Spool::read_ahead(std::uint64_t offset, MutableBytes out) const {
  return read_at(fileno(file_.get()), position_ + offset, out, spool_name);
}

}  // namespace cpabe::io
