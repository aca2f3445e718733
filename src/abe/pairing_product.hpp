// A product of pairings between a key's elements and a capsule's, in whichever groups they lie.
#pragma once

#include "abe/material.hpp"
#include "abe/recombination.hpp"

namespace cpabe::abe {

// Whatever comes from a capsule is shown to lie in its group: in G1 here, in G2 by the Miller loop.
// A key is guarded by its checksum.
class PairingProduct {
 public:
  explicit PairingProduct(const Engine& engine) : engine_(engine) {}

  // Element by element; `key_group` says where the first list lies.
  void add(GroupName key_group, const Elements& from_key, const Elements& from_capsule);

  // The same for elements of the key as they are stored, whose Miller lines can be kept.
  void add(Strip& key, std::span<const std::size_t> indices, const Elements& from_capsule);
  void add(Strip& key, const Elements& from_capsule);  // a strip of one

  // Each chosen row's element with the key's for its attribute, to the power of Delta times its
  // weight. The rows of one attribute share a pairing.
  void add_rows(const Recombination& recombination, Strip& key, const Elements& of_rows);

  // Clears `valid` if any check failed.
  Elements evaluate(Choice& valid) const;

 private:
  const Engine& engine_;
  Pairs pairs_;
  Choice valid_ = Choice::yes();
};

}  // namespace cpabe::abe
