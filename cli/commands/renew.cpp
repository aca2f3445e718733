#include "admin/renew.hpp"

#include "authority/passphrase_list.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/progress.hpp"
#include "core/inspect.hpp"

namespace cpabe::cli {
namespace {

using authority::RenewalPlan;
using authority::UnsealedForm;

class RenewalReport final : public ops::RenewalListener {
 public:
  RenewalReport(const ops::RenewRequest& request, bool json) : request_(request), json_(json) {}

  void planned(const RenewalPlan& plan) override {
    report_the_rest();
    summary_ = summary_of(plan);
    failures_ = plan.failures;
    if (!request_.dry_run) {
      progress_.emplace(Progress::Unit::keys, plan.orders.size());
      return;
    }
    for (const RenewalPlan::Order& order : plan.orders) {
      json_ ? print_json(plan, order) : print(in_words(plan, order));
    }
  }

  void issued(const RenewalPlan& plan, const RenewalPlan::Order& order) override {
    if (json_) print_json(plan, order);
    progress_.value().advance(1);
  }

  // Returns the exit code.
  int finish() {
    progress_.reset();
    int code = 0;
    for (const Error& failure : failures_) report(failure, code);
    for (const std::string& line : summary_) note(line);
    return code;
  }

 private:
  static std::string in_words(const RenewalPlan& plan, const RenewalPlan::Order& order) {
    const format::Holder holder = plan.holder_of(order);
    return key_in_words(holder) + ": " +
           (holder.expires() ? "until " + policy::format_date(order.last_day) : "no last day") +
           (order.supersedes() ? ", in place of key " + std::to_string(order.key->serial) : "") +
           "\n";
  }

  static void print_json(const RenewalPlan& plan, const RenewalPlan::Order& order) {
    Json object = ops::facts_about(plan.holder_of(order));
    object.update(
        {{"supersedes", order.supersedes() ? Json(std::to_string(order.key->serial)) : Json()},
         {"sealed", order.is_sealed()},
         {"file", plan.path_of(order)}});
    print_line(object);
  }

  Strings summary_of(const RenewalPlan& plan) const {
    std::size_t superseding = 0, unsealed = 0;
    policy::Day latest = 0;
    for (const RenewalPlan::Order& order : plan.orders) {
      superseding += order.supersedes() ? 1 : 0;
      unsealed += order.is_sealed() ? 0 : 1;
      latest = std::max(latest, order.last_day);
    }
    std::string totals =
        (request_.dry_run ? "would renew " : "renewed ") + counted(plan.orders.size(), "key");
    if (latest != 0 && latest != policy::last_day)
      totals += ", until " + policy::format_date(latest);
    const std::initializer_list<std::pair<std::size_t, const char*>> others = {
        {plan.found.size(), " already there"},
        {plan.stopped, " stopped"},
        {plan.at_their_end, " at their own end"},
        {plan.passed_over, " passed over"}};
    for (const auto& [count, words] : others) {
      if (count != 0) totals += "; " + with_commas(count) + words;
    }
    Strings lines{totals};
    if (superseding > 0) {
      lines.push_back(counted(superseding, "key") + (request_.dry_run ? " would get" : " got") +
                      " a new serial; once the new keys are handed out, run 'cpabe revoke "
                      "--superseded'");
    }
    if (unsealed > 0 && request_.form == UnsealedForm::with_passphrase && !request_.dry_run) {
      lines.push_back("the passphrases are in " + printable(request_.passphrase_list) +
                      "; send them separately from the keys");
    }
    return lines;
  }

  const ops::RenewRequest& request_;
  bool json_;
  Strings summary_;
  std::vector<Error> failures_;
  std::optional<Progress> progress_;
};

class Renew final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(request_.names);
    authority_.declare(options);
    options.value("-o,--output", "KEYS_DIR", directory_, "the directory for the new keys");
    options.values("--serial", "N[..M]", serials_, "renew this serial or range; may be repeated");
    options.flag("--protect", protect_, "give each key without a request a generated passphrase");
    options.flag("--plain", plain_, "write each key without a request as it is");
    options.value("--passphrase-list", "FILE", passphrase_list_,
                  "with --protect, write the passphrases here");
    options.flag("-f,--force", request_.replace, "replace other files that are in the way");
    options.flag("--dry-run", request_.dry_run, "show the keys that are due; issue nothing");
    options.flag("--json", json_, "describe each new key on standard output");
    declare_threads(options);
  }

  int run(const Context& context) override {
    if (!directory_ || directory_ == "-" || directory_->empty()) {
      throw usage_error("the new keys need a directory", "name one with -o KEYS_DIR");
    }
    if (protect_ && plain_) {
      throw usage_error("--protect and --plain cannot be used together", "choose one");
    }
    if (passphrase_list_ && !protect_) {
      throw usage_error("--passphrase-list goes with --protect", "add --protect");
    }
    request_.directory = *directory_;
    request_.serials = read_serial_options(serials_);
    if (plain_) request_.form = UnsealedForm::plain;
    if (protect_) {
      request_.form = UnsealedForm::with_passphrase;
      request_.passphrase_list =
          passphrase_list_.value_or(authority::passphrase_list_beside(*directory_));
    }
    ops::Guard guard;
    ops::Master master = authority_.load(guard);
    RenewalReport report(request_, json_);
    const ops::Publication publication = renew_keys(context, guard, master, request_, report);
    const int code = report.finish();
    note_publication(publication);
    return code;
  }

 private:
  AuthorityOptions authority_;
  ops::RenewRequest request_;
  MaybeString directory_, passphrase_list_;
  Strings serials_;
  bool protect_ = false, plain_ = false, json_ = false;
};

}  // namespace

const CommandInfo renew_command = {
    .name = "renew",
    .summary = "issue new keys with later last days",
    .usage = "cpabe renew -a DIR -o KEYS_DIR [OPTION]... [NAME]...",
    .examples =
        "cpabe renew -a acme -o keys\n"
        "cpabe renew -a acme -o keys --protect ana",
    .everyday_options = "--authority --output --protect --plain --dry-run",
    .make = make<Renew>,
};

}  // namespace cpabe::cli
