// The curves that a user can choose.
#pragma once

#include <span>
#include <string_view>

#include "engine/pairing/engine.hpp"

namespace cpabe {

struct CurveInfo {
  std::string_view name;
  unsigned security_bits;     // cpabe-curves(5) gives the source of each estimate
  const Engine& (*engine)();  // does no work until it is called

  // Within reach of a determined attacker today.
  bool is_insecure() const { return security_bits <= 80; }
};

// The default comes first.
std::span<const CurveInfo> all_curves();
const CurveInfo* find_curve(std::string_view name);

}  // namespace cpabe
