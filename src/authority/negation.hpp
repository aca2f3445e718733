// Negative parts, and the rule that keeps them true of a person: among someone's standing keys,
// none has the part for lacking what another holds.
//
// A key stands unless it is revoked or has expired for good.
#pragma once

#include "authority/authority.hpp"
#include "authority/keys_by_person.hpp"

namespace cpabe::authority {

class Negations {
 public:
  using KeyTest = std::function<bool(const LedgerKey&)>;

  // It reads the authority as that is at each call.
  explicit Negations(const Authority& authority);

  // As it would be once those serials are restored and resumed.
  bool stands(const LedgerKey& key, const policy::RangeSet& restored = {},
              const policy::RangeSet& resumed = {}) const;

  // The negative parts, in order, of a key that is made now. Keys that are being revoked with it do
  // not count.
  std::vector<policy::Attribute> parts_for(const format::Holder& holder,
                                           const KeyTest& is_leaving = {}) const;

  struct Contradiction {
    const LedgerKey* key;  // has the negative part
    policy::Attribute attribute;
  };
  // The person's standing keys that this one would contradict.
  std::vector<Contradiction> contradictions_of(const format::Holder& holder) const;
  static Error refusal(const Contradiction& contradiction);

  // Gives one new key its negative parts. Throws if it contradicts a key that is not being revoked,
  // and warns of parts that the person's other keys cost it.
  void complete(const Context& context, format::Holder& holder,
                const policy::RangeSet& being_revoked) const;

  // Throws if restoring or resuming these would leave someone with keys that contradict each other.
  void check_undo(const policy::RangeSet& restored, const policy::RangeSet& resumed) const;

 private:
  std::vector<const LedgerKey*> keys_of(const format::Holder& holder) const;

  const Authority& authority_;
  std::optional<KeysByPerson> by_person_;  // only if negation is in use
};

}  // namespace cpabe::authority
