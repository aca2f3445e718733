#include "authority/ledger_file.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "format/file_kind.hpp"
#include "io/text_file.hpp"

namespace cpabe::authority {
namespace {

// Hands out a file in pieces, and enforces the limits on it.
class LedgerPieces {
 public:
  explicit LedgerPieces(io::Source& file) : is_piped_(!file.remaining()), source_(file) {
    const format::FileKind kind = format::identify(source_.peek(4 * format::identifying_bytes));
    if (kind != format::FileKind::ledger && kind != format::FileKind::damaged) {
      throw format::wrong_kind(kind, "a ledger", Reason::not_a_ledger);
    }
  }

  bool is_plain_utf8() { return text_of(source_.peek(2)) == "{\""; }

  // Returns false at the end.
  bool append_next(std::string& text) {
    constexpr std::uint64_t largest_piece = 1 << 20;
    const auto wanted = static_cast<std::size_t>(std::min(largest_piece, 2 * size_ + 4096));
    const std::string_view piece = text_of(source_.peek(wanted));
    const std::size_t first_end = std::min(piece.find('\n'), piece.size());
    if (size_ + first_end - line_start_ > max_ledger_line) {
      throw malformed("a line of it is past the limit of " + size_in_words(max_ledger_line));
    }
    if (first_end < piece.size()) line_start_ = size_ + piece.rfind('\n');
    text += piece;
    size_ += piece.size();
    if (is_piped_ && size_ > max_piped_ledger) {
      throw Error(
          Reason::damaged,
          "is past the limit of " + size_in_words(max_piped_ledger) + " for a ledger in a pipe",
          "save it as a file first");
    }
    return source_.skip(piece.size()) != 0;
  }

 private:
  bool is_piped_;
  io::Lookahead source_;
  std::uint64_t size_ = 0, line_start_ = 0;
};

}  // namespace

std::string LedgerFile::place(std::size_t number) const {
  return io::InputFile::shown(path_) + ", line " + std::to_string(number);
}

void LedgerFile::read(io::Source& file, const Visit& visit) {
  concerning(io::InputFile::shown(path_), [&] {
    LedgerPieces pieces(file);
    const bool plain = pieces.is_plain_utf8();
    to_write_anew_.reset();
    std::string rest;
    while (pieces.append_next(rest)) {
      if (plain) rest.erase(0, visit_whole_lines(rest, visit));
    }
    if (!plain) {
      const SecretBytes decoded = io::decode_text(bytes_of(rest));
      if (text_of(decoded) != rest) to_write_anew_ = rest = text_of(decoded);
      rest.erase(0, visit_whole_lines(rest, visit));
    }
    // A run that died while appending leaves part of a line. No key was written for that line, so
    // it can be dropped.
    lacks_newline_ = !rest.empty() && (!has_text_ || is_json(rest));
    std::vector<Line> last;
    if (lacks_newline_) take_line(rest, last);
    visit(last);
    if (to_write_anew_) to_write_anew_->resize(static_cast<std::size_t>(sound_size_));
  });
}

// Returns their size.
std::size_t LedgerFile::visit_whole_lines(std::string_view text, const Visit& visit) {
  constexpr std::size_t most_at_a_time = 4096;
  std::vector<Line> lines;
  std::size_t start = 0;
  for (std::size_t end = text.find('\n'); end != text.npos; end = text.find('\n', start)) {
    take_line(text.substr(start, end + 1 - start), lines);
    start = end + 1;
    if (lines.size() == most_at_a_time) visit(std::exchange(lines, {}));
  }
  visit(lines);
  return start;
}

void LedgerFile::take_line(std::string_view line, std::vector<Line>& lines) {
  ++lines_;
  sound_size_ += line.size();
  if (trimmed(line).empty()) return;
  has_text_ = true;
  lines.push_back({trimmed(line), lines_});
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
