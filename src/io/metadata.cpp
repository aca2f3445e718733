#include "io/metadata.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <map>

#include "io/system.hpp"

namespace cpabe::io {
namespace {

std::map<std::string, std::string> extended_attributes(int file, const std::string& subject) {
  std::string list(XATTR_LIST_MAX, '\0'), value(XATTR_SIZE_MAX, '\0');
  const ssize_t list_size = flistxattr(file, list.data(), list.size());
  if (list_size < 0 && errno != ENOTSUP) throw system_failure("read its attributes", subject);
  std::map<std::string, std::string> attributes;
  for (ssize_t at = 0; at < list_size;) {
    const std::string name(list.c_str() + at);
    at += static_cast<ssize_t>(name.size()) + 1;
    // These two are the kernel's own digests of the old contents.
    if (name == "security.ima" || name == "security.evm") continue;
    const ssize_t size = fgetxattr(file, name.c_str(), value.data(), value.size());
    if (size < 0) throw system_failure("read its attributes", subject);
    attributes[name] = value.substr(0, static_cast<std::size_t>(size));
  }
  return attributes;
}

}  // namespace

void copy_metadata(int from, int to, const std::string& subject) {
  const auto original = status_of(from), copy = status_of(to);
  if (!original || !copy) throw system_failure("read its attributes", subject);
  // A change of owner clears other things, so it comes first.
  if ((original->st_uid != copy->st_uid || original->st_gid != copy->st_gid) &&
      fchown(to, original->st_uid, original->st_gid) != 0) {
    throw Error(Failure::system, system_failure("keep its owner and group", subject).what(),
                "run this as the file's owner, or as root");
  }

  // The new file may have inherited its directory's default ACL, or have the right label already.
  auto wanted = extended_attributes(from, subject);
  for (const auto& [name, value] : extended_attributes(to, subject)) {
    const auto same_name = wanted.find(name);
    if (same_name != wanted.end()) {
      if (same_name->second == value) wanted.erase(same_name);
    } else if (!name.starts_with("security.") && fremovexattr(to, name.c_str()) != 0) {
      throw system_failure("keep its attributes", subject);
    }
  }
  // Backwards, so that user.* are set before an ACL can take away the right to write them.
  for (auto entry = wanted.rbegin(); entry != wanted.rend(); ++entry) {
    if (fsetxattr(to, entry->first.c_str(), entry->second.data(), entry->second.size(), 0) != 0) {
      throw system_failure("keep its attributes", subject);
    }
  }
  if (fchmod(to, original->st_mode & 07777) != 0) throw system_failure("keep its mode", subject);
}

}  // namespace cpabe::io
