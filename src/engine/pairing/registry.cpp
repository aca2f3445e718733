#include "engine/pairing/registry.hpp"

#include <array>

#include "built_curves.hpp"

namespace cpabe {

#define CPABE_DECLARE(curve) \
  namespace curve {          \
  CurveInfo info();          \
  }
CPABE_FOR_EACH_CURVE(CPABE_DECLARE)

std::span<const CurveInfo> all_curves() {
#define CPABE_LIST(curve) curve::info(),
  static const std::array curves = {CPABE_FOR_EACH_CURVE(CPABE_LIST)};
  return curves;
}

const CurveInfo* find_curve(std::string_view name) {
  for (const CurveInfo& curve : all_curves()) {
    if (curve.name == name) return &curve;
  }
  return nullptr;
}

}  // namespace cpabe
