// What writers and readers of a stanza's body share: the parts of the Fujisaki-Okamoto transform.
//
//   capsule, Z = encapsulate(policy, F(coins, seed, context))
//   body       = capsule, seed xor F(mask, Z, context), AEAD(F(wrap, seed, ...), file key)
//
// A joint stanza has one seed, and a context that lists every clause. Each clause draws coins of
// its own: with a shared s, an authority could choose a Y that cancels another's.
#pragma once

#include "format/stanza/wrapping.hpp"

namespace cpabe::format::transform {

template <class View>
struct Body {
  Body(View all, Container container)
      : capsule(all.first(all.size() - trailer_size(container))),
        masked(all.subspan(capsule.size(), sizeof(Secret))),
        wrapped(all.subspan(capsule.size() + sizeof(Secret))) {}

  View capsule, masked, wrapped;
};

Digest context_of(const Stanza& stanza);

// `clause` is its place in a joint stanza.
abe::Coins coins_from(const Engine& engine, const Secret& seed, const Digest& context,
                      std::optional<std::size_t> clause = {});

// Masks a seed, or unmasks one.
Secret masked(ByteView value, ByteView encoded_z, const Digest& context);

Secret wrapping_key(const Secret& seed, const Digest& context, ByteView capsule, ByteView masked);
void wrap_file_key(const Secret& key, const Secret& file_key, MutableBytes wrapped);
// In constant time, the verdict too.
Secret unwrap_file_key(const Secret& key, ByteView wrapped, Choice& valid);

// The capsule and the Z that a seed gives, made clause by clause.
class HonestCapsule {
 public:
  HonestCapsule(const Engine& engine, const Secret& seed, const Digest& context)
      : engine_(engine), seed_(seed), context_(context) {}

  void add(abe::Kem& kem, const policy::Lsss& lsss);
  const Elements& z() const { return z_; }
  SecretBytes finish();

 private:
  const Engine& engine_;
  const Secret& seed_;
  const Digest& context_;
  std::size_t clauses_ = 0;
  SecretBytes bytes_;
  Elements z_, e_;
};

// The same for many stanzas of one clause each.
class HonestCapsules {
 public:
  explicit HonestCapsules(Wrapper& wrapper);

  // `lsss` must outlive this.
  void add(const policy::Lsss& lsss, const Secret& seed, const Digest& context);
  std::vector<SecretBytes> finish();
  const Elements& z() const { return z_; }  // after `finish`

 private:
  Wrapper& wrapper_;
  std::vector<abe::CapsuleOrder> orders_;
  Elements z_;
};

// Adds the term to a sum that may still be an empty list.
void accumulate(const Group& group, Elements& sum, Elements term);

}  // namespace cpabe::format::transform
