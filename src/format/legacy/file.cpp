#include "format/legacy/file.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "format/file_kind.hpp"

namespace cpabe::format::legacy {
namespace {

constexpr std::size_t number_bytes = 4, payload_start = 2 * number_bytes;
constexpr std::size_t cbc_block = 16;
constexpr std::array<std::uint8_t, cbc_block> zero_iv{};

Error old_file_cut_short() {
  return {Reason::damaged, "cut short: it ends before the part that holds its key",
          "copy it again, or restore it from a backup"};
}

Bytes read_exactly(io::Source& in, std::size_t size) {
  Bytes bytes(size);
  if (in.read(bytes) != size) throw old_file_cut_short();
  return bytes;
}

// Goes through a file without taking anything from it.
class FileScout final : public io::Source {
 public:
  explicit FileScout(const io::Source& file, std::uint64_t offset = 0)
      : file_(file), offset_(offset) {}

  std::size_t read_some(MutableBytes out) override {
    return static_cast<std::size_t>(skip(file_.read_ahead(offset_, out)));
  }

  std::uint64_t skip(std::uint64_t count) override {
    offset_ += count;  // the next read shows whether that was past the end
    return count;
  }

 private:
  const io::Source& file_;
  std::uint64_t offset_;
};

}  // namespace

Outline Outline::read(io::Source& in) {
  const auto number = [&] { return load_big_endian(read_exactly(in, number_bytes)); };
  const std::uint64_t contents = number(), payload = number();
  if (payload != (number_bytes + contents + cbc_block - 1) / cbc_block * cbc_block) {
    throw malformed("its two lengths disagree");
  }
  in.skip(payload);
  const std::uint64_t size = number();
  if (size > max_document_bytes) {
    throw malformed("its policy is past the limit of " + size_in_words(max_document_bytes));
  }
  const Bytes capsule = read_exactly(in, static_cast<std::size_t>(size));
  if (Bytes more(1); in.read(more) != 0) throw malformed("it has other bytes after its end");
  return {contents, payload, Capsule(capsule)};
}

File::File(io::Source& in) : outline_(look_through(in)), in_(spool_ ? *spool_ : in) {}

Outline File::look_through(io::Source& in) {
  if (in.remaining()) {
    FileScout scout(in);
    return Outline::read(scout);
  }
  spool_ = os::new_spool();
  io::TeeSource copied(in, *spool_);
  return Outline::read(copied);
}

Bytes File::look(std::uint64_t offset, std::size_t size) const {
  FileScout scout(in_, offset);
  return read_exactly(scout, size);
}

// The payload is the length again, the contents, and zeros.
Choice File::has_right_framing(std::uint64_t offset, ByteView plain) const {
  std::uint64_t wrong =
      offset == 0 ? load_big_endian(plain.first(number_bytes)) ^ contents_size() : 0;
  for (std::uint64_t at = std::max(offset, number_bytes + contents_size());
       at < offset + plain.size(); ++at) {
    wrong |= plain[static_cast<std::size_t>(at - offset)];
  }
  return Choice::is_zero(wrong);
}

bool File::unlock(ByteView aes_key) {
  Choice right = Choice::yes();
  for (const std::uint64_t offset : {std::uint64_t{0}, outline_.payload_size - cbc_block}) {
    const Bytes stored = look(payload_start + offset, cbc_block);
    const Bytes before =
        offset == 0 ? Bytes(cbc_block) : look(payload_start + offset - cbc_block, cbc_block);
    SecretBytes plain(stored.begin(), stored.end());
    os::aes_cbc_decryptor(aes_key, before)(plain);
    right &= has_right_framing(offset, plain);
  }
  if (!right.reveal()) return false;
  aes_ = os::aes_cbc_decryptor(aes_key, zero_iv);
  in_.skip(payload_start);
  return true;
}

std::size_t File::read_some(MutableBytes out) {
  constexpr std::uint64_t piece = 1 << 16;
  while (unread_.empty() && decrypted_ < outline_.payload_size) {
    buffer_.resize(static_cast<std::size_t>(std::min(piece, outline_.payload_size - decrypted_)));
    if (in_.read(buffer_) != buffer_.size()) throw old_file_cut_short();
    aes_(buffer_);
    if (!has_right_framing(decrypted_, buffer_).reveal()) {
      throw Error(Reason::changed_meanwhile, "changed while it was read");
    }
    const auto end = static_cast<std::size_t>(
        std::min<std::uint64_t>(buffer_.size(), number_bytes + contents_size() - decrypted_));
    unread_ = ByteView(buffer_).first(end).subspan(decrypted_ == 0 ? number_bytes : 0);
    decrypted_ += buffer_.size();
  }
  const std::size_t count = std::min(out.size(), unread_.size());
  std::copy_n(unread_.begin(), count, out.begin());
  unread_ = unread_.subspan(count);
  return count;
}

}  // namespace cpabe::format::legacy
