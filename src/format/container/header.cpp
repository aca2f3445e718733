#include "format/container/header.hpp"

#include "base/base64.hpp"
#include "base/text.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "format/stored_values.hpp"
#include "policy/limits.hpp"

namespace cpabe::format {
namespace {

// The MAC and the checksum take this, so a header is hashed once however many keys are tried.
Digest digest_of(ByteView before_mac) { return Transcript("header").bytes(before_mac).digest(); }

Digest mac_of(const Secret& file_key, const Digest& digest) {
  return Transcript("header-mac").bytes(file_key).bytes(digest).digest();
}

Digest checksum_of(const Digest& digest, ByteView mac) {
  return Transcript("header-checksum").bytes(digest).bytes(mac).digest();
}

Json first_line(const Header& header) {
  Json document = document_of(FileKind::ciphertext, header.version());
  document["cipher"] = cipher_name;
  document["compression"] = header.payload.compression_name();
  if (header.payload.is_signed) document["signed"] = true;
  if (header.payload.padded) document["padded"] = true;
  if (header.payload.holds != Holds::contents) document["holds"] = name_of(header.payload.holds);
  if (header.payload.context_tag) document["context"] = to_base64(*header.payload.context_tag);
  document["nonce"] = to_base64(header.payload.nonce);
  Json& stanzas = document["stanzas"] = Json::array();
  for (const Stanza& stanza : header.stanzas) stanzas.push_back(to_json(stanza));
  if (header.written) document["written"] = std::to_string(*header.written);
  if (!header.extension.empty()) document["ext"] = parse_json(header.extension);
  return document;
}

Error cut_short() {
  return {Reason::damaged, "cut short: it ends inside its header",
          "copy or download it again, or restore it from a backup"};
}

Error text_mode_damage() {
  return {Reason::text_mode_damage,
          "damaged by a transfer in text mode, which changed its line endings or its encoding"};
}

void check_marker(std::string_view line, std::string_view found) {
  if (line.ends_with("\r\n")) throw text_mode_damage();
  if (found == header_marker) return;
  if (header_marker.starts_with(found)) throw cut_short();
  // Damage on a disk changes a byte in place. A transfer in text mode moves the other bytes, or
  // makes one of a few known changes.
  std::size_t changed = 0;
  for (std::size_t i = 0; i < found.size(); ++i) changed += found[i] != header_marker[i] ? 1 : 0;
  const bool lost_high_bit = found[0] == '\t' || found[0] == '?';
  if (found.find("cp") != found.npos && (changed > 1 || lost_high_bit)) throw text_mode_damage();
  throw malformed("the marker after its first line is wrong");
}

PayloadFormat read_payload_format(Fields& fields, std::size_t version) {
  if (fields.text("cipher") != cipher_name) throw uses_unknown("cipher", fields.text("cipher"));
  PayloadFormat format;
  format.compressed = fields.text("compression") != format.compression_name();
  if (fields.text("compression") != format.compression_name()) {
    throw uses_unknown("compression", fields.text("compression"));
  }
  fields.base64("nonce", format.nonce);
  if (version < 2) return format;
  format.is_signed = fields.optional("signed") != nullptr && fields.boolean("signed");
  format.padded = fields.optional("padded") != nullptr && fields.boolean("padded");
  if (version < 3) return format;
  if (fields.optional("holds") != nullptr) format.holds = holds_named(fields.text("holds"));
  if (fields.optional("context") != nullptr) fields.base64("context", format.context_tag.emplace());
  return format;
}

// Of the stanzas' bodies.
std::vector<std::size_t> lengths_in(const Json& stanzas) {
  if (stanzas.empty()) throw malformed("it has no stanza");
  if (stanzas.size() > max_stanzas) throw past_limit(counted(max_stanzas, "stanza"));
  std::vector<std::size_t> lengths;
  for (const Json& stanza : stanzas) lengths.push_back(Fields(stanza, "stanza").count("length"));
  return lengths;
}

std::size_t header_size(std::size_t line_size, std::span<const std::size_t> lengths) {
  std::uint64_t size = line_size + header_marker.size() + header_trailer_size;
  for (const std::size_t length : lengths) size += length;
  if (size > max_document_bytes) throw past_limit(size_in_words(max_document_bytes));
  return static_cast<std::size_t>(size);
}

}  // namespace

std::string peek_first_line(io::Lookahead& source) {
  for (std::size_t wanted = identifying_bytes;; wanted = std::min(4 * wanted, max_document_bytes)) {
    const std::string_view start = text_of(source.peek(wanted));
    if (const std::size_t end = start.find('\n'); end != start.npos) {
      return std::string(start.substr(0, end + 1));
    }
    if (start.size() < wanted) throw cut_short();
    if (wanted == max_document_bytes) throw past_limit(size_in_words(max_document_bytes));
  }
}

std::size_t header_size_by(std::string_view first_line) {
  const Json document = parse_json(first_line);
  return header_size(first_line.size(),
                     lengths_in(Fields(document, "the first line").array("stanzas")));
}

bool checksum_holds(ByteView header) {
  const ByteView trailer = header.last(header_trailer_size);
  const Digest checksum = checksum_of(digest_of(header.first(header.size() - trailer.size())),
                                      trailer.first(sizeof(Digest)));
  return text_of(trailer).ends_with(text_of(checksum));
}

std::size_t Header::version() const {
  std::size_t highest = payload.version();
  for (const Stanza& stanza : stanzas) highest = std::max(highest, stanza.version());
  return highest;
}

std::size_t Header::rows() const {
  std::size_t total = 0;
  for (const Stanza& stanza : stanzas) total += rows_of(stanza);
  return total;
}

std::size_t Header::checked_size() const {
  const Json line = first_line(*this);
  std::size_t size = to_line(line).size() + 1 + header_marker.size() + header_trailer_size;
  for (const Stanza& stanza : stanzas) size += stanza.body.size();
  const std::string limit = stanzas.size() > max_stanzas ? counted(max_stanzas, "stanza")
                            : rows() > policy::max_rows  ? counted(policy::max_rows, "row")
                                                         : limit_passed_by(line, size);
  if (limit.empty()) return size;
  throw Error(Reason::invalid, "the file's header would be past the limit of " + limit,
              "use a shorter policy, or fewer authorities");
}

Bytes Header::write(const Secret& file_key) const {
  Bytes bytes;
  append(bytes, bytes_of(to_line(first_line(*this)) + "\n"));
  append(bytes, bytes_of(header_marker));
  for (const Stanza& stanza : stanzas) append(bytes, stanza.body);
  const Digest digest = digest_of(bytes), mac = mac_of(file_key, digest);
  append(bytes, mac);
  append(bytes, checksum_of(digest, mac));
  return bytes;
}

Error StoredHeader::wrong_checksum() { return malformed("its header's checksum does not match"); }

StoredHeader::StoredHeader(io::Lookahead& source, Checksum checksum) {
  const ByteView start = source.peek(identifying_bytes);
  if (identify(start) == FileKind::ciphertext && (start[0] != '{' || start[1] == 0)) {
    throw text_mode_damage();
  }
  const std::string line = peek_first_line(source);
  const Json document = parse_json(line);
  Fields fields(document, "the first line");
  version_ = check_preamble(fields, FileKind::ciphertext);
  check_marker(line, text_of(source.peek(line.size() + header_marker.size())).substr(line.size()));

  // The lengths are needed to find the checksum. No other field is used until it matches.
  const Json& stanzas = fields.array("stanzas");
  const std::vector<std::size_t> lengths = lengths_in(stanzas);
  size_ = header_size(line.size(), lengths);
  Bytes before_mac(size_ - header_trailer_size);
  Digest stored;
  for (const MutableBytes piece : std::array<MutableBytes, 3>{before_mac, mac_, stored}) {
    if (source.read(piece) < piece.size()) throw cut_short();
  }
  digest_ = digest_of(before_mac);
  has_right_checksum_ = stored == checksum_of(digest_, mac_);
  if (!has_right_checksum_ && checksum == Checksum::required) throw wrong_checksum();

  contents_.payload = read_payload_format(fields, version_);
  if (fields.optional("written") != nullptr) contents_.written = fields.number("written");
  if (const Json* const extension = fields.optional("ext")) {
    contents_.extension = to_line(*extension);
  }
  fields.finish();
  std::size_t at = line.size() + header_marker.size(), rows = 0;
  for (std::size_t i = 0; i < lengths.size(); at += lengths[i++]) {
    const ByteView body = ByteView(before_mac).subspan(at, lengths[i]);
    add_within_limits(contents_.stanzas, rows, read_stanza(stanzas[i], body, Container::cpabe));
  }
  // A stanza that is not known may be what needs the later version.
  if (version_ < contents_.version()) require_version(version_, contents_.version());
}

bool StoredHeader::has_mac_of(const Secret& file_key) const {
  return same_bytes(mac_of(file_key, digest_), mac_).reveal();
}

}  // namespace cpabe::format
