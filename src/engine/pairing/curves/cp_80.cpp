#include "engine/pairing/curves/cp_80.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::cp_80 {

CurveInfo info() { return {"cp-80", 80, engine_of<Curve<>>}; }

}  // namespace cpabe::cp_80
