// A policy as files store it: gates over typed leaves.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/attribute.hpp"
#include "policy/retired_serials.hpp"
#include "policy/serials_by_revision.hpp"

namespace cpabe::policy {

struct Leaf {
  Kind kind = Kind::flag;
  std::string name;
  std::string text = {};
  Range range = {0, 0};  // of a number or a date
  bool negated = false;  // then it has one value, and is met by the key's negative part for that
  std::string authority = {};  // the label in `hospital::doctor`; no file stores it in a leaf

  static Leaf of(const Attribute& attribute);
  static Leaf negation_of(const Attribute& attribute);

  // With its lowest value.
  Attribute attribute() const { return {name, {kind, text, range.low}}; }

  bool is_range() const { return kind != Kind::flag && kind != Kind::text; }
  bool is_met_by(const Attribute& attribute) const;  // as if it were not negated
  std::size_t rows() const;

  friend auto operator<=>(const Leaf&, const Leaf&) = default;
};

enum class Gate { none, all, any, threshold };

struct Node {
  Gate gate = Gate::none;
  std::size_t threshold = 0;  // how many children must hold
  std::vector<Node> children = {};
  Leaf leaf = {};  // where there is no gate

  static Node of(Leaf leaf) { return {Gate::none, 0, {}, std::move(leaf)}; }
  static Node all_of(std::vector<Node> children);
  static Node any_of(std::vector<Node> children);

  friend bool operator==(const Node&, const Node&) = default;
};

// Adds a child for a gate of `and` or `or`, so that `a or (b or c)` is one gate.
void join(std::vector<Node>& children, Node child, Gate gate);

// No valid tree is taller: each bracket holds at most an `or` over an `and`, under a threshold.
std::size_t max_tree_height();

// The depth of brackets that it takes to write the tree.
std::size_t nesting_of(const Node& tree);

// An idle gate has one child, as in "1 of (a)". It adds no row, so it has a limit of its own.
bool has_too_many_idle_gates(const Node& tree);

template <class Tree, class Visit>
void for_each_leaf(Tree&& node, Visit&& visit) {
  if (node.gate == Gate::none) visit(node.leaf);
  for (auto& child : node.children) for_each_leaf(child, visit);
}

bool has_negation(const Node& tree);

// Either every leaf of a parsed policy names its authority, or none does.
bool has_labels(const Node& tree);
// The label that all its leaves have, which may be empty. Null if they differ.
const std::string* sole_authority_of(const Node& tree);
Node with_authority(Node tree, const std::string& label);

// The canonical form, which parses back to the same tree.
std::string to_string(const Leaf& leaf);
std::string to_string(const Node& tree);

// All that determines a stanza's matrix.
struct Access {
  Node policy;
  RangeSet revoked = {};
  std::optional<Day> date = {};  // a key must not expire before it
  // What the public key says, for comparing this with an older file's access. No file stores it.
  RetiredSerials retired = {};
  SerialsByRevision restored = {};

  bool revokes(const Credentials& key) const { return revoked.contains(key.serial); }
  bool outlasts(const Credentials& key) const { return date && key.expires < *date; }

  // The policy, and what every key must meet besides.
  Node whole() const;

  friend bool operator==(const Access& a, const Access& b) {
    return a.policy == b.policy && a.revoked == b.revoked && a.date == b.date;
  }
};

std::size_t rows_for_revoking(const RangeSet& revoked);

}  // namespace cpabe::policy
