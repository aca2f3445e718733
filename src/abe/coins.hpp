// The random scalars of one operation, all derived from one secret: its "coins".
#pragma once

#include <string_view>

#include "engine/pairing/engine.hpp"

namespace cpabe::abe {

// Each scalar depends only on (coins, purpose, index), so rows can be made in any order.
class Coins {
 public:
  Coins(const Engine& engine, const Secret& coins) : field_(engine.scalars()), coins_(coins) {}

  static Coins fresh(const Engine& engine) { return {engine, random_secret()}; }

  Scalars draw(std::string_view purpose, std::size_t count = 1) const;

 private:
  const ScalarField& field_;
  Secret coins_;
};

}  // namespace cpabe::abe
