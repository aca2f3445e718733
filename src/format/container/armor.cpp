#include "format/container/armor.hpp"

#include <utility>

#include "base/base64.hpp"
#include "base/error.hpp"

namespace cpabe::format {
namespace {

Error bad_armor(const std::string& what) {
  return {Reason::damaged, "damaged: " + what,
          "copy it again, whole, from the BEGIN line to the END line"};
}

// By a table, since comparisons would be mispredicted at every other digit. Armor is no secret.
std::size_t count_leading_digits(std::string_view text) {
  static constexpr auto is_digit = [] {
    std::array<bool, 256> table{};
    for (std::size_t c = 0; c < 128; ++c) table[c] = is_base64_digit(static_cast<char>(c));
    return table;
  }();
  const ByteView bytes = bytes_of(text);
  return std::ranges::find_if(bytes, [](std::uint8_t c) { return !is_digit[c]; }) - bytes.begin();
}

}  // namespace

Error text_around_armor(Reason reason, const std::string& cause) {
  return {reason, cause,
          "cut the armor out with: sed '/BEGIN CPABE/,/END CPABE/!d; s/^[> ]*//' FILE > NEW_FILE"};
}

void refuse_merge_conflict(std::string_view text, Reason reason) {
  constexpr std::string_view marker = "\n<<<<<<< ";
  if (!text.starts_with(marker.substr(1)) && text.find(marker) == text.npos) return;
  throw Error(
      reason, "holds a merge conflict: two versions of it stand between Git's markers",
      "take each version from Git and decrypt it, then merge the two and encrypt the result");
}

ArmorWriter::ArmorWriter(io::Sink& out) : out_(out) {
  append(text_, bytes_of(armor_begin));
  text_.push_back('\n');
}

void ArmorWriter::write_lines(bool all) {
  ByteView rest = pending_;
  while (rest.size() >= bytes_per_line || (all && !rest.empty())) {
    const ByteView line = rest.first(std::min(rest.size(), bytes_per_line));
    append_base64(text_, line);
    text_.push_back('\n');
    rest = rest.subspan(line.size());
  }
  out_.write(text_);
  text_.clear();
  pending_ = Bytes(rest.begin(), rest.end());
}

void ArmorWriter::write(ByteView bytes) {
  append(pending_, bytes);
  write_lines(false);
}

void ArmorWriter::finish() {
  write_lines(true);
  out_.write(bytes_of(armor_end));
  out_.write(bytes_of("\n"));
}

void ArmorReader::match(char c, std::string_view line, Stage next) {
  while (line[matched_] == ' ') ++matched_;
  if (c != line[matched_] && !tolerant_) throw bad_armor("its BEGIN or END line is wrong");
  if (++matched_ < line.size()) return;
  matched_ = 0;
  stage_ = next;
}

void ArmorReader::accept(char c) {
  if (is_filler(c) || (stage_ == Stage::before && c != '-')) return;  // the latter is a BOM
  if (stage_ == Stage::before) stage_ = Stage::begin_line;
  if (stage_ == Stage::body && c == '-') stage_ = Stage::end_line;
  // Dashes that do not begin an END line are damaged digits.
  constexpr std::size_t dashes = armor_end.find('E');
  if (tolerant_ && stage_ == Stage::end_line && matched_ <= dashes && c != armor_end[matched_]) {
    digits_.append(std::exchange(matched_, 0), 'A');
    stage_ = Stage::body;
  }

  if (stage_ == Stage::body) {
    const bool known = is_base64_digit(c) || c == '=';
    if (!known && !tolerant_) throw bad_armor("its armor holds a character that is not base64");
    digits_ += known ? c : 'A';
  } else if (stage_ == Stage::begin_line) {
    match(c, armor_begin, Stage::body);
  } else if (stage_ == Stage::end_line) {
    match(c, armor_end, Stage::after);
  } else if (!tolerant_) {
    throw text_around_armor(Reason::damaged, "something follows the END line of its armor");
  }
}

void ArmorReader::decode(std::size_t characters) {
  const std::string_view text = std::string_view(digits_).substr(0, characters);
  const bool early_padding = text.ends_with('=') && stage_ != Stage::after && !ended_;
  auto bytes = early_padding ? std::nullopt : from_base64(text);
  if (!bytes && tolerant_) {
    std::string whole_groups(text);
    std::replace(whole_groups.begin(), whole_groups.end(), '=', 'A');
    bytes = from_base64(whole_groups.append((4 - text.size() % 4) % 4, 'A'));
  }
  if (!bytes) throw bad_armor("its armor is not valid base64");
  decoded_ = std::move(*bytes);
  start_ = 0;
  digits_.erase(0, characters);
}

void ArmorReader::refill() {
  std::array<std::uint8_t, 1 << 14> block;
  const std::size_t size = in_.read_some(block);
  const std::string_view text = text_of(ByteView(block).first(size));
  try {
    for (std::string_view rest = text; !rest.empty();) {
      const std::size_t digits = stage_ == Stage::body ? count_leading_digits(rest) : 0;
      digits_ += rest.substr(0, digits);
      if (digits == 0) accept(rest[0]);
      rest.remove_prefix(std::max<std::size_t>(digits, 1));
    }
  } catch (const Error& error) {
    refuse_merge_conflict(text, error.reason());
    throw;
  }
  ended_ = size == 0;
  if (ended_ && stage_ != Stage::after && !tolerant_) {
    throw bad_armor("it is cut short: its armor has no END line");
  }
  // The last group may be padded, so it waits until the body is known to have ended.
  const bool more = stage_ != Stage::after && !ended_;
  decode(more && !digits_.empty() ? (digits_.size() - 1) / 4 * 4 : digits_.size());
}

std::size_t ArmorReader::read_some(MutableBytes out) {
  while (start_ == decoded_.size() && !ended_) refill();
  const std::size_t count = std::min(out.size(), decoded_.size() - start_);
  std::copy_n(decoded_.data() + start_, count, out.begin());
  start_ += count;
  return count;
}

bool ArmorReader::is_silent_for(int milliseconds) {
  while (start_ == decoded_.size() && !ended_) {
    if (in_.is_silent_for(milliseconds)) return true;
    refill();
  }
  return false;
}

}  // namespace cpabe::format
