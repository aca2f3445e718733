#include "files/io/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/text.hpp"

namespace cpabe::io {

InputFile::InputFile(Path path, bool only_regular) : path_(std::move(path)) {
  only_regular = only_regular || path_.is_anchored();
  if (!path_.is_standard_stream()) {
    owned_ = open_file(path_, O_RDONLY | O_NOCTTY | (only_regular ? O_NOFOLLOW | O_NONBLOCK : 0));
    number_ = owned_.get();
  }
  if (number_ < 0 || fstat(number_, &status_) != 0)
    throw system_failure("open", shown(path_.text()));
  if (S_ISDIR(status_.st_mode) || (only_regular && !S_ISREG(status_.st_mode))) {
    const std::string kind = S_ISDIR(status_.st_mode) ? "a directory" : "a special file";
    throw Error(Reason::invalid, "is " + kind + ", where a file is needed", "name a file")
        .about(shown(path_.text()));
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
  return !is_unchanged(status_, path_.is_standard_stream() ? status_of(number_) : status_of(path_));
}

void InputFile::require_unchanged() const {
  if (!has_changed()) return;
  throw Error(Reason::changed_meanwhile, "changed while it was read, so it was left as it is")
      .about(shown(path_.text()));
}

bool InputFile::pauses() {
  // Long enough for a busy writer to get its turn on a processor.
  constexpr int milliseconds = 20;
  pollfd wanted{number_, POLLIN, 0};
  return !S_ISREG(status_.st_mode) && poll(&wanted, 1, milliseconds) == 0;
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
      throw system_failure("read", shown(path_.text()));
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
    throw system_failure("seek", shown(path_.text()));
  }
  return size;
}

std::optional<std::uint64_t> InputFile::remaining() const {
  return size_ ? std::optional(*size_ - std::min(*size_, position_)) : std::nullopt;
}

std::size_t InputFile::read_ahead(std::uint64_t offset, MutableBytes out) const {
  return read_at(number_, position_ + offset, out, shown(path_.text()));
}

std::uint64_t InputFile::skip(std::uint64_t count) {
  const auto left = remaining();
  if (!left) return Source::skip(count);
  count = std::min(count, *left);
  if (lseek(number_, static_cast<off_t>(count), SEEK_CUR) < 0) {
    throw system_failure("seek", shown(path_.text()));
  }
  position_ += count;
  if (observer_) observer_(count);
  return count;
}

}  // namespace cpabe::io
