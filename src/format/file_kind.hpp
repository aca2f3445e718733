// Recognises a file by its first bytes, so that an error can say what a misplaced file really is.
#pragma once

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace cpabe::format {

// A document is written in the lowest version that can say it, which is this for most.
inline constexpr std::size_t format_version = 1;
inline constexpr std::size_t max_document_bytes = std::size_t{16} << 20;  // a header or a key file

inline constexpr std::string_view age_recipient_start = "age1cpabe1";
inline constexpr std::string_view passphrase_heading = "name,serial,passphrase\n";
inline constexpr std::string_view request_start = "cpabe-request1";

enum class FileKind {
  ciphertext,
  armored_ciphertext,
  public_key,
  master_key,
  user_key,
  sealed_key,
  request,
  request_key,
  share,
  signing_key,
  ledger,
  age_recipient,
  vault,  // which is a directory
  vault_revision,
  damaged,  // a cpabe file, too damaged to tell of which kind
  empty,
  age_file,  // encrypted by age, or holding identities
  pem_file,
  classic_public_key,  // of Bethencourt's toolkit
  classic_master_key,
  classic_user_key,
  classic_ciphertext,
  unknown,
};

// How much `identify` wants to see. A key whose fields a tool has sorted may need all of it.
inline constexpr std::size_t identifying_bytes = 4096;

FileKind identify(ByteView start);
FileKind old_kind_of(ByteView start);  // the same, among the old toolkit's kinds alone
bool is_ciphertext(FileKind kind);
bool is_of_old_toolkit(FileKind kind);
// Whether it opens or signs files, or helps to make what does.
bool is_secret(FileKind kind);

std::string_view name_of(FileKind kind);  // "a public key"

// The value of "kind" in a file of ours.
std::string_view kind_field(FileKind kind);

// "is a public key, not WANTED".
Error wrong_kind(FileKind found, const std::string& wanted, const std::string& advice);
Error wrong_kind(FileKind found, const std::string& wanted, Reason reason);

}  // namespace cpabe::format
