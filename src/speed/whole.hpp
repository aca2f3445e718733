// Issuing, encrypting and decrypting as a program gets them: from bytes to bytes, with every check.
#pragma once

#include "base/context.hpp"
#include "speed/workloads.hpp"

namespace cpabe::speed {

// For a short message, and a key with the fewest attributes that satisfy the policy. Nothing is
// made until a step runs or the sizes are asked for.
Workloads whole_workloads(const Clock& clock, const CurveInfo& curve, const abe::Scheme& scheme,
                          const policy::Node& policy);

}  // namespace cpabe::speed
