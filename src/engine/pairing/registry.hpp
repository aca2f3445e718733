// The curves that a user can choose.
#pragma once

#include <span>
#include <string_view>

#include "engine/pairing/engine.hpp"

namespace cpabe {

struct CurveInfo {
  std::string_view name;
  unsigned security_bits;     // as Guillevic and Singh estimate it (ePrint 2019/885)
  const Engine& (*engine)();  // does no work until it is called
};

// The default comes first.
std::span<const CurveInfo> all_curves();
const CurveInfo* find_curve(std::string_view name);

}  // namespace cpabe
