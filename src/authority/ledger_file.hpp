// A ledger's file as lines of text, in whatever encoding it was saved.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "io/stream.hpp"

namespace cpabe::authority {

// A line holds at most one key, or the declarations of two public keys. A ledger in a file may have
// any number of lines, but one from a pipe might never end.
inline constexpr std::size_t max_ledger_line = std::size_t{36} << 20;
inline constexpr std::size_t max_piped_ledger = std::size_t{48} << 20;

class LedgerFile {
 public:
  // Until it is read, it has no lines, and the first `append` replaces whatever has its path.
  explicit LedgerFile(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::size_t lines() const { return lines_; }
  std::string place(std::size_t number) const;  // "ledger.jsonl, line 7"

  // One that is not blank, without the white space around it. They count from 1.
  struct Line {
    std::string_view text;
    std::size_t number;
  };
  // Visits all of them in order, up to a few thousand at a time.
  using Visit = std::function<void(std::span<const Line>)>;
  void read(io::Source& file, const Visit& visit);
  Error fault_in_line(const Error& error, std::size_t number) const;

  // Whole lines. They are durable when it returns.
  void append(const std::string& lines);

 private:
  std::size_t visit_whole_lines(std::string_view text, const Visit& visit);
  void take_line(std::string_view line, std::vector<Line>& lines);

  std::string path_;
  std::size_t lines_ = 0;
  std::uint64_t sound_size_ = 0;  // without a torn last line
  bool has_text_ = false, lacks_newline_ = false;
  // What comes before the new lines, where the file cannot simply be appended to.
  std::optional<std::string> to_write_anew_ = "";
};

}  // namespace cpabe::authority
