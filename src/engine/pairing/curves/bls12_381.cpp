#include "engine/pairing/curves/bls12_381.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::bls12_381 {

CurveInfo info() { return {"bls12-381", 126, engine_of<Curve<>>}; }

}  // namespace cpabe::bls12_381
