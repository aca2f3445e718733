// Encrypting files, and replacing encrypted ones.
#pragma once

#include "files/conversion.hpp"
#include "files/tree/audience.hpp"

namespace cpabe::ops {

struct EncryptRequest {
  FileRequest files;
  EncryptOptions form = {};
  Allowed allowed = {};
  KeysAtHand keys = {};  // to settle whether an output is current
};

void encrypt_files(const Context& context, Guard& guard, Audience& audience,
                   const EncryptRequest& request, FileListener& listener);

// Encrypts a file as it was when it was opened, and records in the header which file that was.
// Throws if it changes meanwhile, other than by growing. `contents` reads from it. Returns whether
// any change since the opening shows in its status.
bool write_encrypted(const Context& context, Encryption& encryption, io::InputFile& in,
                     io::Source& contents, io::OutputFile& out, bool input_stays);

// Throws unless a new encrypted file may take the name of the one that is there. Returns the
// change, if that is an encrypted file.
std::optional<Replacement> check_replacing(const os::Path& path, const Protection& next,
                                           const Allowed& allowed);
// A symbolic link's target, and a file's other hard links, stay as they are when it is replaced.
bool has_other_names(const os::Path& path);
Error other_name_stays_open(const os::Path& path);

// Whether a walk takes it for encrypted. A file that merely begins so, such as a saved first line,
// must not be left in the clear.
bool is_encrypted(const os::Path& path, format::FileKind kind);

}  // namespace cpabe::ops
