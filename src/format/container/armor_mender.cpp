#include "format/container/armor_mender.hpp"

#include <numeric>

#include "format/container/armor.hpp"

namespace cpabe::format {
namespace {

// A reader ignores zeros, as in UTF-16. A run of this many is a lost sector, not padding.
constexpr std::size_t sector = 4096, longest_insertion = std::size_t{16} << 20;

}  // namespace

bool begins_nearly_as_armor(ByteView start) {
  return start.size() >= armor_begin.size() &&
         std::inner_product(armor_begin.begin(), armor_begin.end(), text_of(start).begin(), 0,
                            std::plus(), std::not_equal_to()) <= 1;
}

ArmorMender::ArmorMender(io::Lookahead& in, bool suspicious) : in_(in), suspicious_(suspicious) {
  for (const std::string_view ending : {"\n", "\r\n"}) {
    const std::size_t first = armor_begin.size(), pitch = digits_per_line + ending.size();
    const std::string_view start = text_of(in.peek(first + 2 * pitch + ending.size()));
    int endings = 0;
    for (std::size_t at = first; at < start.size(); at += pitch) {
      endings += start.substr(at).starts_with(ending) ? 1 : 0;
    }
    if (endings < 2 || !begins_nearly_as_armor(bytes_of(start))) continue;
    pitch_ = pitch;
    mended_ = armor_begin;
    // What stands in the place of a damaged line end is no digit.
    in.skip(first + (suspicious ? ending.size() : 0));
    return;
  }
}

// Zeros that were inserted, and took no digit's place, leave the lines after them out of step.
bool ArmorMender::pass_inserted_zeros() {
  const std::size_t first = text_of(in_.peek(pitch_)).find('\0');
  if (first == std::string_view::npos) in_zeros_ = false;
  if (first == std::string_view::npos || in_zeros_) return false;
  std::string_view ahead;
  std::size_t end = 0;
  for (std::size_t size = 2 * sector; size <= longest_insertion; size *= 2) {
    ahead = text_of(in_.peek(size));
    end = ahead.find_first_not_of('\0', first);
    if (end < size - pitch_ || ahead.size() < size) break;
  }
  if (end < first + sector) return false;
  const std::size_t line_end = ahead.find('\n', end);
  in_zeros_ = line_end == ahead.npos || (line_end + 1) % pitch_ == 0;
  if (in_zeros_) return false;
  mended_ += ahead.substr(0, line_end + 1);
  in_.skip(line_end + 1);
  return true;
}

bool ArmorMender::is_overwritten(std::string_view ahead) const {
  const std::string_view line = ahead.substr(0, pitch_);
  const auto is_foreign = [](char c) { return !is_base64_digit(c) && !is_filler(c) && c != '='; };
  if (in_zeros_ || std::any_of(line.begin(), line.end(), is_foreign)) return true;
  const bool in_step = line.ends_with('\n') || ahead.substr(0, 2 * pitch_).ends_with('\n');
  return suspicious_ && in_step;
}

void ArmorMender::pass_line() {
  if (pass_inserted_zeros()) return;
  const std::string_view ahead = text_of(in_.peek(2 * pitch_));
  // The last line may be short or padded, and is passed on as it is.
  const std::string_view nearby = ahead.substr(0, pitch_ + armor_end.size());
  if (nearby.size() < pitch_ + armor_end.size() || nearby.find(armor_end) != nearby.npos) {
    pitch_ = 0;
  } else if (is_overwritten(ahead)) {
    for (const char c : ahead.substr(0, digits_per_line)) mended_ += is_base64_digit(c) ? c : 'A';
    in_.skip(pitch_);
  } else {
    const std::string_view line = ahead.substr(0, std::min(ahead.find('\n'), pitch_ - 1) + 1);
    mended_ += line;
    in_.skip(line.size());
  }
}

std::size_t ArmorMender::read_some(MutableBytes out) {
  if (pitch_ != 0) in_.peek(2 * (out.size() + sector));  // one large read, not one for each line
  while (pitch_ != 0 && mended_.size() < out.size()) pass_line();
  if (mended_.empty()) return in_.read_some(out);
  const std::size_t count = std::min(out.size(), mended_.size());
  std::copy_n(mended_.begin(), count, out.begin());
  mended_.erase(0, count);
  return count;
}

}  // namespace cpabe::format
