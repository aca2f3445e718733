#include "format/container/ciphertext.hpp"

#include "format/file_kind.hpp"
#include "format/stanza/identities.hpp"
#include "io/input_file.hpp"

namespace cpabe::format {

CiphertextReader::CiphertextReader(io::Lookahead& file, bool tolerant)
    : binary_(unarmored(file, tolerant)), header_(binary_) {}

io::Source& CiphertextReader::unarmored(io::Lookahead& file, bool tolerant) {
  const FileKind kind = identify(file.peek(identifying_bytes));
  if (kind == FileKind::ciphertext || kind == FileKind::damaged) return file;
  if (kind == FileKind::unknown &&
      text_of(file.peek(identifying_bytes)).find(armor_begin) != std::string_view::npos) {
    throw Error(Failure::usage, "has other text before its armor",
                "keep only the lines from BEGIN to END");
  }
  if (kind != FileKind::armored_ciphertext) {
    throw wrong_kind(kind, "a file encrypted by cpabe", "name a file that 'cpabe encrypt' made");
  }
  if (!tolerant) return armor_.emplace(file);
  armor_.emplace(mender_.emplace(file)).tolerate_damage();
  return *armor_;
}

std::optional<UnverifiedHeader> peek_header(const std::string& path) {
  try {
    io::InputFile file(path);
    io::Lookahead source(file);
    const CiphertextReader reader(source);
    const Header& header = reader.header().contents();
    return UnverifiedHeader{header, reader.is_armored(),
                            header.written.value_or(io::modification_time(file.status()))};
  } catch (const Error&) {
    return std::nullopt;
  }
}

CiphertextWriter::CiphertextWriter(io::Sink& file, bool armored) : file_(file) {
  if (armored) armor_.emplace(file);
}

void CiphertextWriter::finish() {
  if (armor_) armor_->finish();
}

std::vector<Stanza> plan_stanzas(const PublicKey& key, policy::Node policy, Container container) {
  std::vector<Stanza> stanzas;
  for (policy::Node& tree : split_policy(*key.parameters.scheme, std::move(policy))) {
    stanzas.push_back(Wrapper::blank(key.parameters, key.state.revision,
                                     key.state.access_for(std::move(tree)), container));
  }
  return stanzas;
}

Recipient::Recipient(PublicKey key) : key_(std::move(key)), id_(key_.parameters.id()) {
  wrappers_.add(std::make_unique<Wrapper>(key_.parameters));
}

void Recipient::fill(Stanza& stanza, const Secret& file_key) {
  wrappers_.use([&](Wrapper& wrapper) { wrapper.fill(stanza, file_key); }, key_.parameters);
}

void Recipient::plan(policy::Node policy, std::vector<Stanza>& stanzas, Container container) const {
  for (Stanza& stanza : plan_stanzas(key_, std::move(policy), container))
    stanzas.push_back(std::move(stanza));
}

Bytes seal_header(Header header, std::span<Recipient> recipients, const Secret& file_key) {
  header.checked_size();
  for (Stanza& stanza : header.stanzas) {
    const auto recipient =
        std::find_if(recipients.begin(), recipients.end(),
                     [&](const Recipient& one) { return one.id() == stanza.authority; });
    if (recipient == recipients.end()) throw std::logic_error("a stanza without a recipient");
    recipient->fill(stanza, file_key);
  }
  return header.write(file_key);
}

}  // namespace cpabe::format
