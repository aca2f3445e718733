#include "files/keys/passphrase.hpp"

#include "files/peek.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/share.hpp"

namespace cpabe::ops {

PassphraseChange change_passphrase(const std::string& path, const AskPassphrase& ask,
                                   const ChoosePassphrase& new_passphrase) {
  const std::string name = io::InputFile::shown(path);
  if (io::OutputFile::is_direct(path)) {
    throw Error(Reason::invalid, "is not a regular file, so it cannot be replaced",
                "name the key's file")
        .about(name);
  }
  io::InputFile original(path);
  const auto change = [&](auto key, const auto& write) -> PassphraseChange {
    const bool had_one = unlock_by(ask, key, name).has_value();
    if (const auto passphrase = new_passphrase()) key.protect(*passphrase);
    if (had_one || key.protection) io::replace_contents(original, write(key));
    return {had_one, key.protection.has_value()};
  };
  const auto reading = [&](const auto& read) { return concerning(name, read); };
  switch (identify_file(path)) {
    case format::FileKind::request_key:
      return change(reading([&] { return format::read_request_key(original); }),
                    format::write_request_key);
    case format::FileKind::share:
      return change(reading([&] { return format::read_share(original); }), format::write_share);
    case format::FileKind::signing_key:
      return change(reading([&] { return format::read_signing_key(original); }),
                    format::write_signing_key);
    default:
      return change(reading([&] { return format::read_secret_key(original); }),
                    format::write_secret_key);
  }
}

}  // namespace cpabe::ops
