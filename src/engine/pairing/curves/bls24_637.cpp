#include "engine/pairing/curves/bls24_637.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::bls24_637 {

CurveInfo info() { return {"bls24-637", 210, engine_of<Curve<>>}; }

}  // namespace cpabe::bls24_637
