// An encrypted file as text to compare: its plaintext, or else one line about it.
#pragma once

#include "base/context.hpp"
#include "core/keys/keyring.hpp"

namespace cpabe::ops {

// No fault of the file or of the keys makes it throw, because one old version must not stop a whole
// history from being shown. The line changes whenever the file's contents or access do.
void write_diff_text(const Context& context, const std::function<Keyring()>& load_keys,
                     const std::string& path, io::Sink& out);

}  // namespace cpabe::ops
