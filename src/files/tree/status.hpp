// Checks the files of a tree against its rules. It needs no key, so it takes headers at their word.
#pragma once

#include "files/sync_index.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct FileStatus {
  enum class Problem {
    no_rule,
    not_encrypted,
    encrypted_copy_gone,
    secret_key,          // which no walk encrypts
    left_behind,         // by a plaintext that has moved under a stricter rule
    outdated,            // the plaintext has been touched since the two agreed
    encrypted_is_newer,  // the encrypted file has changed
    both_changed,
    origin_unknown,
    plaintext_in_output,
    plaintext_tracked,
    unreadable,
    policy_differs,
    authority_differs,
    not_padded,
    lags_revocation,
    lags_expiry,
    revokes_more,  // than the public key does
    // These two are a vault's.
    authority_unknown,
    superseded_parts,
  };

  std::string plaintext = {}, encrypted = {};  // each is empty where there is no such file
  const Rule* rule = nullptr;
  std::vector<Problem> problems = {};
  std::optional<Error> error = {};  // for no_rule, left_behind and unreadable
  // Without their bodies.
  std::vector<format::Stanza> access = {};
  const std::vector<format::Stanza>* wanted = nullptr;
};

std::vector<FileStatus::Problem> differences_of(const std::vector<format::Stanza>& found,
                                                const std::vector<format::Stanza>& wanted);

// One result for a plaintext and its encrypted copy together, and one for a vault. With no paths,
// of the whole tree. Each is reported as it is found, and none is kept.
void check_status(const Context& context, Audience& audience, const Strings& paths,
                  const KeysAtHand& keys, const std::function<void(const FileStatus&)>& report);

}  // namespace cpabe::ops
