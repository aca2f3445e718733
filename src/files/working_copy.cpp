#include "files/working_copy.hpp"

#include "core/decryption.hpp"
#include "format/payload/frames.hpp"

namespace cpabe::ops {

OpenedFile OpenedFile::read(const Context& context, Keyring& keys, io::InputFile& file,
                            io::Sink& plaintext, const format::Binding& binding) {
  Decryption decryption(context, keys, file, {.binding = binding});
  DigestSink digest;
  io::TeeSink both(plaintext, digest);
  decryption.write(both);
  OpenedFile opened{Protection::of(decryption.header()), {}, digest.digest()};
  opened.form.binding = binding;
  opened.form.armor = decryption.is_armored();
  opened.form.pad = decryption.header().payload.padded;
  if (decryption.header().payload.compressed) {
    opened.form.compression_level = format::default_compression_level;
  }
  return opened;
}

EncryptOptions OpenedFile::form_under(const Rule* rule, const Sender& sender) const {
  EncryptOptions next = form;
  next.sender = sender;
  if (rule == nullptr) return next;
  next.pad = next.pad || rule->pad;
  // A file does not say at which level it was compressed.
  if (next.compression_level && rule->compression_level)
    next.compression_level = rule->compression_level;
  return next;
}

Strings places_outside(const Tree* tree, const Strings& places) {
  Strings outside;
  for (const std::string& place : places) {
    if (!os::status_of(place)) continue;
    const std::string real = os::resolved(place);
    if (tree == nullptr || os::is_root(tree->real_root()) ||
        !os::path_below(tree->real_root(), real)) {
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
                          const EncryptOptions& form, const std::string& plaintext, Output& output,
                          const std::function<void()>& precommit_check) {
  Encryption encryption(context, recipients, form);
  io::InputFile in(plaintext, true);
  write_encrypted(context, encryption, in, in, output.open_encrypted(context, form.armor), false);
  output.commit(precommit_check);
}

}  // namespace cpabe::ops
