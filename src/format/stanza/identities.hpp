// How an identity-based scheme fits the format: a file has a stanza for each name of an OR, and
// what needs more than that is refused.
#pragma once

#include "format/keys/public_key.hpp"
#include "format/stanza/stanza.hpp"

namespace cpabe::format {

// `feature` completes "the scheme has no ...". Throws if the scheme is identity-based.
void require_attribute_based(const abe::Scheme& scheme, const std::string& feature);

// Whether it is a name, or a name with one value.
bool is_identity(const policy::Node& tree);

// The policies of the stanzas that it takes: the tree itself, or each of its identities.
std::vector<policy::Node> split_policy(const abe::Scheme& scheme, policy::Node tree);

// Without their bodies, and with the identities of each authority joined again.
std::vector<Stanza> join_identities(std::span<const Stanza> stanzas);

// Whether a file encrypted to `given` has the policy `stored`, once its identities are joined.
bool is_stored_as(const abe::Scheme& scheme, const policy::Node& given, const policy::Node& stored);

}  // namespace cpabe::format
