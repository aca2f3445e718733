#include "authority/ledger_file.hpp"

#include <utility>

#include "base/json.hpp"
#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "format/file_kind.hpp"
#include "io/text_file.hpp"

namespace cpabe::authority {

std::string LedgerFile::place(std::size_t number) const {
  return io::InputFile::shown(path_) + ", line " + std::to_string(number);
}

LedgerFile::Reader::Reader(LedgerFile& file, io::Source& source)
    : file_(file), is_piped_(!source.remaining()), source_(source) {
  const format::FileKind kind = format::identify(source_.peek(4 * format::identifying_bytes));
  if (kind != format::FileKind::ledger && kind != format::FileKind::damaged) {
    throw format::wrong_kind(kind, "a ledger", Reason::not_a_ledger);
  }
  file_.to_write_anew_.reset();
  if (text_of(source_.peek(2)) == "{\"") return;
  while (read_piece()) {
  }
  const SecretBytes decoded = io::decode_text(bytes_of(text_));
  if (text_of(decoded) != text_) file_.to_write_anew_ = text_ = text_of(decoded);
}

// Enforces the limits. Returns false at the end.
bool LedgerFile::Reader::read_piece() {
  if (has_ended_) return false;
  constexpr std::uint64_t largest_piece = 1 << 18;
  const auto wanted = static_cast<std::size_t>(std::min(largest_piece, 2 * size_ + 4096));
  const std::string_view piece = text_of(source_.peek(wanted));
  const std::size_t first_end = std::min(piece.find('\n'), piece.size());
  if (size_ + first_end - line_start_ > max_ledger_line) {
    throw malformed("a line of it is past the limit of " + size_in_words(max_ledger_line));
  }
  if (first_end < piece.size()) line_start_ = size_ + piece.rfind('\n');
  text_.erase(0, std::exchange(start_, 0)) += piece;
  size_ += piece.size();
  if (is_piped_ && size_ > max_piped_ledger) {
    throw Error(
        Reason::damaged,
        "is past the limit of " + size_in_words(max_piped_ledger) + " for a ledger in a pipe",
        "save it as a file first");
  }
  has_ended_ = source_.skip(piece.size()) == 0;
  return !has_ended_;
}

// Zero if the file ends before the block is full.
std::size_t LedgerFile::Reader::size_of_next_block() {
  constexpr std::size_t most_lines = 512, enough_bytes = 1 << 17;
  std::size_t size = 0;
  for (std::size_t lines = 0; lines < most_lines && size < enough_bytes; ++lines) {
    std::size_t end = text_.find('\n', start_ + size);
    while (end == text_.npos) {
      const std::size_t searched = text_.size() - start_;
      if (!read_piece()) return 0;
      end = text_.find('\n', start_ + searched);
    }
    size = end + 1 - start_;
  }
  return size;
}

bool LedgerFile::Reader::next(Block& block) {
  const std::size_t size = size_of_next_block();
  block.text.assign(text_, start_, size != 0 ? size : text_.npos);
  block.lines.clear();
  start_ += block.text.size();
  std::string_view rest = block.text;
  while (const std::size_t length = rest.find('\n') + 1) {
    take_line(rest.substr(0, length), block);
    rest.remove_prefix(length);
  }
  if (size != 0) return true;
  // A run that died while appending leaves part of a line. No key was written for that line, so it
  // can be dropped.
  file_.lacks_newline_ = !rest.empty() && (!has_text_ || is_json(rest));
  if (file_.lacks_newline_) take_line(rest, block);
  if (auto& anew = file_.to_write_anew_) anew->resize(static_cast<std::size_t>(file_.sound_size_));
  return false;
}

void LedgerFile::Reader::take_line(std::string_view line, Block& block) {
  ++file_.lines_;
  file_.sound_size_ += line.size();
  const std::string_view text = trimmed(line);
  if (!text.empty()) block.lines.push_back({text, file_.lines_, !std::exchange(has_text_, true)});
}

Error LedgerFile::fault_in_line(const Error& error, std::size_t number) const {
  return Error(error.reason(), error.what(), "fix that line, or restore the ledger from a backup")
      .about(place(number));
}

void LedgerFile::append(const std::string& lines) {
  const std::string text = to_write_anew_.value_or("") + (lacks_newline_ ? "\n" : "") + lines;
  if (!to_write_anew_) {
    os::append_to_file(path_, sound_size_, bytes_of(text));
  } else if (os::status_of(path_)) {
    io::replace_contents(io::InputFile(path_), bytes_of(text));
  } else {
    io::write_file(path_, bytes_of(text), {});
  }
  sound_size_ = (to_write_anew_ ? 0 : sound_size_) + text.size();
  lines_ += static_cast<std::size_t>(std::count(lines.begin(), lines.end(), '\n'));
  to_write_anew_.reset();
  lacks_newline_ = false;
}

}  // namespace cpabe::authority
