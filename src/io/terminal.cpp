#include "io/terminal.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace cpabe::io {
namespace {

Error binary_refused() {
  return {Reason::binary_to_terminal,
          "the contents are not plain text, so they are not written to a terminal"};
}

}  // namespace

void TextOnlySink::write(ByteView bytes) {
  append(pending_, bytes);
  std::string_view rest = text_of(pending_);
  while (!rest.empty()) {
    const auto [c, size] = first_code_point(rest);
    if (c == CodePoint::invalid && rest.size() < 4 && bytes_of(rest)[0] >= 0xc2) break;
    const bool layout = c == '\n' || c == '\r' || c == '\t' || c == '\f';
    const bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    if (c == CodePoint::invalid || (control && !layout)) throw binary_refused();
    rest.remove_prefix(size);
  }
  inner_.write(ByteView(pending_).first(pending_.size() - rest.size()));
  pending_.erase(pending_.begin(), pending_.end() - static_cast<std::ptrdiff_t>(rest.size()));
}

void TextOnlySink::finish() const {
  if (!pending_.empty()) throw binary_refused();
}

}  // namespace cpabe::io
