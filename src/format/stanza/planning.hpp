// From a public key and a policy to the access that a new file gets.
#pragma once

#include "format/keys/public_key.hpp"
#include "format/stanza/stanza.hpp"

namespace cpabe::format {

// What a file made now demands of this authority's keys.
Clause plan_clause(const PublicKey& key, policy::Node policy, const Clock& clock);

// The stanzas of a file made now, with bodies of zeros.
std::vector<Stanza> plan_stanzas(const PublicKey& key, policy::Node policy, const Clock& clock,
                                 Container container = Container::cpabe);

}  // namespace cpabe::format
