// The unit of measurement, and the engine's inner techniques in that form.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/pairing/registry.hpp"

namespace cpabe::speed {

// One technique on fixed inputs, to be timed.
struct Technique {
  std::string name;
  std::function<void()> run;
  // Where set, the cost is that of `run` less that of this, over `times`.
  std::function<void()> baseline = {};
  std::size_t times = 1;
  std::string policy = {};  // of a scheme's step
};

// Those that lie below the Engine interface, such as the product of two field elements. There are
// none in a build without CPABE_TIME_TECHNIQUES.
std::vector<Technique> inner_techniques(const CurveInfo& curve);

}  // namespace cpabe::speed
