#include "engine/pairing/curves/mnt_80.hpp"

#include "engine/pairing/engine_of.hpp"

namespace cpabe::mnt_80 {

CurveInfo info() { return {"mnt-80", 80, engine_of<Curve<>>}; }

}  // namespace cpabe::mnt_80
