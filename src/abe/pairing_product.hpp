// A product of pairings between a key's elements and a capsule's, in whichever groups they lie.
#pragma once

#include "abe/material.hpp"
#include "abe/recombination.hpp"

namespace cpabe::abe {

// Each input from a capsule gets a subgroup check: here for G1, and in the Miller loop for G2. A
// key's points in G1 get none; the key's checksum protects them from accidental damage.
class PairingProduct {
 public:
  explicit PairingProduct(const Engine& engine) : engine_(engine) {}

  // Adds the pairing of from_key[i] with from_capsule[i], for each i. `key_group` is the group of
  // the first list.
  void add(GroupName key_group, const Elements& from_key, const Elements& from_capsule);

  // The same for elements taken unchanged from the key, whose Miller lines can be cached.
  void add(Strip& key, std::span<const std::size_t> indices, const Elements& from_capsule);
  void add(Strip& key, const Elements& from_capsule);  // a strip of one

  // For each chosen row, adds the pairing of its element with the key's element for its attribute,
  // raised to Delta times the row's weight. The rows of one attribute share a pairing.
  void add_rows(const Recombination& recombination, Strip& key, const Elements& of_rows);

  // Clears `valid` if any check failed.
  Elements evaluate(Choice& valid) const;
  // The same for many, on one curve, which are used up. Each has a verdict of its own.
  static Elements evaluate_each(std::span<PairingProduct> products, std::span<Choice> valid);

 private:
  const Engine& engine_;
  Pairs pairs_;
  Elements unchecked_;  // the capsule's points in G1
  Choice valid_ = Choice::yes();
};

}  // namespace cpabe::abe
