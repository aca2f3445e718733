#include "api/keys.hpp"

#include "core/fingerprint.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::api {

using format::FileKind;

cpabe_key read_any_key(io::Source& file, const Origin& origin, const GivenOptions& given) {
  io::Lookahead source(file);
  const format::Document document = format::read_document(source);
  const std::string_view text = text_of(document.text);
  const ops::Strings fingerprints = given.texts("fingerprint");
  cpabe_key key{document.kind, origin.name, document.text};
  if (key.kind == FileKind::public_key) {
    format::PublicKey read = format::read_public_key(text);
    key.fingerprint = read.parameters.fingerprint();
    key.public_key = std::make_shared<ops::WatchedPublicKey>(origin, std::move(read), fingerprints);
  } else if (key.kind == FileKind::user_key || key.kind == FileKind::master_key ||
             key.kind == FileKind::damaged) {  // the reader says what is wrong with it
    format::SecretKey& secret = key.secret_key.emplace(format::read_secret_key(text));
    key.kind = secret.holder ? FileKind::user_key : FileKind::master_key;
    key.fingerprint = secret.parameters.fingerprint();
    ops::require_fingerprint(secret.parameters, fingerprints);
    ops::unlock_by(given.ask_passphrase(), secret, key.name);
  } else if (key.kind == FileKind::signing_key) {
    io::BytesSource bytes(document.text);
    key.signing_key = ops::read_sender(bytes, key.name, given.ask_passphrase());
    key.fingerprint = key.signing_key->parameters.fingerprint();
    ops::require_fingerprint(key.signing_key->parameters, fingerprints);
  } else {
    throw wrong_kind(key.kind, "a cpabe key", "");
  }
  return key;
}

cpabe_status make_key(const cpabe_options* options, cpabe_key** key, cpabe_error** error,
                      const std::function<cpabe_key(const GivenOptions&)>& read) {
  clear_output(key);
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"passphrase", "fingerprint"});
    call.begin(given.common());
    cpabe_key*& result = required(key, "key");
    result = std::make_unique<cpabe_key>(read(given)).release();
  });
}

GivenKeys::GivenKeys(const cpabe_key* const* keys, std::size_t count,
                     std::initializer_list<FileKind> kinds, const std::string& wanted) {
  for (std::size_t i = 0; i < count; ++i) {
    const cpabe_key& key = required((&required(keys, "keys"))[i], "key");
    if (std::ranges::count(kinds, key.kind) == 0) {
      throw wrong_kind(key.kind, wanted, "").about(key.name);
    }
    if (key.public_key) public_keys.push_back(key.public_key);
    if (key.public_key) last_public_key_ = &key;
    if (key.secret_key) secret_keys.push_back(&key);
    if (key.signing_key) signing_keys.push_back(key.signing_key);
  }
}

GivenKeys GivenKeys::public_and_secret(const cpabe_key* const* keys, std::size_t count) {
  using enum FileKind;
  return {keys, count, {public_key, user_key, master_key}, "a public key or a key that decrypts"};
}

void GivenKeys::require_secret_key() const {
  if (secret_keys.empty() && !public_keys.empty()) {
    throw wrong_kind(FileKind::public_key, "a key that decrypts", "").about(public_keys[0]->name());
  }
  if (secret_keys.empty()) throw invalid_argument("no secret key is given");
}

std::unique_ptr<ops::LiveSigners> GivenKeys::demanded_signers(const Context& context,
                                                              const GivenOptions& given) const {
  ops::SignerDemand demand{{}, given.text("signer"), given.flag("allow-revoked-signer")};
  if (auto text = given.text("signed-by")) demand.policy = ops::PolicyText{std::move(*text)};
  if (demand.policy || demand.name) {
    if (public_keys.empty()) {
      throw invalid_argument("demanding a signer needs the public key of an authority to trust");
    }
    return std::make_unique<ops::LiveSigners>(context, public_keys, std::move(demand));
  }
  if (public_keys.empty() && !demand.allow_revoked) return nullptr;
  throw Error(Reason::invalid, "a public key checks nothing unless a signer is demanded",
              "say whose signature you expect, by a policy or a name");
}

ops::Keyring GivenKeys::keyring() const {
  require_secret_key();
  ops::Keyring keyring(already_unlocked);
  for (const cpabe_key* const key : secret_keys) keyring.add(key->secret_key.value(), key->name);
  return keyring;
}

std::shared_ptr<ops::LiveKeys> GivenKeys::shared_keyring() const {
  if (secret_keys.size() != 1) return std::make_shared<ops::LiveKeys>(keyring());
  KeptWithKey& kept = *secret_keys[0]->kept;
  const std::lock_guard lock(kept.mutex);
  if (!kept.keyring) kept.keyring = std::make_shared<ops::LiveKeys>(keyring());
  return kept.keyring;
}

std::shared_ptr<ops::LiveRecipients> GivenKeys::shared_recipients(const Context& context) const {
  const auto made = [&] {
    return std::make_shared<ops::LiveRecipients>(context, public_keys,
                                                 std::vector<ops::PolicyText>());
  };
  if (public_keys.size() != 1) return made();
  KeptWithKey& kept = *last_public_key_->kept;
  const std::lock_guard lock(kept.mutex);
  if (!kept.recipients) kept.recipients = made();
  return kept.recipients;
}

void already_unlocked(format::SecretKey& key, const std::string& /*name*/) {
  if (key.protection) throw std::logic_error("a locked key");
}

}  // namespace cpabe::api

using namespace cpabe;
using namespace cpabe::api;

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

const char* cpabe_key_fingerprint(const cpabe_key* key) {
  return key != nullptr ? key->fingerprint.c_str() : "";
}

void cpabe_key_free(cpabe_key* key) { delete key; }
