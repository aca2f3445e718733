// A ledger's file as lines of text, in whatever encoding it was saved.
#pragma once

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
    bool is_first = false;  // of those that are not blank
  };
  // Some hundred lines. Where a block ends depends only on the text before that, so appending to
  // the file changes none but the last.
  struct Block {
    std::string text;
    std::vector<Line> lines;  // they point into the text
  };

  // The file counts as read once this has given the last block.
  class Reader {
   public:
    Reader(LedgerFile& file, io::Source& source);
    // Returns false if it is the last, which may be empty.
    bool next(Block& block);

   private:
    bool read_piece();
    std::size_t size_of_next_block();
    void take_line(std::string_view line, Block& block);

    LedgerFile& file_;
    bool is_piped_, has_ended_ = false, has_text_ = false;
    io::Lookahead source_;
    std::string text_;  // what has been read; blocks have taken it up to `start_`
    std::size_t start_ = 0;
    std::uint64_t size_ = 0, line_start_ = 0;
  };

  Error fault_in_line(const Error& error, std::size_t number) const;

  // Whole lines. They are durable when it returns.
  void append(const std::string& lines);

 private:
  std::string path_;
  std::size_t lines_ = 0;
  std::uint64_t sound_size_ = 0;  // without a torn last line
  bool lacks_newline_ = false;
  // What comes before the new lines, where the file cannot simply be appended to.
  std::optional<std::string> to_write_anew_ = "";
};

}  // namespace cpabe::authority
