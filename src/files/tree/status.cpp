#include "files/tree/status.hpp"

#include <set>

#include "files/git.hpp"
#include "files/peek.hpp"
#include "files/vault/directory.hpp"
#include "files/vault/whole.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

using Problem = FileStatus::Problem;
using Stanzas = std::vector<format::Stanza>;

bool have_one_access(const format::Stanza& a, const format::Stanza& b) {
  return a.is_joint() == b.is_joint() && a.authorities() == b.authorities() &&
         std::ranges::equal(a.clauses, b.clauses, {}, &format::Clause::access,
                            &format::Clause::access);
}

class StatusRun {
 public:
  StatusRun(const Context& context, Audience& audience, const Strings& paths,
            const KeysAtHand& keys)
      : context_(context),
        audience_(audience),
        trees_(audience.trees()),
        keys_(keys),
        index_(context, trees_) {
    for (const std::string& path : paths)
      named_.insert(trees_.real_path({path, os::status_of(path)}));
  }

  // Nothing for a file that needs no result of its own.
  std::optional<FileStatus> examine(const Input& file) {
    FileStatus status;
    const bool is_encrypted = file.path.ends_with(ciphertext_suffix);
    (is_encrypted ? status.encrypted : status.plaintext) = file.path;
    try {
      if (file.fault) throw Error(*file.fault);
      if (!file.root && trees_.passes_over(file)) return std::nullopt;
      if (!is_encrypted) {
        examine_plaintext(file, status);
      } else if (!examine_encrypted(file, status)) {
        return std::nullopt;
      }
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

  void take_rule(const Input& file, Side side, FileStatus& status) {
    const Audience::Choice choice = audience_.for_file(file, side);
    status.rule = choice.rule();
    const auto [known, is_new] = of_rule_.try_emplace(status.rule);
    if (is_new) {
      known->second.wanted = join_identities(choice.recipients.plan(context_));
      audience_.check_patterns(*choice.place.value().tree);
    }
    status.wanted = &known->second.wanted;
  }

  // As a walk finds it where that can be, which saves resolving its path again.
  static Input other_side(const Input& file, const Place& place, const std::string& path) {
    return place.tree->real_output_directory() ? Input{path} : file.beside(path);
  }

  bool is_walked(std::string path) const {
    while (!named_.contains(path) && !os::is_root(path)) path = os::directory_of(path);
    return named_.contains(path);
  }

  // Returns false if its plaintext gets a turn.
  bool examine_encrypted(const Input& encrypted, FileStatus& status) {
    const auto place = trees_.place_of(encrypted, Side::encrypted);
    std::optional<Input> plaintext;
    if (place && (place->in_output || !place->tree->real_output_directory())) {
      plaintext = other_side(encrypted, *place, place->tree->plaintext_path(place->relative));
      plaintext->status = os::link_status_of(plaintext->path);
    }
    const bool has_plaintext = plaintext && plaintext->status && plaintext->status->is_regular();
    if (has_plaintext && is_walked(trees_.real_path(*plaintext)) && !trees_.passes_over(*plaintext))
      return false;
    if (has_plaintext) status.plaintext = plaintext->path;
    take_rule(encrypted, Side::encrypted, status);
    compare(has_plaintext ? &*plaintext : nullptr, encrypted, status);
    if (!plaintext || has_plaintext) return true;
    const Pair pair = index_.pair_of(*plaintext, encrypted);
    index_.note_if_removed(pair);
    if (const auto next = index_.stricter_successor(pair)) {
      status.problems.push_back(Problem::left_behind);
      status.error = left_behind({pair.plaintext, encrypted.path}, *next);
    }
    return true;
  }

  void examine_plaintext(const Input& file, FileStatus& status) {
    const auto place = trees_.place_of(file, Side::plaintext);
    const Input encrypted =
        place ? other_side(file, *place, place->tree->encrypted_path(place->relative)) : Input();
    if (place && !place->in_output && os::link_status_of(encrypted.path)) {
      status.encrypted = encrypted.path;
      take_rule(file, Side::plaintext, status);
      return compare(&file, encrypted, status);
    }
    if (peek_header(file.path)) {
      std::swap(status.plaintext, status.encrypted);  // it only lacks the suffix
      take_rule(file, Side::encrypted, status);
      return compare(nullptr, file, status);
    }
    if (place && place->in_output) return status.problems.push_back(Problem::plaintext_in_output);
    if (file.root && identity_of(file.path).secret)
      return status.problems.push_back(Problem::secret_key);
    take_rule(file, Side::plaintext, status);
    status.problems.push_back(index_.has_lost_its_copy(index_.pair_of(file, encrypted))
                                  ? Problem::encrypted_copy_gone
                                  : Problem::not_encrypted);
  }

  void compare(const Input* plaintext, const Input& encrypted, FileStatus& status) {
    // Opening a pipe would wait for ever.
    if (const auto found = os::status_of(encrypted.path); found && !found->is_regular()) {
      throw Error(Reason::invalid, "is not a regular file");
    }
    const io::InputFile file(encrypted.path);
    const UnverifiedHeader header = read_unverified_header(file);
    if (!is_whole(header))
      throw Error(Reason::damaged, "is cut short, or has bytes added at its end");
    status.access = join_identities(header.header.stanzas);
    OfRule& known = of_rule_.at(status.rule);
    if (!std::ranges::equal(status.access, known.last, have_one_access)) {
      known.problems = differences_of(status.access, known.wanted);
      known.last = status.access;
    }
    status.problems = known.problems;
    if (status.rule->pad && !header.header.payload.padded)
      status.problems.push_back(Problem::not_padded);
    if (plaintext == nullptr) return;
    const Pair pair = index_.pair_of(*plaintext, encrypted);
    // Plaintexts may have a private repository, whose mirror lies elsewhere.
    if (git_.is_tracked(pair.plaintext) &&
        (pair.is_side_by_side() || git_.is_tracked(pair.encrypted)))
      status.problems.push_back(Problem::plaintext_tracked);
    const Changed changed =
        index_.which_changed(pair, io::InputFile(plaintext->path), file, header, keys_);
    constexpr std::array problems = {Problem::outdated, Problem::encrypted_is_newer,
                                     Problem::both_changed, Problem::origin_unknown};
    if (changed != Changed::neither)
      status.problems.push_back(problems.at(static_cast<std::size_t>(changed) - 1));
  }

  const Context& context_;
  Audience& audience_;
  Trees& trees_;
  const KeysAtHand& keys_;
  SyncIndex index_;
  GitExclusions git_;
  std::set<std::string> named_;
  std::map<const Rule*, OfRule> of_rule_;
};

}  // namespace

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
  if (!to_rule.unrevoked.empty() || to_rule.restores || to_rule.expiry_dropped)
    problems.push_back(Problem::revokes_more);
  return problems;
}

