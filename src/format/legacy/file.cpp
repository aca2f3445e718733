#include "format/legacy/file.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "format/file_kind.hpp"

namespace cpabe::format::legacy {
namespace {

constexpr std::size_t number_bytes = 4, payload_start = 2 * number_bytes;
constexpr std::size_t cbc_block = AesCbcDecryptor::block_size;
constexpr std::array<std::uint8_t, cbc_block> zero_iv{};
// The toolkit's lengths have 32 bits.
constexpr std::uint64_t max_file_bytes = (std::uint64_t{1} << 32) + 2 * max_document_bytes;

Error old_file_cut_short() {
  return {Reason::damaged, "cut short: it ends before the part that holds its key",
          "copy it again, or restore it from a backup"};
}

}  // namespace

File::File(io::Source& in)
    : in_(in.remaining() ? in : spool_.emplace(in, max_file_bytes)), capsule_(read_capsule()) {}

Bytes File::look(std::uint64_t offset, std::size_t size) const {
  Bytes bytes(size);
  if (in_.read_ahead(offset, bytes) != size) throw old_file_cut_short();
  return bytes;
}

Capsule File::read_capsule() {
  size_ = load_big_endian(look(0, number_bytes));
  payload_size_ = load_big_endian(look(number_bytes, number_bytes));
  if (payload_size_ != (number_bytes + size_ + cbc_block - 1) / cbc_block * cbc_block) {
    throw malformed("its two lengths disagree");
  }
  const std::uint64_t start = payload_start + payload_size_ + number_bytes;
  const std::uint64_t size = load_big_endian(look(start - number_bytes, number_bytes));
  if (size > max_document_bytes) {
    throw malformed("its policy is past the limit of " + size_in_words(max_document_bytes));
  }
  if (in_.remaining().value() > start + size) throw malformed("it has other bytes after its end");
  return Capsule(look(start, static_cast<std::size_t>(size)));
}

// The payload is the length again, the contents, and zeros.
Choice File::has_right_framing(std::uint64_t offset, ByteView plain) const {
  std::uint64_t wrong = offset == 0 ? load_big_endian(plain.first(number_bytes)) ^ size_ : 0;
  for (std::uint64_t at = std::max(offset, number_bytes + size_); at < offset + plain.size();
       ++at) {
    wrong |= plain[static_cast<std::size_t>(at - offset)];
  }
  return Choice::is_zero(wrong);
}

bool File::unlock(ByteView aes_key) {
  Choice right = Choice::yes();
  for (const std::uint64_t offset : {std::uint64_t{0}, payload_size_ - cbc_block}) {
    const Bytes stored = look(payload_start + offset, cbc_block);
    const Bytes before =
        offset == 0 ? Bytes(cbc_block) : look(payload_start + offset - cbc_block, cbc_block);
    SecretBytes plain(stored.begin(), stored.end());
    AesCbcDecryptor(aes_key, before).decrypt(plain);
    right &= has_right_framing(offset, plain);
  }
  if (!right.reveal()) return false;
  aes_.emplace(aes_key, zero_iv);
  in_.skip(payload_start);
  return true;
}

std::size_t File::read_some(MutableBytes out) {
  constexpr std::uint64_t piece = 1 << 16;
  while (unread_.empty() && decrypted_ < payload_size_) {
    buffer_.resize(static_cast<std::size_t>(std::min(piece, payload_size_ - decrypted_)));
    if (in_.read(buffer_) != buffer_.size()) throw old_file_cut_short();
    aes_.value().decrypt(buffer_);
    if (!has_right_framing(decrypted_, buffer_).reveal()) {
      throw Error(Reason::changed_meanwhile, "changed while it was read");
    }
    const auto end = static_cast<std::size_t>(
        std::min<std::uint64_t>(buffer_.size(), number_bytes + size_ - decrypted_));
    unread_ = ByteView(buffer_).first(end).subspan(decrypted_ == 0 ? number_bytes : 0);
    decrypted_ += buffer_.size();
  }
  const std::size_t count = std::min(out.size(), unread_.size());
  std::copy_n(unread_.begin(), count, out.begin());
  unread_ = unread_.subspan(count);
  return count;
}

}  // namespace cpabe::format::legacy
