#pragma once

#include <functional>

#include "io/stream.hpp"
#include "platform/files.hpp"

namespace cpabe::io {

class InputFile final : public Source {
 public:
  // A link or a special file is refused with `only_regular`, and in an
  // anchored path.
  explicit InputFile(os::Path path, bool only_regular = false);

  // How messages call it.
  static std::string shown(const std::string& path);

  const os::Path& path() const { return path_; }
  const os::Status& status() const { return status_; }  // as it was when it was opened
  int descriptor() const { return number_; }

  // Whether it has been written to since it was opened, or its name now means another file.
  bool has_changed() const;
  void require_unchanged() const;

  // Is told of every byte that is read or skipped.
  void observe(std::function<void(std::uint64_t)> observer) { observer_ = std::move(observer); }

  // From now on it ends where it ended when it was opened, even if it grows.
  void stop_at_opening_size() { stops_ = size_.has_value(); }
  std::uint64_t bytes_read() const { return position_ - start_; }

  // From now on, sectors that the disk cannot read come out as zeros.
  void tolerate_bad_sectors() { tolerant_ = true; }

  std::size_t read_some(MutableBytes out) override;
  bool is_silent_for(int milliseconds) override;
  std::optional<std::uint64_t> remaining() const override;
  std::uint64_t skip(std::uint64_t count) override;
  std::size_t read_ahead(std::uint64_t offset, MutableBytes out) const override;

 private:
  friend class Rereading;

  std::size_t read_one_sector(MutableBytes out);

  os::Path path_;
  os::Descriptor owned_;
  int number_ = 0;
  os::Status status_;
  std::optional<std::uint64_t> size_;  // where it can seek
  std::uint64_t start_ = 0, position_ = 0;
  bool tolerant_ = false, stops_ = false;
  std::function<void(std::uint64_t)> observer_;
};

// A regular file from its start again, whatever its name means by now. The file's own position
// does not move.
class Rereading final : public Source {
 public:
  Rereading(const InputFile& file, std::uint64_t size)
      : file_(file), at_(file.start_), end_(at_ + size) {}
  explicit Rereading(const InputFile& file) : Rereading(file, file.status().size) {}

  std::size_t read_some(MutableBytes out) override { return skip(read_ahead(0, out)); }
  std::optional<std::uint64_t> remaining() const override { return end_ - at_; }
  std::uint64_t skip(std::uint64_t count) override;
  std::size_t read_ahead(std::uint64_t offset, MutableBytes out) const override;

 private:
  const InputFile& file_;
  std::uint64_t at_, end_;
};

}  // namespace cpabe::io
