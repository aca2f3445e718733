// Encrypting streams and files.
#pragma once

#include "core/encryption.hpp"
#include "files/conversion.hpp"
#include "files/origin.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

// With the armor, compression and padding of a rule, if there is one.
EncryptOptions with_form_of(const Rule* rule, const EncryptOptions& options);

// Also records in the header which file it came from.
void write_encrypted(const Context& context, Encryption& encryption, io::InputFile& in,
                     io::Source& contents, io::OutputFile& out);

// Opens the output. One that replaces a file takes on that file's permissions.
io::OutputFile& open_encrypted_output(const Context& context, Destination& output, bool armor);

// For a file that a walk under rules has found, and that has no encrypted copy. It warns of a
// secret key, because a rule for all files would hand that key's access to everyone whom the rule
// admits.
bool is_skipped_as_a_key(const Context& context, const os::Path& path);

void encrypt_files(const Context& context, Guard& guard, const Audience& audience,
                   const EncryptOptions& options, const FileRequest& request,
                   FileListener& listener);

}  // namespace cpabe::ops
