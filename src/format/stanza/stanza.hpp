// One way into a file: a clause for each authority whose key it takes, and a body that wraps the
// file key. Only the scheme joint has more than one clause.
#pragma once

#include "format/keys/secret_key.hpp"
#include "policy/alternatives.hpp"

namespace cpabe::format {

// What holds the stanza. An age file's key is shorter, and fills the start of a Secret.
enum class Container { cpabe, age };

constexpr std::size_t file_key_size(Container container) {
  return container == Container::age ? 16 : sizeof(Secret);
}

// What a stanza demands of one authority's key.
struct Clause {
  static Clause of(const Parameters& parameters, std::uint64_t revision, policy::Access access) {
    return {parameters.id(), parameters.label, revision, std::move(access)};
  }

  Digest authority{};
  std::string label;  // empty unless the scheme is joint
  std::uint64_t revision = 0;
  policy::Access access;
};

struct Stanza {
  // With a body of the right size, but all zeros. `parameters` are those of any of the clauses.
  static Stanza blank(const Parameters& parameters, std::vector<Clause> clauses,
                      Container container = Container::cpabe);

  std::string scheme, curve;
  // In order of authority. There are none for a scheme or a curve that this version does not know.
  std::vector<Clause> clauses;
  Bytes body = {};
  Container container = Container::cpabe;
  Digest unknown_authority = {};  // of a stanza without clauses

  bool is_known() const { return !clauses.empty(); }
  bool is_joint() const { return is_known() && !clauses[0].label.empty(); }
  // The lowest version of the format that can say it.
  std::size_t version() const;

  std::vector<Digest> authorities() const;
  const Clause* clause_of(const Digest& authority) const;  // or null
  // The same, if the stanza has no other clause.
  const Clause* only_clause_of(const Digest& authority) const {
    return clauses.size() == 1 ? clause_of(authority) : nullptr;
  }

  // These three are for a known stanza.
  policy::Alternative alternative() const;
  policy::Node policy() const { return to_tree(alternative()); }  // with labels, if it is joint
  abe::Shape capsule_shape() const;
};

// Its policy, authorities, revocations and dates, on one line that is ready to print.
std::string access_in_words(const Stanza& stanza);

// What follows the capsule in a body: the masked seed, and the wrapped file key.
std::size_t trailer_size(Container container);
std::size_t body_size(const Stanza& stanza);

}  // namespace cpabe::format
