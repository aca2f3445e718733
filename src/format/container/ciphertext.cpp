#include "format/container/ciphertext.hpp"

#include "format/container/header_mender.hpp"
#include "format/file_kind.hpp"
#include "format/record/record_cipher.hpp"

namespace cpabe::format {
namespace {

// Reads ahead in a source without taking anything from it.
class Preview final : public io::Source {
 public:
  explicit Preview(io::Lookahead& inner) : inner_(inner) {}

  std::size_t read_some(MutableBytes out) override {
    const ByteView more = inner_.peek(seen_ + out.size()).subspan(seen_);
    std::copy(more.begin(), more.end(), out.begin());
    seen_ += more.size();
    return more.size();
  }

 private:
  io::Lookahead& inner_;
  std::size_t seen_ = 0;
};

bool armor_has_sound_header(io::Lookahead& file) {
  Preview preview(file);
  ArmorReader armor(preview);
  armor.tolerate_damage();
  io::Lookahead binary(armor);
  return starts_with_sound_header(binary);
}

// A damaged ciphertext passes too, so that the reader can say what is wrong.
FileKind require_ciphertext(io::Lookahead& file) {
  const FileKind kind = identify(file.peek(identifying_bytes));
  if (is_ciphertext(kind) || kind == FileKind::damaged) return kind;
  constexpr std::size_t longest_preamble = 1 << 17;  // such as an e-mail's headers
  const std::string_view text = text_of(file.peek(longest_preamble));
  if (const std::size_t begin = text.find(armor_begin); begin != text.npos) {
    refuse_merge_conflict(text.substr(0, begin), Reason::invalid);
    throw text_around_armor(Reason::invalid, "has other text before its armor");
  }
  if (kind == FileKind::unknown && begins_as_record(bytes_of(text))) {
    throw Error(Reason::data_keys_needed,
                "is not a file encrypted by cpabe, but begins as a record under a data key does");
  }
  throw wrong_kind(kind, "a file encrypted by cpabe", Reason::not_a_ciphertext);
}

struct BytesSink final : io::Sink {
  void write(ByteView more) override { append(bytes, more); }
  Bytes bytes;
};

}  // namespace

CiphertextReader::CiphertextReader(io::Lookahead& file, Damage damage)
    : binary_(unarmored(file, damage)), header_(read_header(damage)) {}

io::Source& CiphertextReader::unarmored(io::Lookahead& file, Damage damage) {
  if (damage == Damage::refused) {
    if (require_ciphertext(file) != FileKind::armored_ciphertext) return file;
    return armor_.emplace(file);
  }
  const ByteView start = file.peek(identifying_bytes);
  if (identify(start) != FileKind::armored_ciphertext && !begins_nearly_as_armor(start))
    return file;
  const bool bad_start = identify(start) != FileKind::armored_ciphertext;
  // Where the header is sound, the armor may be too, and must then be read as it always is.
  mended_ = bad_start || !armor_has_sound_header(file);
  armor_.emplace(mender_.emplace(file, mended_)).tolerate_damage();
  return *armor_;
}

StoredHeader CiphertextReader::read_header(Damage damage) {
  if (damage == Damage::refused) return StoredHeader(binary_);
  mended_ = mend_header(binary_, is_armored()) || mended_;
  if (!is_armored()) require_ciphertext(binary_);
  return StoredHeader(binary_, Checksum::optional);
}

CiphertextWriter::CiphertextWriter(io::Sink& file, bool armored, ByteView header) : file_(file) {
  armored ? armor_.emplace(file).write(header) : file.write(header);
}

void CiphertextWriter::write(ByteView bytes) {
  payload_size_ += bytes.size();
  if (!armor_) return file_.write(bytes);
  append(payload_start_,
         bytes.first(std::min(bytes.size(), bytes_per_line - payload_start_.size())));
  armor_->write(bytes);
}

void CiphertextWriter::finish() {
  if (armor_) armor_->finish();
}

Bytes CiphertextWriter::start_with(ByteView header) const {
  BytesSink start;
  CiphertextWriter again(start, armor_.has_value(), header);
  again.write(payload_start_);
  if (payload_size_ == payload_start_.size()) again.finish();
  return std::move(start.bytes);
}

}  // namespace cpabe::format
