// The plaintext of an encrypted file, lying in a private directory for another program to work on.
#pragma once

#include "platform/private_directory.hpp"
#include "files/encrypt.hpp"
#include "core/keys/keyring.hpp"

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
  std::vector<format::Stanza> access = {};  // without their bodies
  EncryptOptions form = {};
  Secret digest = DigestSink().digest();  // of the plaintext
  bool is_signed = false;

  static OpenedFile read(const Context& context, Keyring& keys, io::InputFile& file,
                         io::Sink& plaintext);
  bool has_contents(const Secret& other) const { return same_bytes(digest, other).reveal(); }
  // Throws if it is signed, and nobody is to sign what takes its place.
  void require_sender(const Sender& sender) const;
};

// The places for a private directory, without those inside the tree, if there is one.
Strings places_outside(const Tree* tree, const Strings& places);

Secret digest_of_file(const std::string& path);

// Encrypts the plaintext over whatever has the output's name, whose permissions it keeps.
void encrypt_working_copy(const Context& context, const Recipients& recipients,
                          const EncryptOptions& form, const std::string& plaintext,
                          Destination output, const std::function<void()>& last_look = {});

}  // namespace cpabe::ops
