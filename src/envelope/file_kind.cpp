#include "envelope/file_kind.hpp"

#include "base/text.hpp"
#include "envelope/armor.hpp"
#include "io/input_file.hpp"
#include "io/text_file.hpp"

namespace cpabe::envelope {
namespace {

struct Naming {
  FileKind kind;
  std::string_view field, words;
};

constexpr std::array namings = {
    Naming{FileKind::ciphertext, "ciphertext", "an encrypted file"},
    Naming{FileKind::armored_ciphertext, "ciphertext", "an encrypted file"},
    Naming{FileKind::public_key, "public-key", "a public key"},
    Naming{FileKind::master_key, "master-key", "a master key"},
    Naming{FileKind::user_key, "user-key", "a user's key"},
    Naming{FileKind::ledger, "ledger", "a ledger"},
    Naming{FileKind::damaged, "", "a damaged cpabe file"},
    Naming{FileKind::empty, "", "empty"},
    Naming{FileKind::age_file, "", "a file of the age tool"},
    Naming{FileKind::pem_file, "", "a PEM, SSH or PGP file"},
    Naming{FileKind::unknown, "", ""},
};

const Naming& naming_of(FileKind kind) { return namings.at(static_cast<std::size_t>(kind)); }

// The string after the first "kind":, without parsing: the file may be cut short, or be a secret.
std::string_view kind_in(std::string_view text) {
  constexpr std::string_view name = "\"kind\"";
  for (std::size_t at = text.find(name); at != text.npos; at = text.find(name, at + 1)) {
    const std::string_view rest = trimmed(text.substr(at + name.size(), 256));
    if (!rest.starts_with(':')) continue;
    const std::string_view value = trimmed(rest.substr(1));
    if (value.starts_with('"')) return value.substr(1, value.find('"', 1) - 1);
  }
  return {};
}

}  // namespace

FileKind identify(ByteView start) {
  const SecretBytes decoded = io::decode_text(start);
  const std::string_view text = trimmed(text_of(decoded));
  if (start.empty()) return FileKind::empty;
  if (text.starts_with(armor_begin)) return FileKind::armored_ciphertext;
  if (text.starts_with('{') && text.find("\"cpabe\"") != text.npos) {
    const std::string_view field = kind_in(text);
    for (const Naming& naming : namings) {
      if (!field.empty() && naming.field == field) return naming.kind;
    }
    return FileKind::damaged;
  }
  // The remains of one: its first few bytes, or the rest with those spoilt.
  const bool cut = !text.empty() && (std::string_view("{\"cpabe\"").starts_with(text) ||
                                     std::string_view("{\n  \"cpabe\"").starts_with(text) ||
                                     armor_begin.starts_with(text));
  if (cut || text_of(start).substr(0, 96).find(R"("ciphertext","cipher":)") != text.npos) {
    return FileKind::damaged;
  }
  if (text.starts_with("age-encryption.org/") || text.starts_with("-----BEGIN AGE ") ||
      text.find("AGE-SECRET-KEY-") != text.npos) {
    return FileKind::age_file;
  }
  if (text.starts_with("-----BEGIN ") || text.starts_with("ssh-")) return FileKind::pem_file;
  return FileKind::unknown;
}

FileKind identify_file(const std::string& path) {
  const auto status = io::status_of(path);
  if (!status || !S_ISREG(status->st_mode)) return FileKind::unknown;
  try {
    io::InputFile file(path == "-" ? "./-" : path);
    return identify(io::read_up_to(file, identifying_bytes));
  } catch (const Error&) {
    return FileKind::unknown;
  }
}

bool is_ciphertext(FileKind kind) {
  return kind == FileKind::ciphertext || kind == FileKind::armored_ciphertext;
}

std::string_view name_of(FileKind kind) { return naming_of(kind).words; }

std::string_view kind_field(FileKind kind) { return naming_of(kind).field; }

Error wrong_kind(FileKind found, const std::string& wanted, const std::string& hint) {
  const std::string words(name_of(found));
  if (found == FileKind::empty) {
    return {Failure::damaged, "is empty: it was cut short, or never was " + wanted, hint};
  }
  return {Failure::usage, words.empty() ? "is not " + wanted : "is " + words + ", not " + wanted,
          hint};
}

}  // namespace cpabe::envelope
