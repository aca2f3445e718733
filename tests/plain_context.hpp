// A context for tests: its clock stands still, and it keeps its warnings.
#pragma once

#include "base/context.hpp"

namespace cpabe::testing {

struct PlainContext : private Clock {
  PlainContext() = default;
  PlainContext(const PlainContext&) = delete;
  PlainContext& operator=(const PlainContext&) = delete;

  std::chrono::sys_days date = std::chrono::year(2027) / 3 / 1;
  std::vector<Error> warnings;
  ThreadBudget threads{1};
  Context context{*this, threads, [this](const Error& warning) { warnings.push_back(warning); }};

 private:
  Time now() const override { return date; }
};

}  // namespace cpabe::testing
