// Changing an encrypted file with another program, which sees its plaintext only while it runs.
#pragma once

#include "core/keys/keyring.hpp"
#include "core/replacement.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct EditRequest {
  std::string path;
  // It is read again after the edit. Its policies are for a new file only.
  AudienceRequest audience;
  EncryptOptions form;  // for a new file; its sender also signs one that exists
  Allowed allowed;
  Strings private_places;                       // for the plaintext, in order of preference
  std::optional<std::string> rescue_directory;  // for an edit that cannot be saved
  // Is called only for a file that exists, and then once.
  std::function<Keyring()> load_keys;
  // Gets the plaintext's path, and throws if the edit is to be dropped.
  std::function<void(const std::string&)> editor;
};

enum class Edited { changed, created, unchanged };

// Whatever can be refused is refused before the editor runs. If saving fails all the same, the edit
// is stored elsewhere, and the error says where. It also fails, after saving, if
// the marks of a merge conflict are still there.
Edited edit_file(const Context& context, Guard& guard, const EditRequest& request);

}  // namespace cpabe::ops
