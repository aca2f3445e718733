// An encrypted file: as it is, and with the lengths and the checksum that anyone can mend.
#include <filesystem>

#include "base/text.hpp"
#include "format/container/ciphertext.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "format/stored_values.hpp"
#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {
namespace {

constexpr std::size_t most_rows_to_open = 60;

std::size_t fitting_length(const Json& stanza) {
  Fields fields(stanza, "stanza");
  const abe::Scheme* const scheme = abe::find_scheme(fields.text("scheme"));
  const CurveInfo* const curve = find_curve(fields.text("curve"));
  if (scheme == nullptr || curve == nullptr) return fields.count("length") % 1024;
  format::Stanza shaped{fields.text("scheme"), fields.text("curve"), {}};
  for (const Json& clause : scheme->is_joint() ? fields.array("clauses") : Json::array({stanza})) {
    Fields own(clause, "clause");
    shaped.clauses.push_back({{},
                              scheme->is_joint() ? "any" : "",
                              0,
                              {format::read_tree(own.get("policy")), format::read_revoked(own),
                               format::read_optional_date(own, "date")}});
  }
  return body_size(shaped);
}

Bytes with_mended_header(ByteView input) {
  constexpr std::size_t marker_size = 8;
  const std::size_t end = std::min(text_of(input).find('\n'), input.size());
  Json line = parse_json(text_of(input.first(end)));
  Fields(line, "line").array("stanzas");
  std::size_t binary = marker_size;
  for (Json& stanza : line["stanzas"]) {
    const std::size_t length = fitting_length(stanza);
    stanza["length"] = length;
    binary += length;
  }
  Bytes file;
  append(file, bytes_of(to_line(line)));
  const std::size_t mac_at = file.size() + 1 + binary;
  append(file, input.subspan(end));
  file.resize(mac_at + sizeof(Digest));
  const Digest digest = Transcript("header").bytes(ByteView(file).first(mac_at)).digest();
  const ByteView mac = ByteView(file).subspan(mac_at);
  append(file, Transcript("header-checksum").bytes(digest).bytes(mac).digest());
  return file;
}

bool is_that_of_a_sample(const format::StoredHeader& header, const Secret& file_key) {
  static const std::vector<Bytes> samples = [] {
    std::vector<Bytes> all;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(sample_path(""))) {
      if (entry.path().extension() == ".cpabe") all.push_back(contents_of(entry.path()));
    }
    return all;
  }();
  const Bytes bytes = header.contents().write(file_key);
  return std::any_of(samples.begin(), samples.end(), [&](const Bytes& sample) {
    return text_of(sample).starts_with(text_of(bytes));
  });
}

void read_header(ByteView file) {
  MemorySource source(file, false);
  io::Lookahead in(source);
  std::optional<format::CiphertextReader> reader;
  if (!accepts([&] { reader.emplace(in); })) return;
  const format::Header& header = reader.value().header().contents();
  const auto is_known = [](const format::Stanza& stanza) { return stanza.is_known(); };
  if (std::all_of(header.stanzas.begin(), header.stanzas.end(), is_known)) {
    const Bytes written = header.write({});
    MemorySource again(written, true);
    io::Lookahead ahead(again);
    promise(format::StoredHeader(ahead).contents().write({}) == written, "a header reads back");
  }
  if (header.rows() > most_rows_to_open) return;
  accepts([&] {
    const Secret file_key = sample_keys().open(reader.value().header()).file_key;
    promise(is_that_of_a_sample(reader.value().header(), file_key), "no changed header opens");
  });
}

}  // namespace

void fuzz_header(ByteView input) {
  read_header(input);
  Bytes mended;
  if (accepts([&] { mended = with_mended_header(input); })) read_header(mended);
}

}  // namespace cpabe::fuzz
