// Keeps a secret out of messages when it is given in the wrong place, such as in place of a path.
#pragma once

#include <string>
#include <string_view>

namespace cpabe {

// Whether the text plainly holds a secret key: one of ours, an age identity or a PEM private key.
bool holds_secret_key(std::string_view text);

// The message, with "[withheld]" in place of whatever may be secret. Besides whole keys, that is
// any long run of base64 that looks random, such as a key that a CI system has encoded.
std::string without_secrets(std::string_view message);

// The same for what was given as a file's name. If such a file exists, the name is no secret.
std::string name_without_secrets(const std::string& name);

}  // namespace cpabe
