#include "files/tree/status.hpp"

#include <set>

#include "files/encrypt.hpp"
#include "files/peek.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

using Problem = FileStatus::Problem;
using Stanzas = std::vector<format::Stanza>;

// A file's date only says when it was made, so an early one is no fault.
std::vector<Problem> differences_of(const Stanzas& found, const Stanzas& wanted) {
  const format::AccessChange to_rule = compare_access(found, wanted),
                             from_rule = compare_access(wanted, found);
  std::vector<Problem> problems;
  if (!to_rule.maybe_wider.empty() || !from_rule.maybe_wider.empty()) {
    problems.push_back(Problem::policy_differs);
  }
  if (!to_rule.added.empty() || !to_rule.dropped.empty()) {
    problems.push_back(Problem::authority_differs);
  }
  if (to_rule.revokes_more) problems.push_back(Problem::lags_revocation);
  if (to_rule.expiry_added) problems.push_back(Problem::lags_expiry);
  if (!to_rule.unrevoked.empty() || to_rule.expiry_dropped)
    problems.push_back(Problem::revokes_more);
  return problems;
}

bool have_one_access(const format::Stanza& a, const format::Stanza& b) {
  return a.is_joint() == b.is_joint() && a.authorities() == b.authorities() &&
         std::ranges::equal(a.clauses, b.clauses, {}, &format::Clause::access,
                            &format::Clause::access);
}

class StatusRun {
 public:
  StatusRun(const Context& context, const Audience& audience, const Strings& paths, SyncLog& log)
      : context_(context), audience_(audience), tree_(*audience.tree()), log_(log) {
    for (const std::string& path : paths) {
      named_.insert(tree_.real_path({path, os::status_of(path)}));
    }
  }

  // Nothing for a file that needs no result of its own.
  std::optional<FileStatus> examine(const Input& file) {
    FileStatus status;
    const bool is_encrypted = file.path.ends_with(ciphertext_suffix);
    (is_encrypted ? status.encrypted : status.plaintext) = file.path;
    try {
      if (file.fault) throw Error(*file.fault);
      if (!file.root && tree_.passes_over(context_, file)) return std::nullopt;
      if (!(is_encrypted ? add_plaintext(file, status) : add_encrypted(file, status))) {
        return std::nullopt;
      }
      if (status.problems.empty()) compare(status);
    } catch (const Error& error) {
      const bool has_no_rule =
          error.reason() == Reason::no_rule || error.reason() == Reason::outside_rules;
      status.problems.push_back(has_no_rule ? Problem::no_rule : Problem::unreadable);
      status.error = error;
    }
    return status;
  }

 private:
  struct OfRule {
    Stanzas wanted;
    // Most files of a rule have the access of the one before.
    Stanzas last = {};
    std::vector<Problem> problems = {};
  };

  void take_rule(const Input& file, Tree::Side side, FileStatus& status) {
    const auto [recipients, rule] = audience_.for_file(file, side);
    if (!of_rule_.contains(rule)) of_rule_[rule] = {join_identities(recipients.plan(context_))};
    status.rule = rule;
    status.wanted = &of_rule_[rule].wanted;
  }

  bool is_walked(const Tree::Place& place) const {
    for (std::string path = os::join(tree_.real_root(), place.relative);;
         path = os::directory_of(path)) {
      if (named_.contains(path)) return true;
      if (path == "/") return false;
    }
  }

  // Returns false if the plaintext gets its own turn.
  bool add_plaintext(const Input& encrypted, FileStatus& status) {
    if (const auto place = tree_.place_of(encrypted, Tree::Side::encrypted)) {
      const std::string path = tree_.plaintext_path(*place);
      const auto entry = os::link_status_of(path);
      const bool is_its_copy =
          !tree_.has_output_directory() || tree_.is_in_output_directory(encrypted);
      if (entry && entry->is_regular() && is_its_copy) {
        Input plaintext{path, entry};
        if (encrypted.root && !tree_.has_output_directory()) {
          // As the walk finds it, which saves resolving its path again.
          plaintext.root = encrypted.root;
          plaintext.below_root = encrypted.below_root;
          plaintext.below_root.resize(encrypted.below_root.size() - ciphertext_suffix.size());
        }
        if (is_walked(*place) && !tree_.passes_over(context_, plaintext)) return false;
        status.plaintext = path;
      }
    }
    take_rule(encrypted, Tree::Side::encrypted, status);
    return true;
  }

