// Checks the files of a tree against its rules. It needs no key, so it takes headers at their word.
#pragma once

#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct FileStatus {
  enum class Problem {
    no_rule,
    not_encrypted,
    encrypted_copy_gone,
    outdated,            // the plaintext has changed since
    encrypted_is_newer,  // it came from elsewhere, after the plaintext
    origin_unknown,      // nothing shows that it came from the plaintext
    plaintext_in_output,
    unreadable,
    policy_differs,
    authority_differs,
    not_padded,
    lags_revocation,
    lags_expiry,
    revokes_more,  // than the public key does
  };

  std::string plaintext = {}, encrypted = {};  // each is empty where there is no such file
  const Rule* rule = nullptr;
  std::vector<Problem> problems = {};
  std::optional<Error> error = {};  // for no_rule and unreadable
  // Without their bodies.
  std::vector<format::Stanza> access = {};
  const std::vector<format::Stanza>* wanted = nullptr;
};

// One result for a plaintext and its encrypted copy together. With no paths, of the whole tree.
// Each is reported as it is found, and none is kept.
void check_status(const Context& context, const Audience& audience, const Strings& paths,
                  const std::optional<std::string>& state_directory,
                  const std::function<void(const FileStatus&)>& report);

}  // namespace cpabe::ops
