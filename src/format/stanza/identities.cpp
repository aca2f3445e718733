#include "format/stanza/identities.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cpabe::format {
namespace {

Error lacking(const abe::Scheme& scheme, const std::string& feature) {
  return {Reason::invalid, "the scheme " + std::string(scheme.name()) + " has no " + feature,
          "it only encrypts to an 'or' of names and values; for more, create an authority with the "
          "default scheme"};
}

void collect(const abe::Scheme& scheme, const policy::Node& tree, std::set<std::string>& seen,
             std::vector<policy::Node>& identities) {
  if (tree.gate == policy::Gate::none) {
    const std::string written = to_string(tree);
    if (tree.leaf.negated) throw lacking(scheme, "negation, such as " + in_quotes(written));
    if (!is_identity(tree)) throw lacking(scheme, "comparisons, such as " + in_quotes(written));
    if (seen.insert(written).second) identities.push_back(tree);
  } else if (tree.threshold > 1) {
    throw lacking(scheme, tree.gate == policy::Gate::all ? "'and'" : "thresholds");
  }
  for (const policy::Node& child : tree.children) collect(scheme, child, seen, identities);
}

}  // namespace

void require_attribute_based(const abe::Scheme& scheme, const std::string& feature) {
  if (scheme.is_identity_based()) throw lacking(scheme, feature);
}

bool is_identity(const policy::Node& tree) {
  return tree.gate == policy::Gate::none && !tree.leaf.negated &&
         tree.leaf.range.low == tree.leaf.range.high;
}

std::vector<policy::Node> split_policy(const abe::Scheme& scheme, policy::Node tree) {
  if (!scheme.is_identity_based()) return {std::move(tree)};
  std::set<std::string> seen;
  std::vector<policy::Node> identities;
  collect(scheme, tree, seen, identities);
  return identities;
}

std::vector<Stanza> join_identities(std::span<const Stanza> stanzas) {
  std::vector<Stanza> whole;
  for (const Stanza& stanza : stanzas) {
    const bool is_joinable =
        stanza.is_known() && abe::find_scheme(stanza.scheme)->is_identity_based();
    const auto first = std::find_if(whole.begin(), whole.end(), [&](const Stanza& other) {
      return is_joinable && other.scheme == stanza.scheme &&
             other.clause_of(stanza.clauses[0].authority) != nullptr;
    });
    if (first == whole.end()) {
      whole.push_back({stanza.scheme,
                       stanza.curve,
                       stanza.clauses,
                       {},
                       stanza.container,
                       stanza.unknown_authority});
      continue;
    }
    policy::Node& tree = first->clauses[0].access.policy;
    const policy::Node& identity = stanza.clauses[0].access.policy;
    if (is_identity(tree)) {
      tree = policy::Node::any_of({tree, identity});
    } else {
      tree.children.push_back(identity);
    }
  }
  return whole;
}

bool is_stored_as(const abe::Scheme& scheme, const policy::Node& given,
                  const policy::Node& stored) {
  try {
    return policy::Node::any_of(split_policy(scheme, given)) == stored;
  } catch (const Error&) {
    return false;  // no file of this scheme has such a policy
  }
}

}  // namespace cpabe::format
