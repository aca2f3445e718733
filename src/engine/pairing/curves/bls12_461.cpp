#include "engine/pairing/curves/bls12_461.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::bls12_461 {

CurveInfo info() { return {"bls12-461", 135, engine_of<Curve<>>}; }

}  // namespace cpabe::bls12_461
