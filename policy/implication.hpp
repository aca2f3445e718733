// Whether one policy admits only keys that another admits too.
#pragma once

#include "policy/tree.hpp"

namespace cpabe::policy {

// True only if every set of attributes that satisfies `narrow` also satisfies `wide`. A key may
// hold several values for a name, so `n >= 3 and n <= 5` does not imply `n in 3..5`.
//
// The question is coNP-complete, so the search has a bound on its work, and past that the answer is
// false. Policies of a dozen conditions stay within it, and so do large ones that differ in a few.
bool is_shown_to_imply(const Node& narrow, const Node& wide);

}  // namespace cpabe::policy
