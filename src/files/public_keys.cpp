#include "files/public_keys.hpp"

#include "core/fingerprint.hpp"
#include "files/loading.hpp"
#include "files/pins.hpp"
#include "files/watching.hpp"

namespace cpabe::ops {
namespace {

format::PublicKey load_and_check(const Context& context, Guard& guard, const std::string& path,
                                 const RecipientRequest& request) {
  guard.add_key(path);
  format::PublicKey key = load_public_key(path);
  const std::string name = io::InputFile::shown(path);
  concerning(name, [&] { require_fingerprint(key.parameters, request.fingerprints); });
  if (request.pins) check_pin_of_file(context, path, key, request.fingerprints);
  return key;
}

}  // namespace

void check_pin_of_file(const Context& context, const std::string& path,
                       const format::PublicKey& key, const Strings& fingerprints) {
  if (context.memory == nullptr || !os::is_regular_file(path)) return;
  // A last link stays in the path, since to redirect it is to swap the key.
  const std::string place = os::join(os::resolved(os::directory_of(path)), os::name_of(path));
  const format::PublicKey* const found = &key;
  check_pin(
      context,
      {PinnedPlace::Kind::public_key, place, io::InputFile::shown(path), {path}, fingerprints},
      {&found, 1});
}

Recipients load_recipients(const Context& context, Guard& guard, const RecipientRequest& request) {
  Recipients recipients;
  for (const std::string& path : request.public_keys) {
    recipients.add(context, load_and_check(context, guard, path, request),
                   io::InputFile::shown(path), std::nullopt);
  }
  if (request.policies.empty()) return recipients;
  recipients = recipients.with_policies(context, request.policies);
  recipients.refuse_unnamed();
  return recipients;
}

WatchedPublicKey::Reread watch_file(const std::string& path) {
  if (!os::is_regular_file(path)) return {};
  return [whole = lasting_path(path),
          seen = os::status_of(path)](const WatchedPublicKey::Take& take) mutable {
    const auto status = os::status_of(whole);
    if (is_unchanged(seen, status)) return;
    take(load_public_key(whole));
    seen = status;
  };
}

WatchedPublicKeys watch_public_keys(const Context& context, Guard& guard,
                                    const RecipientRequest& request) {
  WatchedPublicKeys keys;
  for (const std::string& path : request.public_keys) {
    WatchedPublicKey::Origin origin{io::InputFile::shown(path), watch_file(path)};
    keys.push_back(std::make_shared<WatchedPublicKey>(
        std::move(origin), load_and_check(context, guard, path, request), Strings()));
  }
  return keys;
}

}  // namespace cpabe::ops
