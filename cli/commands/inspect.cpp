#include "authority/ledger.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/passphrases.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"
#include "format/container/ciphertext.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/stored_values.hpp"
#include "io/input_file.hpp"

namespace cpabe::cli {
namespace {

using format::FileKind;

Json about(const format::Parameters& parameters) {
  return {{"fingerprint", parameters.fingerprint()},
          {"scheme", parameters.scheme->name()},
          {"curve", parameters.curve->name},
          {"case_sensitive", parameters.letter_case == policy::Case::sensitive}};
}

Json about(const format::PublicKey& key) {
  key.parameters.bind();
  const format::PublishedState& state = key.state;
  Strings declared;
  for (const format::Declaration& declaration : state.declared) {
    declared.push_back(to_string(declaration));
  }
  Json facts = about(key.parameters);
  facts.update({{"revision", std::to_string(state.revision)},
                {"date", format::date_to_json(state.date)},
                {"valid_until", format::date_to_json(state.valid_until)},
                {"stale", state.is_stale()},
                {"expiry", state.expiry},
                {"revoked", format::to_json(state.revoked)},
                {"revocation_rows", policy::rows_for_revoking(state.revoked)},
                {"declared", declared}});
  return facts;
}

Json about(const format::Stanza& stanza) {
  Json facts = {{"fingerprint", to_hex(stanza.authority)},
                {"scheme", stanza.scheme},
                {"curve", stanza.curve},
                {"supported", stanza.access.has_value()}};
  if (!stanza.access) return facts;
  facts.update({{"policy", to_string(stanza.access->policy)},
                {"rows", policy::Lsss(stanza.access->whole()).rows()},
                {"revision", std::to_string(stanza.revision)},
                {"revoked", format::to_json(stanza.access->revoked)},
                {"date", format::date_to_json(stanza.access->date)}});
  return facts;
}

Json about(format::CiphertextReader& reader) {
  const format::Header& header = reader.header().contents();
  const std::uint64_t payload = reader.payload().skip(format::Extent::to_the_end);
  const auto content = format::content_size(payload);
  if (!content) {
    throw Error(Failure::damaged, "cut short: it ends inside its payload",
                "copy it again, or restore it from a backup");
  }
  Json facts = {{"armored", reader.is_armored()},
                {"cipher", format::cipher_name},
                {"compression", header.payload.compression_name()},
                {"header_bytes", reader.header().size()},
                {"payload_bytes", payload},
                {"plaintext_bytes", header.payload.compressed ? Json() : Json(*content)},
                {"stanzas", Json::array()}};
  for (const format::Stanza& stanza : header.stanzas) facts["stanzas"].push_back(about(stanza));
  return facts;
}

Json about(const authority::Ledger& ledger) {
  return {{"fingerprint", ledger.fingerprint()},
          {"keys", ledger.keys().size()},
          {"highest_serial", std::to_string(ledger.highest_serial())},
          {"revision", std::to_string(ledger.state().revision)},
          {"revoked", format::to_json(ledger.state().revoked)},
          {"duplicates", format::to_json(ledger.duplicate_serials())}};
}

std::string value_in_words(const std::string& name, const Json& value) {
  if (value.is_null()) {
    return name == "expires" ? "never" : name == "plaintext_bytes" ? "unknown" : "none";
  }
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number()) return with_commas(value.get<std::uint64_t>());
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.empty()) return "none";
  if (value[0].is_array()) return to_string(format::read_serials(value));
  return printable(joined(value.get<Strings>(), ", "));
}

// The same facts as the JSON, so the two cannot drift apart.
std::string in_words(const Json& facts, const std::string& indent) {
  constexpr std::size_t column = 20;
  std::string text;
  for (const auto& [name, value] : facts.items()) {
    if (name == "stanzas") {
      for (const Json& stanza : value) {
        text += indent + "stanza\n" + in_words(stanza, indent + "  ");
      }
      continue;
    }
    std::string label = indent + name;
    std::replace(label.begin(), label.end(), '_', ' ');
    text += label + std::string(column - label.size(), ' ') + value_in_words(name, value) + "\n";
  }
  return text;
}

class Inspect final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(paths_, "FILE");
    options.flag("--json", json_, "print one JSON object for each file");
    unlocker_.declare(options);
  }

  int run() override {
    if (paths_.empty()) {
      throw usage_error("no file is named", "name one, or '-' for standard input");
    }
    Outcome outcome;
    for (const std::string& path : paths_) {
      outcome.attempt(io::InputFile::shown(path), [&] {
        const auto [kind, facts] = examine(path);
        Json all = {{"kind", kind_field(kind)}, {"format", format::format_version}};
        all.update(facts);
        if (!json_) {
          return print(io::InputFile::shown(path) + ": " + std::string(name_of(kind)) + "\n" +
                       in_words(facts, "  "));
        }
        all["file"] = path;
        print_line(all);
      });
    }
    return outcome.code();
  }

 private:
  std::pair<FileKind, Json> examine(const std::string& path) {
    io::InputFile file(path);
    io::Lookahead source(file);
    const auto [kind, bytes] = format::read_document(source);
    const std::string_view text = text_of(bytes);
    if (kind == FileKind::ledger) return {kind, about(authority::Ledger::read(source, path, ""))};
    if (kind == FileKind::public_key) return {kind, about(format::read_public_key(text))};
    if (kind == FileKind::master_key || kind == FileKind::user_key) {
      return {kind, about_key(format::read_secret_key(text), path)};
    }
    if (kind == FileKind::damaged) {
      throw malformed("it begins like a cpabe file, but does not say of which kind");
    }
    if (!is_ciphertext(kind)) {
      throw wrong_kind(kind, "a cpabe file", "name an encrypted file, a key or a ledger");
    }
    format::CiphertextReader reader(source);
    return {kind, about(reader)};
  }

  Json about_key(format::SecretKey key, const std::string& path) {
    Json facts = key.holder ? holder_json(*key.holder, std::nullopt) : Json::object();
    if (key.holder) {
      facts.update({{"delegated", key.delegated}, {"parts", key.labels().size()}});
    }
    facts.update(about(key.parameters));
    facts["protected"] = key.protection.has_value();
    if (unlocker_.has_file()) unlocker_.unseal(key, io::InputFile::shown(path));
    if (!key.protection) check_in_full(key);
    facts["verified"] = !key.protection;
    return facts;
  }

  Strings paths_;
  bool json_ = false;
  Unlocker unlocker_;
};

}  // namespace

const CommandInfo inspect_command = {"inspect", "describe an encrypted file, a key or a ledger",
                                     "cpabe inspect [--json] FILE...",
                                     "cpabe inspect plan.pdf.cpabe ana.key\ncpabe inspect --json "
                                     "acme/public.json | jq -r .fingerprint",
                                     make<Inspect>};

}  // namespace cpabe::cli
