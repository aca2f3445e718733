// Opening a stanza's body. A failure gives nothing, and no reason.
//
// A reader finds Z and the seed, and must then check that the capsule comes from that seed. Where
// the scheme allows, it checks only the first element and Z, and the rows are bound as received by
// the wrapping key. Otherwise it makes the whole capsule again. docs/security.md has the argument.
#pragma once

#include "format/stanza/wrapping.hpp"

namespace cpabe::format {

// What opens one clause.
struct ClauseKey {
  Wrapper& wrapper;
  const policy::Lsss& lsss;  // of the clause's whole access
  abe::Material& key;
  const abe::Recombination* recombination = nullptr;  // none for a master key
};

struct Unwrapped {
  Secret file_key;
  // Set if the rows were not made again. The writer may then have put junk in some of them.
  std::optional<Secret> seed = {};
};

// `keys` has one for each clause. In a joint stanza, `person` is whose the users' keys are; it is
// empty if all are master keys.
std::optional<Unwrapped> unwrap(const Stanza& stanza, std::span<const ClauseKey> keys,
                                const std::string& person = {});

// Whether every row is the one that this seed, from `unwrap`, gives.
bool has_honest_rows(const Stanza& stanza, Wrapper& wrapper, const Secret& seed);

// For salvage: opens with master keys, whatever has become of the rows since they were written.
// They find the seed from each clause's first element, and make the rows again from it.
std::optional<Unwrapped> unwrap_despite_damage(const Stanza& stanza,
                                               std::span<const ClauseKey> masters);

// `unwrap` for many unrelated stanzas and one key, which is faster. They are all of the
// wrapper's authority, whose scheme is not joint. A forged one has no effect on the others.
struct StanzaToUnwrap {
  const Stanza& stanza;
  policy::Lsss lsss;
  std::optional<abe::Recombination> recombination;  // none for a master key
};
enum class Rows { checked_if_needed, all_checked };
std::vector<std::optional<Unwrapped>> unwrap_each(std::span<const StanzaToUnwrap> stanzas,
                                                  Wrapper& wrapper, abe::Material& key,
                                                  Rows rows = Rows::checked_if_needed);

}  // namespace cpabe::format
