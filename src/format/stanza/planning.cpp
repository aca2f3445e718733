#include "format/stanza/planning.hpp"

#include "format/stanza/identities.hpp"

namespace cpabe::format {

Clause plan_clause(const PublicKey& key, policy::Node policy, const Clock& clock) {
  return Clause::of(key.parameters, key.state.revision,
                    key.state.access_for(std::move(policy), clock));
}

std::vector<Stanza> plan_stanzas(const PublicKey& key, policy::Node policy, const Clock& clock,
                                 Container container) {
  std::vector<Stanza> stanzas;
  for (policy::Node& tree : split_policy(*key.parameters.scheme, std::move(policy))) {
    std::vector<Clause> clauses;
    clauses.push_back(plan_clause(key, std::move(tree), clock));
    stanzas.push_back(Stanza::blank(key.parameters, std::move(clauses), container));
  }
  return stanzas;
}

}  // namespace cpabe::format
