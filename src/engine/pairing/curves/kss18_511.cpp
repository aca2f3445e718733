#include "engine/pairing/curves/kss18_511.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::kss18_511 {

CurveInfo info() { return {"kss18-511", 175, engine_of<Curve<>>}; }

}  // namespace cpabe::kss18_511
