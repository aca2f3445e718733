#include "files/tree/tree.hpp"

#include "base/text.hpp"
#include "files/batch.hpp"
#include "files/loading.hpp"
#include "io/text_file.hpp"

namespace cpabe::ops {
namespace {

// On Windows, a first slash stands for the top of the current drive.
bool is_rooted(const std::string& path) { return path.starts_with('/') || os::is_absolute(path); }

std::optional<Error> distrust_of(const std::string& path) {
  for (const auto& status : {os::link_status_of(path), os::status_of(path)}) {
    const bool is_foreign = !status || status->owner == os::Status::Owner::another_user;
    if (!is_foreign && (status->is_link() || (status->mode & 0002) == 0)) continue;
    return Error(Reason::rules_untrusted,
                 std::string(is_foreign ? "belongs to another user" : "can be written by all") +
                     ", so its rules are not used")
        .about(printable(path));
  }
  return std::nullopt;
}

}  // namespace

Tree::Tree(std::string rules_path, std::string working_directory, bool is_named)
    : rules_path_(std::move(rules_path)),
      working_directory_(std::move(working_directory)),
      root_(os::resolved(os::directory_of(rules_path_))),
      distrust_(is_named ? std::nullopt : distrust_of(rules_path_)) {
  if (os::status_of_input(rules_path_) && !os::is_regular_file(rules_path_)) {
    throw Error(Reason::invalid, "is not a regular file",
                "rules must lie in the directory that they are for")
        .about(io::InputFile::shown(rules_path_));
  }
  io::InputFile file(rules_path_);
  rules_ = Rules::read(io::read_up_to(file, max_rules_bytes), printable(rules_path_));
  own_files_.push_back(file.status().id);
  for (const std::string& path : public_keys()) {
    if (const auto key = os::status_of(path)) own_files_.push_back(key->id);
  }
  if (!rules_.output_directory) return;
  const std::string& given = *rules_.output_directory;
  const std::string output = os::resolved_as_far_as_it_exists(
      is_rooted(given) ? os::typed_path(given) : os::join(root_, given));
  if (output == root_) return;
  if (os::path_below(output, root_)) {
    throw Error(Reason::invalid, "its output_dir contains the rules themselves",
                "name a directory inside the tree, or one apart from it")
        .about(printable(rules_path_));
  }
  output_ = output;
}

std::string Tree::shortened(const std::string& path) const {
  const std::string relative = os::path_from(working_directory_, path);
  return os::as_file_name(relative);
}

Strings Tree::public_keys() const {
  Strings paths;
  for (const std::string& path : rules_.public_keys) {
    const bool as_written = is_rooted(path) || (root_ == working_directory_ && path != "-");
    paths.push_back(public_key_at(as_written ? os::typed_path(path) : os::join(root(), path)));
  }
  return paths;
}

std::optional<std::string> Tree::relative_path(const std::string& path) const {
  return os::path_below(has_in_output(path) ? output_.value() : root_, path);
}

std::string Tree::plaintext_path(const std::string& relative) const {
  return shortened(os::join(root_, relative));
}

std::string Tree::encrypted_path(const std::string& relative) const {
  return shortened(os::join(output_.value_or(root_), relative).append(ciphertext_suffix));
}

}  // namespace cpabe::ops
