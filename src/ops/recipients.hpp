// The authorities and policies that files are encrypted to. Nothing else makes a stanza, so every
// public key that one is made from has been verified, pinned and found fresh.
#pragma once

#include <deque>

#include "base/pool.hpp"
#include "format/container/header.hpp"
#include "format/keys/public_key.hpp"
#include "ops/guard.hpp"
#include "ops/policy_text.hpp"

namespace cpabe::ops {

class Recipient {
 public:
  const format::PublicKey& key() const { return key_; }
  const Digest& id() const { return id_; }
  // None where each file is to keep its own.
  const std::optional<policy::Node>& policy() const { return policy_; }

 private:
  friend class Recipients;
  explicit Recipient(format::PublicKey key);

  format::PublicKey key_;
  Digest id_;
  std::optional<policy::Node> policy_;
  // Copies share these, so that all the policies of an authority use the same tables.
  std::shared_ptr<Pool<format::Wrapper>> wrappers_ = std::make_shared<Pool<format::Wrapper>>();
};

struct RecipientRequest {
  Strings public_keys;               // their paths
  std::vector<PolicyText> policies;  // none, one for all, or one for each
  Strings fingerprints = {};         // if there are any, each key must have one of them
};

// Once all are added, any thread may call it.
class Recipients {
 public:
  static Recipients load(const Context& context, Guard& guard, const RecipientRequest& request);

  // Refuses a key that is stale or unsound, and an undeclared attribute. Of two public keys of one
  // authority, both take on the stricter revocations and expiry. `name` is how messages call it.
  void add(const Context& context, format::PublicKey key, const std::string& name,
           std::optional<policy::Node> tree);

  // The same public keys, with one policy for all or one for each.
  Recipients with_policies(const Context& context, std::span<const PolicyText> policies) const;
  // One for each of a file's stanzas whose authority is among these, with that stanza's policy.
  Recipients with_policies_of(std::span<const format::Stanza> stanzas) const;

  // Takes on the revocations and the expiry of other public keys, which must be of these
  // authorities, or of a file that a key has verified.
  void tighten_by(const Context& context, const Recipients& others);
  void tighten_by(std::span<const format::Stanza> stanzas);

  const std::deque<Recipient>& all() const { return all_; }

  // The stanzas of a file made now under each recipient's policy, with bodies of zeros.
  std::vector<format::Stanza> plan(const Context& context,
                                   format::Container container = format::Container::cpabe) const;
  // Gives each of them its body.
  void fill(std::span<format::Stanza> stanzas, const Secret& file_key) const;

 private:
  std::deque<Recipient> all_;
};

}  // namespace cpabe::ops
