#include "api/keys.hpp"

#include "core/fingerprint.hpp"
#include "files/io/input_file.hpp"
#include "files/public_keys.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::api {
namespace {

using format::FileKind;
using Origin = ops::WatchedPublicKey::Origin;

cpabe_key read_any_key(io::Source& file, const Origin& origin, const GivenOptions& given) {
  io::Lookahead source(file);
  const format::Document document = format::read_document(source);
  const std::string_view text = text_of(document.text);
  const ops::Strings fingerprints = given.texts("fingerprint");
  cpabe_key key{document.kind, origin.name, document.text};
  if (key.kind == FileKind::public_key) {
    key.public_key = std::make_shared<ops::WatchedPublicKey>(origin, format::read_public_key(text),
                                                             fingerprints);
  } else if (key.kind == FileKind::user_key || key.kind == FileKind::master_key ||
             key.kind == FileKind::damaged) {  // the reader says what is wrong with it
    format::SecretKey& secret = key.secret_key.emplace(format::read_secret_key(text));
    key.kind = secret.holder ? FileKind::user_key : FileKind::master_key;
    ops::require_fingerprint(secret.parameters, fingerprints);
    ops::unlock_by(given.ask_passphrase(), secret, key.name);
  } else if (key.kind == FileKind::signing_key) {
    io::BytesSource bytes(document.text);
    key.signing_key = ops::read_sender(bytes, key.name, given.ask_passphrase());
    ops::require_fingerprint(key.signing_key->parameters, fingerprints);
  } else {
    throw wrong_kind(key.kind, "a cpabe key", "");
  }
  return key;
}

template <class Read>
cpabe_status make_key(const cpabe_options* options, cpabe_key** key, cpabe_error** error,
                      Read read) {
  clear_output(key);
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"passphrase", "fingerprint"});
    call.begin(given.common());
    cpabe_key*& result = required(key, "key");
    result = std::make_unique<cpabe_key>(read(given)).release();
  });
}

}  // namespace

GivenKeys::GivenKeys(const cpabe_key* const* keys, std::size_t count,
                     std::initializer_list<FileKind> kinds, const std::string& wanted) {
  for (std::size_t i = 0; i < count; ++i) {
    const cpabe_key& key = required((&required(keys, "keys"))[i], "key");
    if (std::ranges::count(kinds, key.kind) == 0) {
      throw wrong_kind(key.kind, wanted, "").about(key.name);
    }
    if (key.public_key) public_keys.push_back(key.public_key);
    if (key.secret_key) secret_keys.push_back(&key);
    if (key.signing_key) signing_keys.push_back(key.signing_key);
  }
}

ops::Keyring GivenKeys::keyring() const {
  if (secret_keys.empty() && !public_keys.empty()) {
    throw wrong_kind(FileKind::public_key, "a key that decrypts", "").about(public_keys[0]->name());
  }
  if (secret_keys.empty()) throw invalid_argument("no secret key is given");
  ops::Keyring keyring(already_unlocked);
  for (const cpabe_key* const key : secret_keys) keyring.add(key->secret_key.value(), key->name);
  return keyring;
}

void already_unlocked(format::SecretKey& key, const std::string& /*name*/) {
  if (key.protection) throw std::logic_error("a locked key");
}

}  // namespace cpabe::api

using namespace cpabe;
using namespace cpabe::api;

cpabe_status cpabe_key_load(const char* path, const cpabe_options* options, cpabe_key** key,
                            cpabe_error** error) {
  return make_key(options, key, error, [&](const GivenOptions& given) {
    const std::string name = path_at(path, "path");
    if (!kind_field(format::identify(bytes_of(name))).empty()) {
      throw invalid_argument(
          "the path is the text of a key or of another file; give that as bytes");
    }
    const Origin origin = Origin{io::InputFile::shown(name), ops::watch_file(name)};
    return concerning(origin.name, [&] {
      io::InputFile file(name);
      return read_any_key(file, origin, given);
    });
  });
}

cpabe_status cpabe_key_parse(const void* data, std::size_t size, const cpabe_options* options,
                             cpabe_key** key, cpabe_error** error) {
  return make_key(options, key, error, [&](const GivenOptions& given) {
    io::BytesSource bytes(bytes_at(data, size));
    const Origin origin{"the key in memory"};
    return concerning(origin.name, [&] { return read_any_key(bytes, origin, given); });
  });
}

cpabe_status cpabe_key_contents(const cpabe_key* key, cpabe_buffer* contents, cpabe_error** error) {
  clear_output(contents);
  return Call::run(error, [&](Call& /*call*/) {
    required(contents, "contents");
    OutputBuffer(ByteView(required(key, "key").contents)).hand_over(contents);
  });
}

void cpabe_key_free(cpabe_key* key) { delete key; }
