#include "core/policy_check.hpp"

#include "core/decryption.hpp"
#include "core/encryption.hpp"
#include "core/keys/denial.hpp"
#include "core/records/live_recipients.hpp"
#include "core/records/result.hpp"

namespace cpabe::ops {
namespace {

// With no public key, nobody is revoked and the first key's authority decides about letter case.
policy::Node check_by_attributes(const Context& context, const PolicyText& text,
                                 std::span<const format::SecretKey* const> keys) {
  const policy::Access access{
      text.parse(context, keys.empty() ? policy::Case::folded : keys[0]->parameters.letter_case)};
  std::optional<std::string> refusal;
  for (const format::SecretKey* const key : keys) {
    refusal = key->holder ? reason_to_deny(access, key->holder->credentials) : std::nullopt;
    if (!refusal) break;
  }
  if (refusal) throw Error(Reason::key_falls_short, "access denied: " + *refusal);
  return access.policy;
}

}  // namespace

policy::Node check_policy(const Context& context, const PolicyText& text,
                          const WatchedPublicKeys& public_keys,
                          std::span<const format::SecretKey* const> secret_keys) {
  if (public_keys.empty()) return check_by_attributes(context, text, secret_keys);
  const auto recipients = LiveRecipients(context, public_keys, {text}).now(context, std::nullopt);
  Encryption encryption(context, *recipients, {});
  encryption.header().checked_size();
  if (!secret_keys.empty()) {
    // Trying it leaves no room for this answer to differ from the real one.
    SecretBytes file;
    RecordSink sink(file);
    io::BytesSource nothing({});
    encryption.write(nothing, sink);
    Keyring keyring(nullptr);
    for (const format::SecretKey* const key : secret_keys) keyring.add(*key, "a key");
    io::BytesSource source(file);
    const Decryption opened(context, keyring, source);
  }
  if (recipients->alternatives().empty()) return recipients->all()[0].policy().value();
  std::vector<policy::Node> ways;
  for (const policy::Alternative& one : recipients->alternatives()) ways.push_back(to_tree(one));
  return policy::Node::any_of(std::move(ways));
}

}  // namespace cpabe::ops
