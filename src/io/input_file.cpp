#include "io/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/text.hpp"

namespace cpabe::io {

InputFile::InputFile(std::string path, bool found_by_walk) : path_(std::move(path)) {
  if (path_ != "-") {
    const int caution = found_by_walk ? O_NOFOLLOW | O_NONBLOCK : 0;
    owned_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | caution));
    number_ = owned_.get();
  }
  if (number_ < 0 || fstat(number_, &status_) != 0) throw system_failure("open", shown(path_));
  if (S_ISDIR(status_.st_mode) || (found_by_walk && !S_ISREG(status_.st_mode))) {
    const std::string kind = S_ISDIR(status_.st_mode) ? "a directory" : "a special file";
    throw Error(Failure::usage, "is " + kind + ", where a file is needed", "name a file")
        .about(shown(path_));
  }
  // Files in /proc claim to be empty.
  const off_t start = lseek(number_, 0, SEEK_CUR);
  if (S_ISREG(status_.st_mode) && status_.st_size > 0 && start >= 0) {
    size_ = status_.st_size;
    position_ = start;
  }
}

std::string InputFile::shown(const std::string& path) {
  return path == "-" ? "standard input" : path.empty() ? "''" : printable(path);
}

bool InputFile::has_changed() const {
  if (!S_ISREG(status_.st_mode)) return false;
  const auto now = path_ == "-" ? status_of(number_) : status_of(path_);
  return !now || FileId::of(*now) != FileId::of(status_) || now->st_size != status_.st_size ||
         now->st_ctim.tv_sec != status_.st_ctim.tv_sec ||
         now->st_ctim.tv_nsec != status_.st_ctim.tv_nsec;
}

std::size_t InputFile::read_some(MutableBytes out) {
  while (true) {
    const ssize_t result = ::read(number_, out.data(), out.size());
    if (result >= 0 || (errno == EIO && tolerant_ && size_)) {
      const std::size_t count =
          result >= 0 ? static_cast<std::size_t>(result) : read_one_sector(out);
      position_ += count;
      if (observer_) observer_(count);
      return count;
    }
    if (errno == EAGAIN) {
      wait_until_ready(number_, POLLIN);
    } else if (errno != EINTR) {
      throw system_failure("read", shown(path_));
    }
  }
}

std::size_t InputFile::read_one_sector(MutableBytes out) {
  constexpr std::uint64_t sector = 4096;
  const auto size = static_cast<std::size_t>(
      std::min<std::uint64_t>({out.size(), sector - position_ % sector, remaining().value_or(0)}));
  if (pread(number_, out.data(), size, static_cast<off_t>(position_)) !=
      static_cast<ssize_t>(size)) {
    std::fill_n(out.begin(), size, 0);
  }
  if (lseek(number_, static_cast<off_t>(position_ + size), SEEK_SET) < 0) {
    throw system_failure("seek", shown(path_));
  }
  return size;
}

std::optional<std::uint64_t> InputFile::remaining() const {
  return size_ ? std::optional(*size_ - std::min(*size_, position_)) : std::nullopt;
}

std::uint64_t InputFile::skip(std::uint64_t count) {
  const auto left = remaining();
  if (!left) return Source::skip(count);
  count = std::min(count, *left);
  if (lseek(number_, static_cast<off_t>(count), SEEK_CUR) < 0) {
    throw system_failure("seek", shown(path_));
  }
  position_ += count;
  if (observer_) observer_(count);
  return count;
}

}  // namespace cpabe::io
