#include <cmath>
#include <cstdio>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "engine/field/backend.hpp"
#include "speed/stopwatch.hpp"
#include "speed/workloads.hpp"

namespace cpabe::cli {
namespace {

class Speed final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(wanted_);
    declare_scheme_and_curve(options, scheme_, curve_);
    options.flag("--json", json_, "print one JSON object for each operation");
  }

  int run(const Context& /*context*/) override {
    const CurveInfo& curve = choose_curve(curve_);
    const abe::Scheme& scheme = choose_scheme(scheme_);
    for (const auto& [title, techniques] : speed::all_workloads(curve, scheme))
      add(title, techniques);
    for (const std::string& name : wanted_) {
      if (std::count(known_.begin(), known_.end(), name) != 0) continue;
      const auto meant = policy::closest(name, known_);
      throw usage_error(
          "there is no operation " + in_quotes(name),
          meant ? "did you mean " + in_quotes(*meant) + "?" : "'cpabe speed' shows them all");
    }

    const std::string backend(name_of(active_backend()));
    const std::vector<double> times =
        speed::measure(chosen_, 0.3 + 0.05 * static_cast<double>(chosen_.size()));
    if (!json_) {
      print(std::string(scheme.name()) + " on " + std::string(curve.name) + ", backend " + backend +
            ": least microseconds on one thread\n");
    }
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      if (json_) {
        print_line({{"curve", curve.name},
                    {"scheme", scheme.name()},
                    {"backend", backend},
                    {"operation", chosen_[i].name},
                    {"microseconds", std::round(times[i] * 1e4) / 1e4}});
        continue;
      }
      std::array<char, 80> line;
      std::snprintf(line.data(), line.size(), "  %-26s %12.3f\n", chosen_[i].name.c_str(),
                    times[i]);
      print((i == 0 || titles_[i] != titles_[i - 1] ? "\n" + titles_[i] + "\n" : "") + line.data());
    }
    return 0;
  }

 private:
  void add(const std::string& title, const std::vector<speed::Technique>& techniques) {
    for (const speed::Technique& technique : techniques) {
      known_.push_back(technique.name);
      if (!wanted_.empty() && std::count(wanted_.begin(), wanted_.end(), technique.name) == 0) {
        continue;
      }
      chosen_.push_back(technique);
      titles_.push_back(title);
    }
  }

  Strings wanted_, known_, titles_;
  std::vector<speed::Technique> chosen_;
  MaybeString scheme_, curve_;
  bool json_ = false;
};

}  // namespace

const CommandInfo speed_command = {"speed", "measure the speed of the cryptography on this machine",
                                   "cpabe speed [--curve C] [--scheme S] [--json] [OPERATION]...",
                                   "cpabe speed\ncpabe speed --curve bn254 pairing", make<Speed>};

}  // namespace cpabe::cli
