#include "engine/pairing/curves/kss18_638.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::kss18_638 {

CurveInfo info() { return {"kss18-638", 192, engine_of<Curve<>>}; }

}  // namespace cpabe::kss18_638
