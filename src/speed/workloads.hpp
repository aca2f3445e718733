// What `cpabe speed` and the benchmarks time: the rows of the papers' tables.
#pragma once

#include "abe/scheme.hpp"
#include "speed/technique.hpp"

namespace cpabe::speed {

// Of keys, capsules and files, in bytes.
using Sizes = std::vector<std::pair<std::string, std::size_t>>;

struct Workloads {
  std::string title;
  std::vector<Technique> techniques;
  std::function<Sizes()> sizes = {};
};

std::vector<Workloads> curve_workloads(const CurveInfo& curve);
// Those tables that the scheme has the means for. Its steps make their inputs at their first run,
// so those that are not run cost nothing.
std::vector<Workloads> scheme_workloads(const CurveInfo& curve, const abe::Scheme& scheme);
std::vector<Workloads> all_workloads(const CurveInfo& curve, const abe::Scheme& scheme);  // both

// The attributes a1, a2, ... with this between them.
std::string attributes(std::size_t count, const std::string& joint = " and ");

// The scheme's steps for this policy, with the smallest key that satisfies it.
Workloads policy_workloads(const CurveInfo& curve, const abe::Scheme& scheme,
                           const policy::Node& policy);

// Throws std::invalid_argument if there is none.
Technique find_workload(std::span<const Workloads> all, std::string_view name);

}  // namespace cpabe::speed
