// A stanza's body: the file key, wrapped under the Fujisaki-Okamoto transform.
//
//   capsule, Z = encapsulate(policy, F(coins, seed, context))
//   body       = capsule, seed xor F(mask, Z, context), AEAD(F(wrap, seed, ...), file key)
//
// A joint stanza has one seed, and a context that lists every clause. Each clause draws coins of
// its own: with a shared s, an authority could choose a Y that cancels another's.
#pragma once

#include "format/stanza/stanza.hpp"

namespace cpabe::format {

// One authority's parameters, with the hashes and tables that they gather. One thread at a time.
class Wrapper {
 public:
  explicit Wrapper(const Parameters& parameters)
      : parameters_(parameters), kem_(parameters.bind()) {}

  const Parameters& parameters() const { return parameters_; }
  abe::Kem& kem() { return *kem_; }

 private:
  Parameters parameters_;
  std::unique_ptr<abe::Kem> kem_;
};

// `wrappers` has that of each clause's authority, in order.
void wrap(Stanza& stanza, std::span<Wrapper* const> wrappers, const Secret& file_key);

// What opens one clause.
struct ClauseKey {
  Wrapper& wrapper;
  const policy::Lsss& lsss;  // of the clause's whole access
  abe::Material& key;
  const abe::Recombination* recombination = nullptr;  // none for a master key
};

// Gives nothing, and no reason, unless every byte of the body is as `wrap` would have made it.
// `keys` has one for each clause. In a joint stanza, `person` is whose the users' keys are; it is
// empty if all are master keys.
std::optional<Secret> unwrap(const Stanza& stanza, std::span<const ClauseKey> keys,
                             const std::string& person = {});

// For salvage: the same with master keys, whatever has become of the rows. They find the seed from
// each clause's first element, and only those are compared with the ones that the seed gives.
std::optional<Secret> unwrap_without_rows(const Stanza& stanza, std::span<const ClauseKey> masters);

// `wrap` and `unwrap` for many unrelated stanzas at once, which is faster. They are all of the
// wrapper's authority, whose scheme is not joint. A forged one has no effect on the others.
struct StanzaToWrap {
  Stanza& stanza;
  const Secret& file_key;
};
void wrap_each(std::span<const StanzaToWrap> stanzas, Wrapper& wrapper);

struct StanzaToUnwrap {
  const Stanza& stanza;
  policy::Lsss lsss;
  abe::Recombination recombination;
};
std::vector<std::optional<Secret>> unwrap_each(std::span<const StanzaToUnwrap> stanzas,
                                               Wrapper& wrapper, abe::Material& key);

}  // namespace cpabe::format
