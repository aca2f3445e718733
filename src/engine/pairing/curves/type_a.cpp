#include "engine/pairing/curves/type_a.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::type_a {

CurveInfo info() { return {"type-a", 80, engine_of<Curve<>>}; }

}  // namespace cpabe::type_a
