#include "files/keys/key_directory.hpp"

#include "base/text.hpp"
#include "files/keys/sources.hpp"
#include "files/loading.hpp"
#include "files/peek.hpp"
#include "format/keys/key_files.hpp"
#include "platform/files.hpp"

namespace cpabe::ops {
namespace {

bool seems_meant_as_key(const std::string& path) {
  using enum format::FileKind;
  const format::FileKind kind = identify_file(path);
  return kind == user_key || kind == sealed_key || kind == master_key || path.ends_with(".key");
}

format::SecretKey load_user_key(const std::string& path) {
  const auto status = os::status_of(path);
  if (!status) throw os::system_failure("open", path);
  // Opening a pipe would wait for ever.
  if (!status->is_regular()) throw Error(Reason::invalid, "is not a regular file");
  format::SecretKey key = load_secret_key(path);
  if (key.holder) return key;
  throw Error(Reason::invalid, "is a master key, which is never taken from a directory",
              "name its file");
}

}  // namespace

KeyDirectory KeyDirectory::read(const std::string& path) {
  KeyDirectory directory{path, {}, {}};
  for (const std::string& name : os::names_in(path)) {
    const std::string file = os::join(path, name);
    if (name.starts_with('.') || !seems_meant_as_key(file)) continue;
    try {
      directory.files.push_back({file, load_user_key(file)});
    } catch (const Error& error) {
      directory.passed_over.push_back(error.about(printable(file)));
    }
  }
  return directory;
}

void KeyDirectory::require_a_key() const {
  if (!files.empty()) return;
  if (!passed_over.empty()) throw Error(passed_over.front());
  throw Error(Reason::no_key, "holds no key").about(printable(path));
}

std::vector<std::string> key_files_in(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (!KeySource::file(path).is_directory()) {
      files.push_back(path);
      continue;
    }
    const KeyDirectory directory = KeyDirectory::read(path);
    directory.require_a_key();
    for (const KeyDirectory::File& file : directory.files) files.push_back(file.path);
  }
  return files;
}

}  // namespace cpabe::ops
