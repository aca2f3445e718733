#include "speed/technique.hpp"

#include <array>

#include "built_curves.hpp"

namespace cpabe::speed {

#ifdef CPABE_TIME_TECHNIQUES

// Each is compiled in a unit of its own, from curve_techniques.cpp.in.
#define CPABE_DECLARE(curve) std::vector<Technique> curve##_techniques();
CPABE_FOR_EACH_CURVE(CPABE_DECLARE)

std::vector<Technique> inner_techniques(const CurveInfo& curve) {
#define CPABE_LIST(curve) curve##_techniques,
  constexpr std::array of_each_curve = {CPABE_FOR_EACH_CURVE(CPABE_LIST)};
  curve.engine();  // installs the backend's kernels
  return of_each_curve.at(&curve - all_curves().data())();
}

#else

std::vector<Technique> inner_techniques(const CurveInfo& /*curve*/) { return {}; }

#endif

}  // namespace cpabe::speed
