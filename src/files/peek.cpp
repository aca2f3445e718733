#include "files/peek.hpp"

#include "base/text.hpp"
#include "format/container/ciphertext.hpp"
#include "io/text_file.hpp"

namespace cpabe::ops {
namespace {

using format::FileKind;

std::optional<std::string> secret_in(FileKind kind, ByteView start) {
  if (is_secret(kind)) return std::string(name_of(kind));
  if (text_of(start).starts_with(vault_listing_start)) return "the private listing of a vault";
  if (kind != FileKind::age_file && kind != FileKind::unknown) return std::nullopt;
  const SecretBytes text = io::decode_text(start.first(
      kind == FileKind::unknown ? std::min<std::size_t>(start.size(), 128) : start.size()));
  const std::vector<std::string_view> lines = split(text_of(text), '\n');
  if (trimmed(lines[0]) == trimmed(format::passphrase_heading)) return "a list of passphrases";
  const auto is_identity = [](std::string_view line) {
    return trimmed(line).starts_with("AGE-PLUGIN-CPABE-1");
  };
  return std::ranges::any_of(lines, is_identity) ? std::optional("an identity for age")
                                                 : std::nullopt;
}

void read_into(std::optional<UnverifiedHeader>& found, const io::InputFile& file, bool with_size) {
  io::Rereading again(file);
  io::Lookahead source(again);
  format::CiphertextReader reader(source);
  found = {reader.header().contents(), reader.is_armored(), std::nullopt};
  if (with_size) found->payload_size = reader.payload().skip(format::Extent::to_the_end);
}

}  // namespace

FileIdentity identity_of(io::Lookahead& contents) {
  FileKind kind = format::identify(contents.peek(format::identifying_bytes));
  // Enough for any master key with its fields sorted, even as UTF-32.
  const ByteView start = contents.peek(4 * format::identifying_bytes);
  if (start.size() > format::identifying_bytes &&
      (kind == FileKind::unknown || kind == FileKind::damaged))
    kind = format::identify(start);
  // Most encrypted files begin so, and that version holds nothing but contents.
  const bool is_version_1 = text_of(start).starts_with(R"({"cpabe":1,)");
  return {kind, secret_in(kind, start), is_ciphertext(kind) && !is_version_1};
}

FileIdentity identity_of(const os::Path& path) {
  if (!is_regular_file(path)) return {};
  try {
    io::InputFile file(path);
    io::Lookahead source(file);
    return identity_of(source);
  } catch (const Error&) {
    return {};
  }
}

std::optional<UnverifiedHeader> peek_header(const os::Path& path, bool with_payload_size) {
  if (!is_regular_file(path)) return std::nullopt;
  try {
    return peek_header(io::InputFile(path), with_payload_size);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<UnverifiedHeader> peek_header(const io::InputFile& file, bool with_payload_size) {
  std::optional<UnverifiedHeader> found;
  try {
    if (file.status().is_regular()) read_into(found, file, with_payload_size);
  } catch (const Error&) {
    // A header that was read before the error is still returned.
  }
  return found;
}

UnverifiedHeader read_unverified_header(const io::InputFile& file) {
  std::optional<UnverifiedHeader> found;
  read_into(found, file, true);
  return std::move(found).value();
}

}  // namespace cpabe::ops
