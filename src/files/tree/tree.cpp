#include "files/tree/tree.hpp"

#include "base/text.hpp"
#include "io/text_file.hpp"

namespace cpabe::ops {
namespace {

using os::path_below;
using os::resolved_as_far_as_it_exists;

std::string absolute_form(const std::string& base, const std::string& path) {
  return path.starts_with('/') ? path : os::join(base, path);
}

void require_trusted(const std::string& path) {
  for (const auto& status : {os::link_status_of(path), os::status_of(path)}) {
    if (!status) throw os::system_failure("open", path);
    const bool is_foreign = status->owner == os::Status::Owner::another_user;
    if (is_foreign || (!status->is_link() && (status->mode & 0002) != 0)) {
      throw Error(Reason::rules_untrusted,
                  std::string(is_foreign ? "belongs to another user" : "can be written by all") +
                      ", so its rules are not used")
          .about(printable(path));
    }
  }
}

}  // namespace

std::optional<std::string> nearest_directory_with_rules(std::string real_directory) {
  for (;; real_directory = os::directory_of(real_directory)) {
    if (os::link_status_of(os::join(real_directory, std::string(rules_file_name))))
      return real_directory;
    if (real_directory == "/") return std::nullopt;
  }
}

std::optional<std::string> find_rules(const std::string& directory) {
  const auto root = nearest_directory_with_rules(resolved_as_far_as_it_exists(directory));
  if (!root) return std::nullopt;
  const std::string path = os::path_from(os::resolved("."), os::join(*root, rules_file_name));
  require_trusted(path);
  return path;
}

Tree::Tree(const std::string& rules_path)
    : rules_path_(rules_path),
      working_directory_(os::resolved(".")),
      root_(os::resolved(os::directory_of(rules_path))) {
  const auto status = os::status_of(rules_path);
  if (rules_path == "-" || (status && !status->is_regular())) {
    throw Error(Reason::invalid, "is not a regular file",
                "rules must lie in the directory that they are for")
        .about(io::InputFile::shown(rules_path));
  }
  io::InputFile file(rules_path);
  rules_ = Rules::read(io::read_up_to(file, max_rules_bytes), printable(rules_path));
  own_files_.push_back(file.status().id);
  for (const std::string& path : public_keys()) {
    if (const auto key = os::status_of(path)) own_files_.push_back(key->id);
  }
  if (!rules_.output_directory) return;
  const std::string output =
      resolved_as_far_as_it_exists(absolute_form(root_, *rules_.output_directory));
  if (output == root_) return;
  if (path_below(output, root_)) {
    throw Error(Reason::invalid, "its output_dir contains the rules themselves",
                "name a directory inside the tree, or one apart from it")
        .about(printable(rules_path));
  }
  output_ = output;
}

std::string Tree::from_working_directory(const std::string& absolute) const {
  std::string path = path_below(working_directory_, absolute).value_or("");
  if (path == "-") return "./-";
  if (!path.empty()) return path;
  return os::path_from(working_directory_, absolute);
}

Strings Tree::public_keys() const {
  Strings paths;
  for (const std::string& path : rules_.public_keys) {
    const bool as_written = path.starts_with('/') || (root_ == working_directory_ && path != "-");
    paths.push_back(as_written ? path : os::join(root(), path));
  }
  return paths;
}

// Where the name really is, then the path as it was written, then where a last link leads.
Strings Tree::forms_of(const std::string& path, bool is_directory) const {
  const std::string absolute = absolute_form(working_directory_, path),
                    target = resolved_as_far_as_it_exists(absolute);
  Strings forms = {is_directory ? target
                                : os::join(resolved_as_far_as_it_exists(os::directory_of(absolute)),
                                           os::name_of(absolute))};
  const std::string written = os::without_dots(absolute);
  for (const std::string& form :
       {os::join(os::directory_of(written), os::name_of(written)), target}) {
    // After a link, ".." does not lead where the text suggests.
    if (std::ranges::count(forms, form) == 0 && resolved_as_far_as_it_exists(form) == target)
      forms.push_back(form);
  }
  return forms;
}

Strings Tree::forms_of(const Input& file) const {
  if (!file.root) return forms_of(file.path, file.status && file.status->is_directory());
  const std::lock_guard lock(mutex_);
  Strings& of_root = forms_of_roots_[file.root->path];
  if (of_root.empty()) of_root = forms_of(file.root->path, true);
  Strings forms;
  for (const std::string& form : of_root) forms.push_back(os::join(form, file.below_root));
  return forms;
}

std::optional<std::string> Tree::relative_path(const std::string& absolute, Side side) const {
  if (side == Side::plaintext) return path_below(root_, absolute);
  auto relative = output_ ? path_below(*output_, absolute) : std::nullopt;
  if (!relative) relative = path_below(root_, absolute);
  if (relative && relative->ends_with(ciphertext_suffix)) {
    relative->resize(relative->size() - ciphertext_suffix.size());
  }
  return relative;
}

bool Tree::has_own_rules(const std::string& relative_directory) const {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = own_rules_.emplace(relative_directory, false);
  if (is_new) {
    const std::string path = os::join(relative_directory, std::string(rules_file_name));
    entry->second = os::link_status_of(os::join(root_, path)).has_value();
  }
  return entry->second;
}

std::optional<Tree::Place> Tree::place_of(const Input& file, Side side) const {
  std::optional<Place> place;
  if (file.path == "-") return place;
  for (const std::string& form : forms_of(file)) {
    const auto relative = relative_path(form, side);
    if (!relative) continue;
    for (std::size_t end = 0; (end = relative->find('/', end + 1)) != relative->npos;) {
      if (!has_own_rules(relative->substr(0, end))) continue;
      throw Error(Reason::invalid,
                  "lies in " + in_quotes(relative->substr(0, end)) + ", which has rules of its own",
                  "run this from that directory");
    }
    const Rule* const rule = rules_.find(*relative);
    if (!place) place = {*relative, rule};
    if (place->rule == rule) continue;
    throw Error(Reason::invalid,
                "a symbolic link makes it both " + in_quotes(place->relative) + " and " +
                    in_quotes(*relative) + ", which get different rules",
                "name it by its real path");
  }
  return place;
}

Tree::Place Tree::require_policy(const Input& file, Side side) const {
  const std::string rules = printable(rules_path_);
  const auto place = place_of(file, side);
  if (!place) {
    throw Error(Reason::outside_rules, file.path == "-"
                                           ? "has no path, so no rule of " + rules + " matches it"
                                           : "lies outside the directory of " + rules);
  }
  if (place->rule == nullptr) throw Error(Reason::no_rule, "no rule of " + rules + " matches it");
  if (place->rule->skip) {
    throw Error(Reason::no_rule, "the rule on line " + std::to_string(place->rule->line) + " of " +
                                     rules + " says to skip it");
  }
  return *place;
}

std::string Tree::plaintext_path(const Place& place) const {
  return from_working_directory(os::join(root_, place.relative));
}

std::string Tree::encrypted_path(const Place& place) const {
  return from_working_directory(
      os::join(output_.value_or(root_), place.relative + std::string(ciphertext_suffix)));
}

bool Tree::is_in_output_directory(const Input& file) const {
  return output_ && file.path != "-" && path_below(*output_, real_path(file));
}

bool Tree::passes_over_directory(const Context& context, const Input& found) const {
  const auto relative = relative_path(real_path(found), Side::plaintext);
  if (!relative || is_in_output_directory(found)) return false;
  if (rules_.skips_directory(*relative)) return true;
  if (relative->empty() || !has_own_rules(*relative)) return false;
  const Rule* const rule = rules_.find(os::join(*relative, std::string(rules_file_name)));
  if (rule == nullptr || !rule->skip) {
    context.warn(
        Error(Reason::skipped_in_walk, "skipped, because it has rules of its own",
              "run this from that directory too; a rule with skip = true ends this warning")
            .about(printable(found.path)));
  }
  return true;
}

bool Tree::passes_over(const Context& context, const Input& found) const {
  const os::Status& status = found.status.value();
  const std::string path = real_path(found);
  if (("/" + relative_path(path, Side::encrypted).value_or(path) + "/").find("/.git/") !=
      path.npos) {
    return true;
  }
  if (status.is_directory()) return passes_over_directory(context, found);
  if (os::name_of(path) == rules_file_name || std::ranges::count(own_files_, status.id) != 0) {
    return true;
  }
  try {
    const auto place = place_of(found, Side::encrypted);
    return place && place->rule != nullptr && place->rule->skip;
  } catch (const Error&) {
    return false;  // it is reported in its turn
  }
}

Strings Tree::with_encrypted_side(const Strings& paths) const {
  if (!output_) return paths;
  Strings all = paths, covered;
  for (const std::string& path : paths) {
    const auto status = os::status_of(path);
    if (status && status->is_directory()) covered.push_back(real_path({path, status}));
  }
  for (const std::string& directory : Strings(covered)) {
    const auto relative = path_below(root_, directory);
    if (!relative || path_below(*output_, directory)) continue;
    const std::string other = relative->empty() ? *output_ : os::join(*output_, *relative);
    const auto holds_it = [&](const std::string& one) {
      return path_below(one, other).has_value();
    };
    if (std::ranges::any_of(covered, holds_it) || !os::status_of(other)) continue;
    covered.push_back(other);
    all.push_back(from_working_directory(other));
  }
  return all;
}

}  // namespace cpabe::ops
