#include "engine/pairing/curves/bls24_509.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::bls24_509 {

CurveInfo info() { return {"bls24-509", 192, engine_of<Curve<>>}; }

}  // namespace cpabe::bls24_509
