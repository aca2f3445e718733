#include "files/batch.hpp"

#include "base/text.hpp"
#include "files/peek.hpp"
#include "files/vault/directory.hpp"
#include "format/file_kind.hpp"
#include "platform/files.hpp"
#include "platform/new_file.hpp"

namespace cpabe::ops {
namespace {

void visit_directory(const Context& context, const io::Root& top, const Selection& selection,
                     const std::function<void(Input)>& visit) {
  const auto root = std::make_shared<const io::Root>(top);
  std::uint64_t passed = 0;
  const auto look = [&](const os::Path& path, const std::string& relative,
                        const os::Status& status) {
    Input input{path.text(), status, {}, root, relative};
    const std::string name = os::name_of(relative);
    if (belongs_to_git(name) || os::NewFile::is_temporary_name(name)) return false;
    if (selection.passes_over && selection.passes_over(input)) return false;
    if (status.is_directory() && !is_vault(path)) return true;
    if (status.is_directory()) {
      selection.takes_vault
          ? selection.takes_vault(input)
          : context.note(printable(input.path) + ": passed over, as it is a vault");
    } else if (!status.is_regular()) {
      ++passed;
    } else if (!selection.takes || selection.takes(input, path)) {
      visit(std::move(input));
    }
    return false;
  };
  io::Walker().walk(top, look, [&](const Error& error) { visit({top.path, {}, error}); });
  if (passed == 0) return;
  context.note(
      printable(top.path) + ": passed over " + with_commas(passed) +
      (passed == 1 ? " symbolic link or special file" : " symbolic links or special files"));
}

}  // namespace

std::string without_ciphertext_suffix(std::string_view path) {
  if (path.ends_with(ciphertext_suffix)) path.remove_suffix(ciphertext_suffix.size());
  return std::string(path);
}

bool claims_to_be_ciphertext(const os::Path& path) {
  return path.text().ends_with(ciphertext_suffix) || is_ciphertext(identify_file(path));
}

std::string Input::relative() const {
  if (!root) return os::name_of(path);
  const std::string name = os::name_of(root->path);
  return os::join(name == "." || name == ".." || name == "/" ? "" : name, below_root);
}

Input Input::beside(const std::string& other) const {
  if (!root) return {other};
  return {
      other, {}, {}, root, below_root.substr(0, below_root.rfind('/') + 1) + os::name_of(other)};
}

Selection Selection::of_ciphertexts(bool recursive, PassesOver passes_over, bool with_old_files) {
  const auto takes = [with_old_files](const Input&, const os::Path& path) {
    return claims_to_be_ciphertext(path) ||
           (with_old_files && identify_file(path) == format::FileKind::classic_ciphertext);
  };
  return {recursive, takes, std::move(passes_over)};
}

void visit_inputs(const Context& context, std::span<const std::string> paths,
                  const Selection& selection, const std::function<void(Input)>& visit) {
  for (const std::string& path : paths) {
    Input input{path, os::status_of_input(path)};
    if (!input.status) {
      input.fault = os::system_failure("open", io::InputFile::shown(path));
    } else if (input.status->is_directory() && is_vault(path)) {
      if (selection.takes_vault) {
        selection.takes_vault(input);
        continue;
      }
      input.fault = Error(Reason::is_a_vault, "is a vault");
    } else if (input.status->is_directory() && selection.recursive && !os::Path(path).is_stream()) {
      visit_directory(context, {path, input.status->id}, selection, visit);
      continue;
    } else if (input.status->is_directory()) {
      input.fault = Error(Reason::input_is_directory, "is a directory");
    }
    visit(std::move(input));
  }
}

std::vector<Input> gather(const Context& context, std::span<const std::string> paths,
                          const Selection& selection) {
  std::vector<Input> inputs;
  visit_inputs(context, paths, selection, [&](Input input) { inputs.push_back(std::move(input)); });
  return inputs;
}

}  // namespace cpabe::ops
