#include "files/tree/survey.hpp"

#include "base/text.hpp"
#include "files/git.hpp"
#include "files/pair_log.hpp"

namespace cpabe::ops {

Survey::Survey(const Context& context, Trees& trees, const Tree& tree, MayBeWider may_be_wider)
    : context_(context),
      trees_(trees),
      tree_(tree),
      may_be_wider_(std::move(may_be_wider)),
      entry_("patterns/" + identity_of_directory(tree.real_root())) {
  // The patterns that have matched here, a line each. None holds a control character.
  const std::string matched =
      context.memory != nullptr ? context.memory->read(entry_).value_or("") : "";
  for (const Rule& rule : tree.rules().list) {
    for (const Glob& glob : rule.paths) {
      if (rule.skip || (&rule == &tree.rules().list.back() && glob.text() == "*")) continue;
      patterns_.push_back({&rule, &glob, matched.find("\n" + glob.text() + "\t") != matched.npos});
    }
  }
  undecided_ = patterns_.size();
}

void Survey::prove(Pattern& pattern) {
  if (std::exchange(pattern.is_proven, true) || context_.memory == nullptr) return;
  context_.memory->append(entry_, "\n" + pattern.glob->text() + "\t");
}

std::vector<Survey::Pattern*> Survey::see(const std::string& relative, bool is_directory) {
  std::vector<Pattern*> hidden;
  if (undecided_ == 0) return hidden;
  const Strings names = names_in_path(relative);
  const Rule* first = nullptr;
  for (Pattern& pattern : patterns_) {
    if (pattern.is_first ||
        !(is_directory ? pattern.glob->covers_directory(names) : pattern.glob->matches(names)))
      continue;
    prove(pattern);
    if (is_directory) continue;
    if (first == nullptr) first = tree_.rules().find(names);
    if (first == pattern.rule) {
      pattern.is_first = true;
      --undecided_;
      continue;
    }
    if (pattern.hidden_by == nullptr || (!first->skip && may_be_wider_(*first, *pattern.rule))) {
      pattern.hidden_by = first;
      pattern.hidden_file = relative;
    }
    hidden.push_back(&pattern);
  }
  return hidden;
}

void Survey::see_stored(const std::string& real_path, bool is_directory) {
  std::string relative = tree_.relative_path(real_path).value();
  if (!is_directory) relative = without_ciphertext_suffix(relative);
  const std::string name = os::name_of(relative);
  if (!relative.empty() && name != rules_file_name && !belongs_to_git(name))
    see(relative, is_directory);
}

void Survey::walk() {
  if (std::exchange(has_walked_, true)) return;
  Strings tops = {tree_.real_root()};
  if (const auto& output = tree_.real_output_directory();
      output && !os::path_below(tops[0], *output))
    tops.push_back(*output);
  for (const std::string& top : tops) {
    const auto status = os::status_of(top);
    if (!status) continue;
    const auto look = [&](const os::Path& path, const std::string& relative,
                          const os::Status& own) {
      if (undecided_ == 0 || os::name_of(relative) == ".git" || tree_.is_own_file(own))
        return false;
      see_stored(path.text(), own.is_directory());
      return own.is_directory() &&
             trees_.root_above(os::join(path.text(), "x")) == tree_.real_root() &&
             !tree_.rules().skips_directory(tree_.relative_path(path.text()).value());
    };
    io::Walker().walk({top, status->id}, look, [](const Error&) {});
  }
  // A sparse checkout lacks files that the repository has.
  if (undecided_ == 0) return;
  for (const std::string& path : tracked_files(tree_.real_root())) see_stored(path, false);
}

std::string Survey::line_of(const Pattern& pattern) const {
  return printable(tree_.rules_path()) + ", line " + std::to_string(pattern.rule->line);
}

// It may only be that its own files do not exist yet, and the ones that do are well kept.
void Survey::refuse_if_hidden(const Pattern& pattern) {
  if (pattern.is_first || pattern.hidden_by == nullptr) return;
  const bool has_room = tree_.rules().find(pattern.glob->sample()) == pattern.rule;
  const Rule& earlier = *pattern.hidden_by;
  if (has_room &&
      (pattern.rule->optional || earlier.skip || !may_be_wider_(earlier, *pattern.rule)))
    return;
  throw Error(
      Reason::invalid,
      "the path " + in_quotes(pattern.glob->text()) + " never applies, because the rule on line " +
          std::to_string(earlier.line) + " matches first, as for " + in_quotes(pattern.hidden_file),
      std::string("the first rule that matches counts, so put the narrower one first") +
          (has_room ? "; if this one is for files that are yet to come, add optional = true" : ""))
      .about(line_of(pattern));
}

void Survey::check_file(const std::string& relative) {
  for (const Pattern* const pattern : see(relative)) {
    walk();
    refuse_if_hidden(*pattern);
  }
}

void Survey::check_new_file(const Rule& rule) {
  for (const Pattern& pattern : patterns_) {
    if (pattern.rule >= &rule) break;
    if (pattern.is_proven || pattern.rule->optional || !may_be_wider_(rule, *pattern.rule))
      continue;
    walk();
    if (pattern.is_proven) continue;
    const std::string& text = pattern.glob->text();
    const auto directory = pattern.glob->directory();
    throw Error(directory ? Reason::directory_unproven : Reason::pattern_unproven,
                "gets no rule, because the path " + in_quotes(text) + " (" + line_of(pattern) +
                    ") matches nothing, and may have been meant for it",
                text.ends_with(ciphertext_suffix)
                    ? "patterns match the plaintext's name, so leave out .cpabe"
                : text.find(".*") != text.npos || text.find_first_of("^$|+") != text.npos
                    ? "patterns are as in .gitignore, and are not regular expressions"
                    : "check its spelling and letter case")
        .with_values({tree_.plaintext_path(directory.value_or(""))});
  }
}

Strings Survey::check_all() {
  walk();
  Strings lines;
  for (const Pattern& pattern : patterns_) {
    refuse_if_hidden(pattern);
    if (pattern.is_proven || pattern.rule->optional) continue;
    lines.push_back(line_of(pattern) + ": the path " + in_quotes(pattern.glob->text()) +
                    " matches nothing yet");
  }
  return lines;
}

}  // namespace cpabe::ops
