#include "files/tree/trees.hpp"

#include "base/text.hpp"

namespace cpabe::ops {

const Rule& Place::require_policy() const {
  const std::string name = printable(tree->rules_path());
  if (rule() == nullptr) throw Error(Reason::no_rule, "no rule of " + name + " matches it");
  if (!rule()->skip) return *rule();
  throw Error(Reason::no_rule, "the rule on line " + std::to_string(rule()->line) + " of " + name +
                                   " says to skip it");
}

Error no_rules_here() {
  return {Reason::no_rules, "there is no .cpabe.toml in this directory or above it"};
}

// Not before it is needed, so that a run from stream to stream looks at no directory.
void Trees::start() {
  if (!working_directory_.empty()) return;
  working_directory_ = os::is_missing(os::absolute(".")) ? "/" : os::resolved(".");
  working_ = named_rules_ ? load(os::resolved_as_far_as_it_exists(os::directory_of(*named_rules_)),
                                 *named_rules_, true)
                          : nearest(working_directory_);
  if (working_ != nullptr) chosen_.push_back(working_);
}

const Trees::Found* Trees::load(const std::string& root, const std::string& rules_path,
                                bool is_named) {
  Found& found = by_root_.try_emplace(root, Found{root}).first->second;
  try {
    found.tree.emplace(rules_path, working_directory_, is_named);
  } catch (const Error& error) {
    found.fault = error;
  }
  return &found;
}

const Trees::Found* Trees::nearest(const std::string& directory) {
  if (const auto known = by_directory_.find(directory); known != by_directory_.end())
    return known->second;
  const Found* found = os::is_root(directory) ? nullptr : nearest(os::directory_of(directory));
  const std::string rules = os::join(directory, rules_file_name);
  if (by_root_.contains(directory)) {
    found = &by_root_.at(directory);
  } else if ((found == nullptr || !found->tree || found->tree->distrust() ||
              !found->tree->has_in_output(directory)) &&
             os::link_status_of(rules)) {
    found = load(directory, os::path_from(working_directory_, rules), false);
  }
  return by_directory_[directory] = found;
}

const Trees::Found* Trees::found_in(const std::string& directory) {
  start();
  for (const Found* const found : chosen_) {
    if (found->tree && found->tree->has_in_output(directory)) return found;
  }
  return nearest(directory);
}

const Tree* Trees::working() {
  const std::lock_guard lock(mutex_);
  start();
  return working_ != nullptr ? &working_->require() : nullptr;
}

// Where it really is, and then the path as it was written, if that leads there too: after a link,
// ".." does not lead where the text suggests.
const Strings& Trees::forms_of_directory(const std::string& path) {
  start();
  Strings& forms = forms_[path];
  if (!forms.empty()) return forms;
  const std::string whole = os::is_absolute(path) ? path : os::join(working_directory_, path),
                    written = os::directory_of(os::without_dots(os::join(whole, "x")));
  forms = {written == working_directory_ && whole.find("..") == whole.npos
               ? written
               : os::resolved_as_far_as_it_exists(whole)};
  if (written != forms[0] && os::resolved_as_far_as_it_exists(written) == forms[0])
    forms.push_back(written);
  return forms;
}

Strings Trees::forms_of(const Input& file) {
  if (!file.root && file.status && file.status->is_directory())
    return forms_of_directory(file.path);
  Strings forms = forms_of_directory(file.root ? file.root->path : os::directory_of(file.path));
  for (std::string& form : forms)
    form = os::join(form, file.root ? file.below_root : os::name_as_stored(file.path));
  return forms;
}

std::string Trees::real_path(const Input& file) {
  const std::lock_guard lock(mutex_);
  return forms_of(file)[0];
}

std::vector<Place> Trees::places_of(const Input& file, Side side) {
  std::vector<Place> places;
  if (os::Path(file.path).is_stream()) return places;
  const std::lock_guard lock(mutex_);
  Strings forms = forms_of(file);
  if (!file.root && os::target_of_link(file.path) && os::status_of(file.path))
    forms.push_back(os::resolved(file.path));
  const bool is_directory = file.status && file.status->is_directory();
  for (const std::string& form : forms) {
    const Found* const found = found_in(is_directory ? form : os::directory_of(form));
    if (found == nullptr) continue;
    const Tree& tree = found->require();
    std::string relative = tree.relative_path(form).value();
    if (side == Side::encrypted) relative = without_ciphertext_suffix(relative);
    places.push_back({&tree, relative, tree.rules().find_all(relative), tree.has_in_output(form)});
  }
  return places;
}

std::optional<Place> Trees::place_of(const Input& file, Side side) {
  const std::vector<Place> places = places_of(file, side);
  for (const Place& other : places) {
    if (other.rule() == places[0].rule()) continue;
    throw Error(Reason::invalid,
                "a symbolic link makes it both " + in_quotes(places[0].relative) + " and " +
                    in_quotes(other.relative) + ", which get different rules",
                "name it by its real path");
  }
  return places.empty() ? std::nullopt : std::optional(places[0]);
}

std::vector<const Tree*> Trees::all_found() {
  const std::lock_guard lock(mutex_);
  std::vector<const Tree*> all;
  for (const auto& [root, found] : by_root_) {
    if (found.tree) all.push_back(&found.tree.value());
  }
  return all;
}

std::optional<std::string> Trees::root_above(const std::string& real_path) {
  const std::lock_guard lock(mutex_);
  const Found* const found = found_in(os::directory_of(real_path));
  return found != nullptr ? std::optional(found->root) : std::nullopt;
}

bool Trees::is_part_of_rules(const Input& file) {
  const std::lock_guard lock(mutex_);
  const Found* const found = found_in(os::directory_of(real_path(file)));
  return found != nullptr && found->tree && found->tree->is_own_file(file.status.value());
}

bool Trees::passes_over(const Input& file) {
  const std::lock_guard lock(mutex_);
  const std::string path = real_path(file);
  const Found* const found = found_in(os::directory_of(path));
  if (found == nullptr) return false;
  const os::Status& status = file.status.value();
  if (!status.is_directory() && os::name_of(path) == rules_file_name) return true;
  if (!found->tree || found->tree->distrust()) return false;  // that is reported for each file
  const Tree& tree = *found->tree;
  if (status.is_directory()) {
    if (tree.has_in_output(path)) return false;
    const std::string relative = tree.relative_path(path).value();
    if (found_in(path) == found) return tree.rules().skips_directory(relative);
    // A tree inside this one is done by its own rules, unless these skip it as a whole.
    const Rule* const rule = tree.rules().find(names_in_path(relative), true);
    return rule != nullptr && rule->skip &&
           std::ranges::none_of(rule->paths, [](const Glob& glob) { return glob.text() == "*"; });
  }
  try {
    const auto place = place_of(file, Side::encrypted);
    return tree.is_own_file(status) || (place && place->rule() != nullptr && place->rule()->skip);
  } catch (const Error&) {
    return false;  // it is reported in its turn
  }
}

Strings Trees::with_encrypted_side(const Strings& paths) {
  const std::lock_guard lock(mutex_);
  Strings all = paths, covered;
  for (const std::string& path : paths) {
    if (os::is_directory(path)) covered.push_back(forms_of_directory(path)[0]);
  }
  for (const std::string& directory : Strings(covered)) {
    const Found* const found = found_in(directory);
    if (found == nullptr || !found->tree || found->tree->distrust() ||
        found->tree->has_in_output(directory))
      continue;
    const Tree& tree = *found->tree;
    if (!tree.real_output_directory()) continue;
    chosen_.push_back(found);
    const std::string relative = tree.relative_path(directory).value(),
                      &output = tree.real_output_directory().value(),
                      other = relative.empty() ? output : os::join(output, relative);
    const auto holds_it = [&](const std::string& one) {
      return os::path_below(one, other).has_value();
    };
    if (std::ranges::any_of(covered, holds_it) || !os::status_of(other)) continue;
    covered.push_back(other);
    all.push_back(tree.shortened(other));
  }
  return all;
}

}  // namespace cpabe::ops
