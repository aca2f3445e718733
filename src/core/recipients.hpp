// The authorities and policies that files are encrypted to. Nothing else makes a stanza, so every
// public key that one is made from has been verified, pinned and found fresh.
#pragma once

#include <deque>

#include "base/pool.hpp"
#include "core/memory.hpp"
#include "core/policy_text.hpp"
#include "format/container/header.hpp"
#include "format/keys/public_key.hpp"
#include "format/stanza/wrapping.hpp"

namespace cpabe::ops {

// An authority's checked parameters, with the tables that they have gathered.
using Wrappers = std::shared_ptr<Pool<format::Wrapper>>;

class Recipient {
 public:
  const format::PublicKey& key() const { return key_; }
  const Digest& id() const { return id_; }
  const std::string& name() const { return name_; }  // ready to print
  // None where each file is to keep its own, and where the policy names its authorities by label.
  const std::optional<policy::Node>& policy() const { return policy_; }

 private:
  friend class Recipients;
  Recipient(format::PublicKey key, std::string name, Wrappers wrappers);

  format::PublicKey key_;
  // Once tightened, its state may list a restored serial under a revision after the restoration.
  format::PublishedState as_given_;
  Digest id_;
  std::string name_;  // how messages call it
  std::optional<policy::Node> policy_;
  // Copies share these, so that all the policies of an authority use the same tables.
  Wrappers wrappers_;
};

// Once all are added, any thread may call it.
class Recipients {
 public:
  // Refuses a key that is stale or unsound, and an undeclared attribute. The key is remembered, and
  // is made as strict as every other that is known of its authority. `name` is how messages call
  // it. `wrappers` may be kept from earlier uses of the same authority.
  void add(const Context& context, format::PublicKey key, const std::string& name,
           std::optional<policy::Node> tree, Wrappers wrappers = {});
  // The same for an age recipient's copy of a public key. That has no declarations, and its policy
  // was checked against them when it was made.
  void add_copy(const Context& context, format::PublicKey key, const std::string& name,
                policy::Node tree);

  // For recipients that are only compared with others, and never encrypted to.
  void add_as_it_is(format::PublicKey key, const std::string& name,
                    std::optional<policy::Node> tree, Wrappers wrappers = {});

  // The same public keys, with one policy for all or one for each. Throws if each of several joint
  // authorities would open the file alone, and no policy says so with `or`.
  Recipients with_policies(const Context& context, std::span<const PolicyText> policies) const;
  // The same, but a key must satisfy the policies that they have already as well as this one.
  Recipients narrowed_by(const Context& context, const PolicyText& policy) const;
  // Throws for an authority that has no label, if only policies with labels are given.
  void refuse_unnamed() const;
  // Throws for an authority on an insecure curve, unless the file that is replaced has it too.
  void require_secure(std::span<const format::Stanza> replaced = {}) const;
  // Throws if one of the stanzas needs some of these authorities together with another.
  void require_partners(std::span<const format::Stanza> stanzas) const;
  // With the policies of those of a file's stanzas whose authorities are all among these.
  Recipients with_policies_of(std::span<const format::Stanza> stanzas) const;

  // Takes on the revocations and the expiry of other public keys of these authorities, or of a file
  // that a key has verified.
  void tighten_by(const Context& context, const Recipients& others);
  void tighten_by(std::span<const format::Stanza> stanzas);

  const std::deque<Recipient>& all() const { return all_; }
  const Recipient* find(const Digest& authority) const;  // the first, or null
  // Of the joint authorities among them.
  const policy::AuthorityLabels& labels() const { return labels_; }
  // What the policies that name authorities by label come to.
  const std::vector<policy::Alternative>& alternatives() const { return alternatives_; }
  // Whether there are policies. Otherwise each file is to keep its own.
  bool has_policies() const;
  // What a key of all()[index] needs to open a file by itself, if it can.
  std::optional<policy::Node> policy_alone(std::size_t index) const;

  // The stanzas of a file made now under each recipient's policy, with bodies of zeros.
  std::vector<format::Stanza> plan(const Context& context,
                                   format::Container container = format::Container::cpabe) const;
  format::Stanza plan(const Context& context, const policy::Alternative& alternative,
                      format::Container container = format::Container::cpabe) const;
  // Gives each of them its body.
  void fill(std::span<format::Stanza> stanzas, const Secret& file_key) const;
  // The same for many files at once, which is faster.
  struct Unfilled {
    const Recipients& recipients;
    std::span<format::Stanza> stanzas;
    const Secret& file_key;
    bool& is_filled;  // is set once all of them have their bodies
  };
  static void fill_each(std::span<const Unfilled> files);

 private:
  void add_fresh(const Context& context, KnownAuthority known, format::PublicKey key,
                 const std::string& name, std::optional<policy::Node> tree, Wrappers wrappers = {});
  const Recipient& with_label(const std::string& label) const;
  void take_policies(const Context& context, std::span<const PolicyText> policies);
  void refuse_if_each_suffices(const std::string& origin) const;
  std::vector<policy::Node> ways_by_label() const;
  void add_alternative(policy::Alternative alternative);

  std::deque<Recipient> all_;
  policy::AuthorityLabels labels_;
  std::vector<policy::Alternative> alternatives_;
  bool a_policy_names_several_ = false;  // of the authorities, by their labels
};

}  // namespace cpabe::ops
