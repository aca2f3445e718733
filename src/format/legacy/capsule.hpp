// The end of a file of Bethencourt's toolkit: its policy, and the secret M encrypted to that.
#pragma once

#include "format/legacy/keys.hpp"
#include "policy/lsss.hpp"

namespace cpabe::format::legacy {

class Capsule {
 public:
  explicit Capsule(ByteView bytes);  // checks every element

  std::size_t leaves() const { return names_.size(); }
  // Over flags that have the leaves' names, made safe to print.
  policy::Node claimed_policy() const { return tree_of(root_); }

  // The AES key, or nothing if the key's attributes do not satisfy the policy. Another authority's
  // key gives a wrong one, which only the payload can show.
  std::optional<SecretBytes> open(const Key& key) const;

 private:
  struct Node {
    std::size_t threshold = 1, leaf = 0;
    std::vector<Node> children = {};  // none in a leaf
  };
  using Entries = std::vector<std::optional<std::size_t>>;  // of the key, for each leaf

  Node read_node(Reader& reader, SecretBytes& c_l, SecretBytes& b_l, std::size_t depth);
  policy::Node tree_of(const Node& node) const;
  static std::optional<policy::Selection> select(const Node& node, const Entries& entries);

  Elements k_, c_;  // M Y^s, and [s]h
  Node root_;
  // For each leaf, whose share is z: [z]g, and [z]H(name).
  std::vector<std::string> names_;
  Elements c_l_, b_l_;
};

}  // namespace cpabe::format::legacy
