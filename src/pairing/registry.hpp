// The curves that a user can choose.
#pragma once

#include <span>
#include <string_view>

#include "pairing/engine.hpp"

namespace cpabe {

struct CurveInfo {
  std::string_view name;
  unsigned security_bits;
  const Engine& (*engine)();  // does no work until it is called
};

// The default comes first.
std::span<const CurveInfo> all_curves();
const CurveInfo* find_curve(std::string_view name);

}  // namespace cpabe