  // Returns false for a file that is not to be encrypted.
  bool add_encrypted(const Input& plaintext, FileStatus& status) {
    std::string path;
    if (!tree_.is_in_output_directory(plaintext)) {
      const auto place = tree_.place_of(plaintext, Tree::Side::plaintext);
      if (place) path = tree_.encrypted_path(*place);
      if (os::link_status_of(path)) status.encrypted = path;
    }
    if (status.encrypted.empty() && peek_header(plaintext.path)) {
      std::swap(status.plaintext, status.encrypted);  // it only lacks the suffix
      take_rule(plaintext, Tree::Side::encrypted, status);
    } else if (tree_.is_in_output_directory(plaintext)) {
      status.problems.push_back(Problem::plaintext_in_output);
    } else if (status.encrypted.empty() && plaintext.root &&
               is_skipped_as_a_key(context_, plaintext.path)) {
      return false;
    } else {
      take_rule(plaintext, Tree::Side::plaintext, status);
      if (!status.encrypted.empty()) return true;
      const bool had_a_copy = log_.find({plaintext.path, path}, {}, {}).exists;
      status.problems.push_back(had_a_copy ? Problem::encrypted_copy_gone : Problem::not_encrypted);
    }
    return true;
  }

  void compare(FileStatus& status) {
    const UnverifiedHeader header = read_unverified_header(status.encrypted);
    // The size of a signed payload's chunks is not known without that of its statement.
    const format::PayloadFormat& form = header.header.payload;
    const bool has_possible_size =
        form.is_signed || format::content_size(header.payload_size.value(),
                                               format::chunk_overhead(false, form.padded));
    if (!has_possible_size || !SourceRecord::is_whole(header)) {
      throw Error(Reason::damaged, "is cut short, or has bytes added at its end");
    }
    status.access = join_identities(header.header.stanzas);
    OfRule& known = of_rule_.at(status.rule);
    if (!std::ranges::equal(status.access, known.last, have_one_access)) {
      known.problems = differences_of(status.access, known.wanted);
      known.last = status.access;
    }
    status.problems = known.problems;
    if (status.rule->pad && !form.padded) status.problems.push_back(Problem::not_padded);
    if (status.plaintext.empty()) return;
    const io::InputFile plaintext(status.plaintext);
    if (SourceRecord::matches(header, plaintext.status())) return;  // so the log need not be read
    const LastSync last =
        log_.find({status.plaintext, status.encrypted}, header.header, plaintext.status());
    switch (standing_of(header, status.encrypted, plaintext, last)) {
      case Standing::current:
        return;
      case Standing::outdated:
        return status.problems.push_back(Problem::outdated);
      case Standing::from_elsewhere:
        return status.problems.push_back(Problem::encrypted_is_newer);
      case Standing::unknown:
        return status.problems.push_back(Problem::origin_unknown);
    }
  }

  const Context& context_;
  const Audience& audience_;
  const Tree& tree_;
  SyncLog& log_;
  std::set<std::string> named_;
  std::map<const Rule*, OfRule> of_rule_;
};

}  // namespace

void check_status(const Context& context, const Audience& audience, const Strings& paths,
                  const std::optional<std::string>& state_directory,
                  const std::function<void(const FileStatus&)>& report) {
  const Tree& tree = *audience.tree();
  const Strings all = tree.with_encrypted_side(paths.empty() ? Strings{tree.root()} : paths);
  SyncLog log(state_directory, tree.real_root());
  StatusRun run(context, audience, all, log);
  visit_inputs(context, all, {.recursive = true, .passes_over = audience.passes_over(context)},
               [&](Input file) {
                 if (paths.empty() && file.path.starts_with("./") && file.path != "./-")
                   file.path.erase(0, 2);
                 if (const auto status = run.examine(file)) report(*status);
               });
}

}  // namespace cpabe::ops
