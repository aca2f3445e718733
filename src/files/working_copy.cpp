#include "files/working_copy.hpp"

#include "files/decrypt.hpp"
#include "format/payload/frames.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {

OpenedFile OpenedFile::read(const Context& context, Keyring& keys, io::InputFile& file,
                            io::Sink& plaintext) {
  Decryption decryption(context, keys, file);
  DigestSink digest;
  io::TeeSink both(plaintext, digest);
  decryption.write(both);
  OpenedFile opened{join_identities(decryption.header().stanzas), {}, digest.digest()};
  opened.form.armor = decryption.is_armored();
  opened.form.pad = decryption.header().payload.padded;
  opened.is_signed = decryption.header().payload.is_signed;
  if (decryption.header().payload.compressed) {
    opened.form.compression_level = format::default_compression_level;
  }
  return opened;
}

void OpenedFile::require_sender(const Sender& sender) const {
  if (!is_signed || sender) return;
  throw Error(Reason::signing_needed, "is signed, and a change would lose the signature");
}

Strings places_outside(const Tree* tree, const Strings& places) {
  Strings outside;
  for (const std::string& place : places) {
    if (!os::status_of(place)) continue;
    const std::string real = os::resolved(place);
    if (tree == nullptr || tree->real_root() == "/" || !os::path_below(tree->real_root(), real)) {
      outside.push_back(real);
    }
  }
  return outside;
}

Secret digest_of_file(const std::string& path) {
  io::InputFile file(path, true);
  DigestSink sink;
  io::copy(file, sink);
  return sink.digest();
}

void encrypt_working_copy(const Context& context, const Recipients& recipients,
                          const EncryptOptions& form, const std::string& plaintext,
                          Destination output, const std::function<void()>& last_look) {
  Encryption encryption(context, recipients, form);
  io::InputFile in(plaintext, true);
  io::OutputFile& out = open_encrypted_output(context, output, form.armor);
  write_encrypted(context, encryption, in, in, out);
  out.commit(last_look);
}

}  // namespace cpabe::ops
