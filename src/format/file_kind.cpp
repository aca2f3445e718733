#include "format/file_kind.hpp"

#include "base/text.hpp"
#include "format/container/armor.hpp"
#include "io/text_file.hpp"

namespace cpabe::format {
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
    Naming{FileKind::sealed_key, "sealed-key", "a sealed key"},
    Naming{FileKind::request, "request", "a request for a key"},
    Naming{FileKind::request_key, "request-key", "the secret key of a request"},
    Naming{FileKind::share, "share", "a share of a master key"},
    Naming{FileKind::signing_key, "signing-key", "a signing key"},
    Naming{FileKind::ledger, "ledger", "a ledger"},
    Naming{FileKind::age_recipient, "age-recipient", "a recipient for age"},
    Naming{FileKind::vault, "vault", "a vault"},
    Naming{FileKind::vault_revision, "vault-revision", "a revision of a vault"},
    Naming{FileKind::damaged, "", "a damaged cpabe file"},
    Naming{FileKind::empty, "", "empty"},
    Naming{FileKind::age_file, "", "a file of the age tool"},
    Naming{FileKind::pem_file, "", "a PEM, SSH or PGP file"},
    Naming{FileKind::classic_public_key, "", "a public key of the old cpabe toolkit"},
    Naming{FileKind::classic_master_key, "", "a master key of the old cpabe toolkit"},
    Naming{FileKind::classic_user_key, "", "a user's key of the old cpabe toolkit"},
    Naming{FileKind::classic_ciphertext, "", "a file encrypted by the old cpabe toolkit"},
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

// The old toolkit's files have no magic number. Its public key begins with the curve's parameters
// as text, and its other files are runs of fields, each after its length in four bytes.
FileKind old_kind_of(ByteView start) {
  if (start.size() < 24) return FileKind::unknown;
  const auto length_at = [&](std::size_t at) {
    return at + 4 <= start.size() ? load_big_endian(start.subspan(at, 4)) : UINT64_MAX;
  };
  if (text_of(start).starts_with("type a\nq 8780710799")) return FileKind::classic_public_key;
  // The contents' length, and that of their encryption, which holds the length again.
  if (length_at(4) == (length_at(0) + 4 + 15) / 16 * 16) return FileKind::classic_ciphertext;
  if (start.size() == 156 && length_at(0) == 20) return FileKind::classic_master_key;
  // A point, and the number of attributes.
  if (length_at(0) == 128 && length_at(132) - 1 < 1 << 20) return FileKind::classic_user_key;
  return FileKind::unknown;
}

FileKind identify(ByteView start) {
  if (const FileKind kind = old_kind_of(start); kind != FileKind::unknown) return kind;
  const SecretBytes decoded = io::decode_text(start);
  const std::string_view text = trimmed(text_of(decoded));
  if (start.empty()) return FileKind::empty;
  if (text.starts_with(armor_begin)) return FileKind::armored_ciphertext;
  if (ascii_lower(text.substr(0, request_start.size())) == request_start) return FileKind::request;
  if (text.starts_with('{') && text.find("\"cpabe\"") != text.npos) {
    const std::string_view field = kind_in(text);
    for (const Naming& naming : namings) {
      if (!field.empty() && naming.field == field) return naming.kind;
    }
    return FileKind::damaged;
  }
  // One of our files that is cut off after its first few bytes, or has those bytes damaged.
  const bool cut = !text.empty() && (std::string_view("{\"cpabe\"").starts_with(text) ||
                                     std::string_view("{\n  \"cpabe\"").starts_with(text) ||
                                     armor_begin.starts_with(text));
  if (cut || text_of(start).substr(0, 96).find(R"("ciphertext","cipher":)") != text.npos) {
    return FileKind::damaged;
  }
  if (text.starts_with("age-encryption.org/") || text.starts_with("-----BEGIN AGE ") ||
      text.find("AGE-SECRET-KEY-") != text.npos || text.find("AGE-PLUGIN-") != text.npos) {
    return FileKind::age_file;
  }
  for (const std::string_view line : split(text, '\n')) {
    if (trimmed(line).starts_with(age_recipient_start)) return FileKind::age_recipient;
  }
  // A policy may begin with "ssh-" too, but the base64 of an SSH key begins with "AAAA".
  const bool is_ssh_key = text.starts_with("ssh-") && text.find(" AAAA") == text.find(' ') &&
                          text.find(' ') != text.npos;
  if (text.starts_with("-----BEGIN ") || is_ssh_key) return FileKind::pem_file;
  return FileKind::unknown;
}

bool is_ciphertext(FileKind kind) {
  return kind == FileKind::ciphertext || kind == FileKind::armored_ciphertext;
}

bool is_of_old_toolkit(FileKind kind) {
  return kind >= FileKind::classic_public_key && kind <= FileKind::classic_ciphertext;
}

bool is_secret(FileKind kind) {
  return kind == FileKind::master_key || kind == FileKind::user_key || kind == FileKind::share ||
         kind == FileKind::request_key || kind == FileKind::classic_master_key ||
         kind == FileKind::classic_user_key || kind == FileKind::signing_key;
}

std::string_view name_of(FileKind kind) { return naming_of(kind).words; }

std::string_view kind_field(FileKind kind) { return naming_of(kind).field; }

static Error wrong_kind(FileKind found, const std::string& wanted, Reason reason,
                        const std::string& advice) {
  const std::string words(name_of(found));
  if (found == FileKind::empty) {
    return {Reason::damaged, "is empty: it was cut short, or never was " + wanted,
            "check its name, or restore it from a backup"};
  }
  if (is_of_old_toolkit(found)) {
    return {
        found == FileKind::classic_ciphertext ? Reason::old_key_needed : Reason::old_key_misplaced,
        "is " + words + ", not " + wanted};
  }
  if (found == FileKind::signing_key &&
      (reason == Reason::not_a_secret_key || reason == Reason::not_a_user_key)) {
    reason = Reason::signing_key_misplaced;
  }
  return {found == FileKind::age_file ? Reason::file_of_age : reason,
          words.empty() ? "is not " + wanted : "is " + words + ", not " + wanted, advice};
}

Error wrong_kind(FileKind found, const std::string& wanted, const std::string& advice) {
  return wrong_kind(found, wanted, Reason::invalid, advice);
}

Error wrong_kind(FileKind found, const std::string& wanted, Reason reason) {
  return wrong_kind(found, wanted, reason, {});
}

}  // namespace cpabe::format
