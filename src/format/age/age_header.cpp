#include "format/age/age_header.hpp"

#include "base/base64.hpp"
#include "base/text.hpp"
#include "format/age/forms.hpp"
#include "format/age/messages.hpp"
#include "format/container/armor.hpp"
#include "format/file_kind.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "io/text_file.hpp"

namespace cpabe::format {
namespace {

constexpr std::string_view age_first_line = "age-encryption.org/v1\n";
constexpr std::string_view age_armor_begin = "-----BEGIN AGE ENCRYPTED FILE-----";
constexpr std::string_view age_mac_start = "\n--- ";
constexpr std::size_t age_mac_line_size = 48;

// As much of the file as this start of its armor holds.
SecretBytes without_age_armor(ByteView start) {
  const SecretBytes decoded = io::decode_text(start);
  const std::string_view rest = trimmed(text_of(decoded)).substr(age_armor_begin.size());
  std::string digits(rest.substr(0, rest.find('-')));
  std::erase_if(digits, is_filler);
  digits.resize(digits.size() / 4 * 4);
  auto bytes = from_base64(digits);
  if (!bytes) throw malformed("its armor is not base64");
  return std::move(*bytes);
}

// `lines` lie between the header's first line and its MAC.
void read_age_stanzas(std::string_view lines, AgeHeader& header) {
  io::BytesSource source(bytes_of(lines));
  io::NullSink no_replies;
  AgeChannel channel(source, no_replies);
  std::size_t rows = 0;
  for (std::size_t at = 0; at != lines.npos; at = lines.find("\n-> ", at + 1)) {
    if (header.stanzas.size() + header.other_types.size() == 100'000) {
      throw past_limit("100,000 stanzas");
    }
    AgeMessage stanza;
    try {
      stanza = channel.receive();
    } catch (const Error&) {
      throw malformed("a stanza of its header is not in age's format");
    }
    if (stanza.word(0) != age_stanza_type || !is_known_age_version(stanza.word(1))) {
      header.other_types.emplace_back(stanza.word(0));
    } else if (stanza.words.size() > 2) {
      throw malformed("a stanza has too many arguments");
    } else {
      add_within_limits(header.stanzas, rows, read_age_stanza(stanza.word(1), stanza.body));
    }
  }
}

}  // namespace

std::size_t age_header_size(std::span<const Stanza> stanzas) {
  const std::size_t opening = std::string_view("->  1\n").size() + age_stanza_type.size();
  std::size_t size = age_first_line.size() + age_mac_line_size;
  for (const Stanza& stanza : stanzas) {
    const std::size_t digits = (4 * write_age_stanza(stanza).size() + 2) / 3;  // with no padding
    size += opening + digits + digits / digits_per_line + 1;
  }
  return size;
}

std::optional<AgeHeader> peek_age_header(io::Lookahead& file) {
  AgeHeader header;
  const ByteView first = file.peek(identifying_bytes);
  header.armored = trimmed(text_of(io::decode_text(first))).starts_with(age_armor_begin);
  if (!header.armored && !text_of(first).starts_with("age-encryption.org/")) return std::nullopt;

  constexpr std::size_t most = 4 * max_document_bytes;
  for (std::size_t wanted = identifying_bytes; wanted <= most; wanted *= 4) {
    const ByteView start = file.peek(wanted);
    const SecretBytes unarmored = header.armored ? without_age_armor(start) : SecretBytes();
    const std::string_view text = header.armored ? text_of(unarmored) : text_of(start);
    if (!age_first_line.starts_with(text.substr(0, age_first_line.size()))) {
      throw malformed("its first line is not that of version 1 of age's format");
    }
    const std::size_t end = text.find(age_mac_start);
    if (end != text.npos && end + 1 + age_mac_line_size <= text.size()) {
      header.size = end + 1 + age_mac_line_size;
      read_age_stanzas(text.substr(0, end + 1).substr(age_first_line.size()), header);
      return header;
    }
    if (start.size() < wanted) {
      throw Error(Reason::damaged, "cut short: it ends inside its header",
                  "copy it again, or restore it from a backup");
    }
  }
  throw past_limit(size_in_words(most));
}

}  // namespace cpabe::format
