#include <chrono>
#include <cstdio>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "core/policy_text.hpp"
#include "engine/field/backend.hpp"
#include "format/stanza/identities.hpp"
#include "policy/parser.hpp"
#include "speed/stopwatch.hpp"
#include "speed/whole.hpp"

namespace cpabe::cli {
namespace {

// Each value may be a list with commas.
Strings items_in(const Strings& values) {
  Strings items;
  for (const std::string& value : values) {
    for (const std::string_view item : split(value, ',')) items.emplace_back(trimmed(item));
  }
  return items;
}

class Speed final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(wanted_);
    options.values("--scheme", "SCHEME", schemes_, "the scheme, a list with commas, or 'all'");
    options.values("--curve", "CURVE", curves_, "the curve, or a list with commas");
    options.values("-p,--policy", "POLICY", policies_,
                   "time the steps for this policy; repeatable");
    options.values("--attributes", "N[,N]...", counts_,
                   "time them for an AND of each number of attributes");
    options.value("--seconds", "N", seconds_, "go on sampling for N seconds");
    options.flag("--json", json_, "print one JSON object for each operation");
  }

  int run(const Context& context) override {
    const std::vector<policy::Node> policies = read_policies(context);
    const bool has_papers = policies.empty() || !wanted_.empty();
    const std::vector<const abe::Scheme*> schemes = read_schemes(policies);
    for (const CurveInfo* curve : read_curves()) {
      for (const abe::Scheme* scheme : schemes) {
        const auto add = [&](const speed::Workloads& table) { choose({*curve, *scheme, table}); };
        for (const policy::Node& tree : policies) {
          add(speed::policy_workloads(*curve, *scheme, tree));
          add(speed::whole_workloads(context.clock, *curve, *scheme, tree));
        }
        if (has_papers && scheme == schemes[0])
          std::ranges::for_each(speed::curve_workloads(*curve), add);
        if (has_papers) std::ranges::for_each(speed::scheme_workloads(*curve, *scheme), add);
        if (!policies.empty()) continue;
        const policy::Node usual =
            parse(context, speed::attributes(scheme->is_identity_based() ? 1 : 6));
        add(speed::whole_workloads(context.clock, *curve, *scheme, usual));
      }
    }
    require_known_operations();
    const double seconds = seconds_
                               ? static_cast<double>(read_number("--seconds", *seconds_, 0, 3600))
                               : 0.3 + 0.05 * static_cast<double>(chosen_.size());
    const std::vector<speed::Timing> timings = speed::measure(chosen_, seconds);

    std::span<const speed::Timing> rest = timings;
    for (const Table& table : tables_) {
      const bool is_new_setting = &table == &tables_[0] || &table.curve != &(&table - 1)->curve ||
                                  &table.scheme != &(&table - 1)->scheme;
      if (!json_ && is_new_setting) print_setting(table, timings[0].samples);
      json_ ? print_json(table, rest) : print_table(table.workloads, rest);
      rest = rest.subspan(table.workloads.techniques.size());
    }
    return 0;
  }

 private:
  struct Table {
    const CurveInfo& curve;
    const abe::Scheme& scheme;
    speed::Workloads workloads;
  };

  static policy::Node parse(const Context& context, const std::string& text) {
    return ops::PolicyText{text}.parse(context, policy::Case::folded);
  }

  std::vector<policy::Node> read_policies(const Context& context) const {
    constexpr std::uint64_t most_attributes = 10'000;
    std::vector<policy::Node> trees;
    for (const std::string& text : policies_) trees.push_back(parse(context, text));
    for (const std::string& text : items_in(counts_)) {
      const std::uint64_t count = read_number("--attributes", text, 1, most_attributes);
      trees.push_back(parse(context, speed::attributes(static_cast<std::size_t>(count))));
    }
    return trees;
  }

  std::vector<const abe::Scheme*> read_schemes(std::span<const policy::Node> policies) const {
    const bool are_identities = std::ranges::all_of(policies, format::is_identity);
    std::vector<const abe::Scheme*> schemes;
    const auto add = [&](const abe::Scheme* scheme) {
      if (!are_identities) format::require_attribute_based(*scheme, "policies");
      if (std::ranges::count(schemes, scheme) == 0) schemes.push_back(scheme);
    };
    if (schemes_.empty()) add(&choose_scheme(std::nullopt));
    for (const std::string& name : items_in(schemes_)) {
      if (ascii_lower(name) != "all") {
        add(&choose_scheme(name));
        continue;
      }
      for (const abe::Scheme* scheme : abe::all_schemes()) {
        if (are_identities || !scheme->is_identity_based()) add(scheme);
      }
    }
    return schemes;
  }

