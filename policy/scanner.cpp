#include "policy/scanner.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/limits.hpp"
#include "policy/value.hpp"

namespace cpabe::policy {
namespace {

bool is_continuation_byte(char byte) { return (byte & 0xc0) == 0x80; }

std::string shown(std::string_view text) {
  std::string line(text);
  std::replace(line.begin(), line.end(), '\t', ' ');
  return printable(line);
}

}  // namespace

void Scanner::skip(std::size_t count) {
  at_ += count;
  skip_space();
}

void Scanner::skip_space() {
  const bool after_text = at_ != 0;
  bool on_its_line = after_text;
  for (bool after_space = !after_text; !at_end(); after_space = true) {
    const CodePoint c = first_code_point(rest());
    if (c.value == '#' && after_space && has_comments_) {
      // As in "ward = ICU #2 and doctor", where dropping the rest would let more keys in.
      if (on_its_line && is_digits(rest().substr(1, 1))) {
        throw error_at(
            at_, "'#' and a digit would begin a comment here, and hide the rest of the line",
            "put a name or a value that holds '#' in double quotes; begin a comment with '# '");
      }
      const std::string_view comment = rest().substr(0, rest().find_first_of("\r\n"));
      if (after_text && comments_.size() < max_rows) {
        const bool is_alone =
            comment.size() == rest().size() && text_.find_first_of("\r\n") == text_.npos;
        comments_.push_back({at_, comment.substr(1), on_its_line, is_alone});
      }
      at_ += comment.size();
    } else if (is_space(c.value)) {
      on_its_line = on_its_line && c.value != '\n' && c.value != '\r';
      at_ += c.size;
    } else {
      return;
    }
  }
}

std::size_t Scanner::word_length(Place place) const {
  const std::string_view text = rest();
  std::size_t length = spelled_date_length(text);
  bool may_be_bound = place == Place::range;
  while (length < text.size()) {
    const CodePoint c = first_code_point(text.substr(length));
    if (may_be_bound && text.substr(length).starts_with("..")) {
      if (reads_as_quantity(text.substr(0, length))) break;
      may_be_bound = false;
    }
    // Only the first separator splits an attribute; 5#8 is the classic toolkit's number.
    const bool inner_sign =
        length > 0 && place != Place::name && (c.value == ':' || c.value == '=');
    const bool bit_count = c.value == '#' && is_digits(text.substr(0, length)) &&
                           is_digits(text.substr(length + 1, 1));
    if (!is_word_character(c.value) && !inner_sign && !bit_count) break;
    length += c.size;
  }
  return length;
}

std::size_t Scanner::forced_text_length() const {
  if (ascii_lower(rest().substr(0, 5)) != "text(") return 0;
  const std::size_t inner = std::min(rest().find_first_not_of(" \t", 5), rest().size());
  const auto quotation = read_quotation(rest().substr(inner));
  const std::size_t end = rest().find(')', inner + (quotation ? quotation->size : 0));
  if (end == std::string_view::npos) throw error_at(at_, "this 'text(' is never closed", "add ')'");
  return end + 1;
}

bool Scanner::take(std::string_view sign) {
  if (!rest().starts_with(sign)) return false;
  skip(sign.size());
  return true;
}

bool Scanner::take_keyword(std::string_view keyword) {
  if (ascii_lower(rest().substr(0, keyword.size())) != keyword) return false;
  if (word_length(Place::name) != keyword.size()) return false;
  skip(keyword.size());
  return true;
}

std::optional<Atom> Scanner::take_atom(Place place) {
  const std::size_t start = at_;
  if (is_quote(first_code_point(rest()).value)) {
    auto quotation = read_quotation(rest());
    if (!quotation) {
      throw error_at(start, "this quote is never closed",
                     "close it with the same kind of quote; inside, double a quote to keep it");
    }
    skip(quotation->size);
    return Atom{std::move(quotation->content), start, true};
  }
  const std::size_t length =
      std::max(word_length(place), place == Place::name ? 0 : forced_text_length());
  const std::string_view word = rest().substr(0, length);
  if (word.empty() || is_keyword(word)) return std::nullopt;
  skip(length);
  return Atom{std::string(word), start, false};
}

std::optional<Atom> Scanner::take_label() {
  const std::size_t start = at_, length = word_length(Place::name);
  const std::size_t sign = std::min(rest().find_first_not_of(" \t", length), rest().size());
  if (length == 0 || !rest().substr(sign).starts_with("::")) return std::nullopt;
  std::string word(rest().substr(0, length));
  skip(sign + 2);
  return Atom{std::move(word), start, false};
}

std::string_view Scanner::between(const Atom& bare, const Atom& later) const {
  const std::size_t end = bare.start + bare.text.size();
  return without_outer_space(text_.substr(end, later.start - end));
}

std::string Scanner::describe_next() const {
  if (at_end()) return "the end of the policy";
  const CodePoint c = first_code_point(rest());
  reading({"", at_, false}, [&] { refuse_if_forbidden(c.value); });
  return in_quotes(rest().substr(0, std::max(word_length(Place::name), c.size)));
}

Error Scanner::pointing_at(std::size_t position, const Error& error) const {
  // At the end of the text, the last line with something on it is the one to show.
  if (position == text_.size()) position = text_.find_last_not_of(" \t\r\n") + 1;
  const std::string_view before = text_.substr(0, position);
  std::size_t start = before.find_last_of("\r\n") + 1;
  std::size_t end = std::min(text_.find_first_of("\r\n", position), text_.size());

  constexpr std::size_t context = 60;
  const bool cut_before = position - start > context, cut_after = end - position > context;
  if (cut_before) start = position - context;
  if (cut_after) end = position + context;
  while (cut_before && start < position && is_continuation_byte(text_[start])) ++start;
  while (cut_after && end > position && is_continuation_byte(text_[end])) --end;

  std::string left = (cut_before ? "..." : "") + shown(text_.substr(start, position - start));
  if (trimmed(text_).find('\n') != std::string_view::npos) {
    left =
        "line " + std::to_string(std::count(before.begin(), before.end(), '\n') + 1) + ": " + left;
  }
  return error.with_detail("  " + left + shown(text_.substr(position, end - position)) +
                           (cut_after ? "..." : "") + "\n  " +
                           std::string(display_width(left), ' ') + "^\n");
}

Error Scanner::error_at(std::size_t position, const std::string& cause,
                        const std::string& hint) const {
  return pointing_at(position, Error(Reason::invalid, cause, hint));
}

}  // namespace cpabe::policy
