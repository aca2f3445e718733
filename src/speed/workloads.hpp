// What `cpabe speed` and the benchmarks time: the rows of the papers' tables.
#pragma once

#include "abe/scheme.hpp"
#include "speed/technique.hpp"

namespace cpabe::speed {

struct Workloads {
  std::string title;
  std::vector<Technique> techniques;
};

// Those tables that the scheme has the means for. A scheme's steps make their inputs at their first
// run, so those that are not run cost nothing.
std::vector<Workloads> all_workloads(const CurveInfo& curve, const abe::Scheme& scheme);

// The scheme's steps for this policy, with the smallest key that satisfies it.
Workloads policy_workloads(const CurveInfo& curve, const abe::Scheme& scheme,
                           const policy::Node& policy);

// Throws std::invalid_argument if there is none.
Technique find_workload(std::span<const Workloads> all, std::string_view name);

}  // namespace cpabe::speed
