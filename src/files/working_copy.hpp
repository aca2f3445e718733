// The plaintext of an encrypted file, lying in a private directory for another program to work on.
#pragma once

#include "core/keys/keyring.hpp"
#include "files/encrypt.hpp"
#include "platform/private_directory.hpp"

namespace cpabe::ops {

// Of all that is written, however it is cut into pieces.
class DigestSink final : public io::Sink {
 public:
  void write(ByteView bytes) override { transcript_.continued(bytes); }
  Secret digest() { return transcript_.secret(); }

 private:
  Transcript transcript_{"read-back"};
};

// What an encrypted file was found to be, by a key that opened it and verified all of it.
struct OpenedFile {
  Protection protection = {};
  EncryptOptions form = {};
  Secret digest = DigestSink().digest();  // of the plaintext

  static OpenedFile read(const Context& context, Keyring& keys, io::InputFile& file,
                         io::Sink& plaintext, const format::Binding& binding = {});
  bool has_contents(const Secret& other) const { return same_bytes(digest, other).reveal(); }
  // Its own form for what takes its place, with what a rule has to say of that.
  EncryptOptions form_under(const Rule* rule, const Sender& sender) const;
};

// The places for a private directory, without those inside the tree, if there is one.
Strings places_outside(const Tree* tree, const Strings& places);

Secret digest_of_file(const std::string& path);

// Encrypts the plaintext, and gives it the output's name.
void encrypt_working_copy(const Context& context, const Recipients& recipients,
                          const EncryptOptions& form, const std::string& plaintext, Output& output,
                          const std::function<void()>& precommit_check = {});

}  // namespace cpabe::ops
