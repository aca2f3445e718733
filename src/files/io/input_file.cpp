#include "files/io/input_file.hpp"

#include "base/text.hpp"

namespace cpabe::io {

InputFile::InputFile(os::Path path, bool only_regular) : path_(std::move(path)) {
  only_regular = only_regular || path_.anchor() != nullptr;
  // /dev/fd/N is opened anew, so that a key in such a file serves any number of commands.
  if (path_.text() == "-") {
    number_ = os::standard_input;
  } else {
    owned_ = open_file(path_, only_regular ? os::Open::to_read_unless_special : os::Open::to_read);
    number_ = owned_.get();
  }
  const auto status = number_ < 0 ? std::nullopt : os::status_of(number_);
  if (!status) throw os::system_failure("open", shown(path_.text()));
  status_ = *status;
  if (status_.is_directory() || (only_regular && !status_.is_regular())) {
    const std::string kind = status_.is_directory() ? "a directory" : "a special file";
    throw Error(Reason::invalid, "is " + kind + ", where a file is needed", "name a file")
        .about(shown(path_.text()));
  }
  if (!status_.is_regular() || status_.size == 0) return;  // files in /proc claim to be empty
  if (const auto start = path_.is_stream() ? os::position_of(number_) : 0) {
    size_ = status_.size;
    position_ = start_ = *start;
  }
}

std::string InputFile::shown(const std::string& path) {
  return path == "-" ? "standard input" : path.empty() ? "''" : printable(path);
}

bool InputFile::has_changed() const {
  return status_.is_regular() && !is_unchanged(status_, status_of_input(path_));
}

void InputFile::require_unchanged() const {
  if (!has_changed()) return;
  throw Error(Reason::changed_meanwhile, "changed while it was read, so it was left as it is")
      .about(shown(path_.text()));
}

bool InputFile::is_silent_for(int milliseconds) {
  return !status_.is_regular() && !os::has_input_within(number_, milliseconds);
}

std::size_t InputFile::read_some(MutableBytes out) {
  if (const std::uint64_t left = remaining().value_or(0); stops_ && left != 0) {
    out = out.first(static_cast<std::size_t>(std::min<std::uint64_t>(out.size(), left)));
  } else if (stops_ && os::status_of(number_).value_or(status_).size > status_.size) {
    return 0;  // otherwise it reads on, since some file systems understate a size
  }
  auto count = os::read_some(number_, out);
  if (!count && errno == EIO && tolerant_ && size_) count = read_one_sector(out);
  if (!count) throw os::system_failure("read", shown(path_.text()));
  position_ += *count;
  if (observer_) observer_(*count);
  return *count;
}

std::size_t InputFile::read_one_sector(MutableBytes out) {
  constexpr std::uint64_t sector = 4096;
  out = out.first(static_cast<std::size_t>(
      std::min<std::uint64_t>({out.size(), sector - position_ % sector, remaining().value_or(0)})));
  std::ranges::fill(out, 0);
  try {
    read_ahead(0, out);
  } catch (const Error&) {
    std::ranges::fill(out, 0);
  }
  os::seek(number_, position_ + out.size(), shown(path_.text()));
  return out.size();
}

std::optional<std::uint64_t> InputFile::remaining() const {
  return size_ ? std::optional(*size_ - std::min(*size_, position_)) : std::nullopt;
}

std::size_t InputFile::read_ahead(std::uint64_t offset, MutableBytes out) const {
  return os::read_at(number_, position_ + offset, out, shown(path_.text()));
}

std::uint64_t InputFile::skip(std::uint64_t count) {
  const auto left = remaining();
  if (!left) return Source::skip(count);
  count = std::min(count, *left);
  os::seek(number_, position_ += count, shown(path_.text()));
  if (observer_) observer_(count);
  return count;
}

std::uint64_t Rereading::skip(std::uint64_t count) {
  count = std::min(count, end_ - at_);
  at_ += count;
  return count;
}

std::size_t Rereading::read_ahead(std::uint64_t offset, MutableBytes out) const {
  const std::uint64_t from = std::min(at_ + offset, end_);
  out = out.first(static_cast<std::size_t>(std::min<std::uint64_t>(out.size(), end_ - from)));
  return os::read_at(file_.descriptor(), from, out, InputFile::shown(file_.path().text()));
}

}  // namespace cpabe::io
