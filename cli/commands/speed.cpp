#include <chrono>
#include <cstdio>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "core/policy_text.hpp"
#include "engine/field/backend.hpp"
#include "format/stanza/identities.hpp"
#include "speed/stopwatch.hpp"
#include "speed/workloads.hpp"

namespace cpabe::cli {
namespace {

class Speed final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(wanted_);
    declare_scheme_and_curve(options, scheme_, curve_);
    options.value("-p,--policy", "POLICY", policy_, "time the scheme's steps for this policy");
    options.value("--seconds", "N", seconds_, "go on sampling for N seconds");
    options.flag("--json", json_, "print one JSON object for each operation");
  }

  int run(const Context& context) override {
    const CurveInfo& curve = choose_curve(curve_);
    const abe::Scheme& scheme = choose_scheme(scheme_);
    if (policy_) add(speed::policy_workloads(curve, scheme, read_policy(context, scheme)));
    if (!policy_ || !wanted_.empty()) {
      for (const speed::Workloads& table : speed::all_workloads(curve, scheme)) add(table);
    }
    require_known_operations();
    const double seconds = seconds_
                               ? static_cast<double>(read_number("--seconds", *seconds_, 0, 3600))
                               : 0.3 + 0.05 * static_cast<double>(chosen_.size());
    const std::vector<speed::Timing> timings = speed::measure(chosen_, seconds);

    const Json setting = {{"curve", curve.name},
                          {"scheme", scheme.name()},
                          {"backend", name_of(active_backend())},
                          {"processor", os::processor_name()}};
    json_ ? print_json(setting, timings) : print_tables(setting, timings);
    return 0;
  }

 private:
  policy::Node read_policy(const Context& context, const abe::Scheme& scheme) const {
    policy::Node tree = ops::PolicyText{policy_.value()}.parse(context, policy::Case::folded);
    if (!format::is_identity(tree)) format::require_attribute_based(scheme, "policies");
    return tree;
  }

  void add(const speed::Workloads& table) {
    for (const speed::Technique& technique : table.techniques) {
      known_.push_back(technique.name);
      if (!wanted_.empty() && std::ranges::count(wanted_, technique.name) == 0) continue;
      chosen_.push_back(technique);
      titles_.push_back(table.title);
    }
  }

  void require_known_operations() const {
    for (const std::string& name : wanted_) {
      if (std::ranges::count(known_, name) != 0) continue;
      const auto meant = policy::closest(name, known_);
      throw usage_error(
          "there is no operation " + in_quotes(name),
          meant ? "did you mean " + in_quotes(*meant) + "?" : "'cpabe speed' shows them all");
    }
  }

  void print_json(Json object, std::span<const speed::Timing> timings) const {
    // std::round would make every command load the maths library.
    const auto rounded = [](double microseconds) {
      const std::chrono::duration<double> scaled(microseconds * 1e4);
      return static_cast<double>(std::chrono::round<std::chrono::seconds>(scaled).count()) / 1e4;
    };
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      object.update({{"operation", chosen_[i].name},
                     {"microseconds", rounded(timings[i].least)},
                     {"median", rounded(timings[i].median)},
                     {"spread", rounded(timings[i].spread)},
                     {"samples", timings[i].samples}});
      print_line(object);
    }
  }

  void print_tables(const Json& setting, std::span<const speed::Timing> timings) const {
    const auto text = [&](const char* name) { return setting[name].get<std::string>(); };
    print(text("scheme") + " on " + text("curve") + ", backend " + text("backend") +
          ", processor " + text("processor") + "\nMicroseconds on one thread, over " +
          counted(timings[0].samples, "sample") + "; the spread is the interquartile range.\n");
    std::array<char, 100> line;
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      if (i == 0 || titles_[i] != titles_[i - 1]) {
        std::snprintf(line.data(), line.size(), "%41s %12s %12s\n", "least", "median", "spread");
        print("\n" + titles_[i] + "\n" + line.data());
      }
      std::snprintf(line.data(), line.size(), "  %-26s %12.3f %12.3f %12.3f\n",
                    chosen_[i].name.c_str(), timings[i].least, timings[i].median,
                    timings[i].spread);
      print(line.data());
    }
  }

  Strings wanted_, known_, titles_;
  std::vector<speed::Technique> chosen_;
  MaybeString scheme_, curve_, policy_, seconds_;
  bool json_ = false;
};

}  // namespace

const CommandInfo speed_command = {
    "speed", "measure the speed of the cryptography on this machine",
    "cpabe speed [--curve C] [--scheme S] [-p POLICY] [--json] [OPERATION]...",
    "cpabe speed\ncpabe speed --curve bn254 pairing\ncpabe speed -p 'legal and level >= 3'",
    make<Speed>};

}  // namespace cpabe::cli