  std::vector<const CurveInfo*> read_curves() const {
    std::vector<const CurveInfo*> curves;
    if (curves_.empty()) curves.push_back(&choose_curve(std::nullopt));
    for (const std::string& name : items_in(curves_)) curves.push_back(&choose_curve(name));
    return curves;
  }

  void choose(Table table) {
    std::vector<speed::Technique>& techniques = table.workloads.techniques;
    for (const speed::Technique& technique : techniques) known_.push_back(technique.name);
    std::erase_if(techniques, [&](const speed::Technique& technique) {
      return !wanted_.empty() && std::ranges::count(wanted_, technique.name) == 0;
    });
    chosen_.insert(chosen_.end(), techniques.begin(), techniques.end());
    if (!techniques.empty()) tables_.push_back(std::move(table));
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

  static speed::Sizes sizes_in(const speed::Workloads& workloads) {
    return workloads.sizes ? workloads.sizes() : speed::Sizes();
  }

  static void print_json(const Table& table, std::span<const speed::Timing> timings) {
    // std::round would make every command load the maths library.
    const auto rounded = [](double microseconds) {
      const std::chrono::duration<double> scaled(microseconds * 1e4);
      return static_cast<double>(std::chrono::round<std::chrono::seconds>(scaled).count()) / 1e4;
    };
    for (std::size_t i = 0; i < table.workloads.techniques.size(); ++i) {
      const speed::Technique& technique = table.workloads.techniques[i];
      Json object = {{"version", CPABE_VERSION},
                     {"curve", table.curve.name},
                     {"scheme", table.scheme.name()},
                     {"backend", name_of(active_backend())},
                     {"processor", processor()},
                     {"operation", technique.name},
                     {"policy", nullptr},
                     {"rows", nullptr},
                     {"microseconds", rounded(timings[i].least)},
                     {"median", rounded(timings[i].median)},
                     {"spread", rounded(timings[i].spread)},
                     {"samples", timings[i].samples}};
      if (!technique.policy.empty()) {
        const policy::Node tree = policy::parse(technique.policy).tree;
        object.update({{"policy", to_string(tree)}, {"rows", policy::Lsss(tree).rows()}});
      }
      for (const auto& [name, size] : sizes_in(table.workloads)) object[name + "_bytes"] = size;
      print_line(object);
    }
  }

  static const std::string& processor() {
    static const std::string name = os::processor_name();
    return name;
  }

  void print_setting(const Table& table, std::size_t samples) const {
    const bool is_first = &table == &tables_[0];
    print((is_first ? "" : "\n") + std::string(table.scheme.name()) + " on " +
          std::string(table.curve.name) + ", backend " + std::string(name_of(active_backend())) +
          ", processor " + processor() + ", cpabe " CPABE_VERSION "\n");
    if (!is_first) return;
    print("Microseconds on one thread, over " + counted(samples, "sample") +
          "; the spread is the interquartile range.\n");
  }

  static void print_table(const speed::Workloads& workloads,
                          std::span<const speed::Timing> timings) {
    print("\n" + workloads.title + "\n");
    Strings sizes;
    for (auto [name, size] : sizes_in(workloads)) {
      std::ranges::replace(name, '_', ' ');
      sizes.push_back(name + " " + with_commas(size));
    }
    if (!sizes.empty()) print("  bytes: " + joined(sizes, "; ") + "\n");
    std::array<char, 100> line;
    std::snprintf(line.data(), line.size(), "%41s %12s %12s\n", "least", "median", "spread");
    print(line.data());
    for (std::size_t i = 0; i < workloads.techniques.size(); ++i) {
      std::snprintf(line.data(), line.size(), "  %-26s %12.3f %12.3f %12.3f\n",
                    workloads.techniques[i].name.c_str(), timings[i].least, timings[i].median,
                    timings[i].spread);
      print(line.data());
    }
  }

  Strings wanted_, known_, schemes_, curves_, policies_, counts_;
  std::vector<Table> tables_;
  std::vector<speed::Technique> chosen_;  // those of all the tables, in order
  MaybeString seconds_;
  bool json_ = false;
};

}  // namespace

const CommandInfo speed_command = {
    .name = "speed",
    .summary = "measure the speed of the cryptography on this machine",
    .usage = "cpabe speed [OPTION]... [OPERATION]...",
    .examples =
        "cpabe speed\n"
        "cpabe speed --curve bn254 pairing\n"
        "cpabe speed -p 'legal and level >= 3'\n"
        "cpabe speed --scheme all --attributes 5,10,50 whole-encrypt whole-decrypt",
    .everyday_options = "--scheme --curve --policy --attributes --seconds --json",
    .make = make<Speed>,
};

}  // namespace cpabe::cli