void check_status(const Context& context, Audience& audience, const Strings& paths,
                  const KeysAtHand& keys, const std::function<void(const FileStatus&)>& report) {
  Trees& trees = audience.trees();
  Strings tops = paths;
  if (tops.empty()) tops = {trees.working() != nullptr ? trees.working()->root() : "."};
  bool has_rules = trees.working() != nullptr;
  for (const std::string& path : tops) {
    const std::vector<Place> places = trees.places_of({path, os::status_of(path)}, Side::plaintext);
    if (!places.empty()) audience.check_patterns(*places[0].tree);
    has_rules = has_rules || !places.empty();
  }
  if (!has_rules && !std::ranges::all_of(tops, is_vault)) throw no_rules_here();
  const Strings all = trees.with_encrypted_side(tops);
  StatusRun run(context, audience, all, keys);
  const auto take_vault = [&](const Input& vault) {
    report(status_of_vault(context, audience, vault));
  };
  visit_inputs(
      context, all,
      {.recursive = true, .passes_over = audience.passes_over(), .takes_vault = take_vault},
      [&](Input file) {
        if (paths.empty() && file.path.starts_with("./") && file.path != "./-")
          file.path.erase(0, 2);
        if (const auto status = run.examine(file)) report(*status);
      });
}

}  // namespace cpabe::ops
