// Changing an encrypted file with another program, which sees its plaintext only while it runs.
#pragma once

#include "core/keys/keyring.hpp"
#include "core/signing/sender.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct EditRequest {
  std::string path;
  // It is read again if it changes during the edit. Its policies are for a new file only.
  AudienceRequest audience;
  bool armor = false;        // for a new file
  bool allow_wider = false;  // than the file's rule
  Strings private_places;    // for the plaintext, in order of preference
  // Is called only for a file that exists, and then once.
  std::function<Keyring()> load_keys;
  // Gets the plaintext's path, and throws if the edit is to be dropped.
  std::function<void(const std::string&)> editor;
  bool pad = false;    // for a new file
  Sender sender = {};  // signs the result; a signed file needs one
};

struct Edited {
  enum class Outcome { changed, created, unchanged };

  Outcome outcome;
  std::optional<std::string> outdated_plaintext = {};  // a decrypted copy that lies in the tree
};

// Whatever can be refused is refused before the editor runs. If saving fails all the same, the edit
// is stored elsewhere, and the error says where.
Edited edit_file(const Context& context, Guard& guard, const Audience& audience,
                 const EditRequest& request);

}  // namespace cpabe::ops
