#include "core/records/line_reader.hpp"

#include "base/text.hpp"

namespace cpabe::ops {

bool LineReader::refill(Wait wait) {
  if (wait == Wait::never && file_.is_silent_for(0)) return false;
  if (wait == Wait::briefly && file_.pauses()) return false;
  unread_ = buffer_.resize(file_.read_some(buffer_.resize(capacity)));
  ended_ = unread_.empty();
  return true;
}

void LineReader::extend(ByteView piece) {
  if (line_.is_too_long) return;
  if (piece.size() <= longest_ - line_.text.size()) return append(line_.text, piece);
  constexpr std::size_t kept = 4096;  // enough for an id that comes first
  line_.text =
      SecretBytes(line_.text.data(), line_.text.data() + std::min(kept, line_.text.size()));
  line_.is_too_long = true;
}

std::optional<LineReader::Line> LineReader::next(Wait wait) {
  while (!ended_) {
    if (unread_.empty() && !refill(wait)) break;
    const std::size_t end = std::min(text_of(unread_).find('\n'), unread_.size());
    const bool is_whole = end < unread_.size() || ended_;
    extend(unread_.first(end));
    unread_ = unread_.subspan(std::min(end + 1, unread_.size()));
    if (!is_whole) continue;

    Line line = std::exchange(line_, {{}, line_.number + 1});
    // Windows programs begin a file with a byte order mark, and files may have been joined.
    if (text_of(line.text).starts_with("\xef\xbb\xbf")) {
      line.text.erase(line.text.begin(), line.text.begin() + 3);
    }
    if (line.is_too_long || !trimmed(text_of(line.text)).empty()) return line;
  }
  return std::nullopt;
}

}  // namespace cpabe::ops
