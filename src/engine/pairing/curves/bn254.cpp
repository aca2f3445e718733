#include "engine/pairing/curves/bn254.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::bn254 {

CurveInfo info() { return {"bn254", 102, engine_of<Curve<>>}; }

}  // namespace cpabe::bn254
