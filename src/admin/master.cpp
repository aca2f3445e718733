#include "admin/master.hpp"

#include "files/loading.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::ops {

Master::Master(Guard& guard, authority::Directory directory, const std::optional<std::string>& path,
               Unlock unlock)
    : directory_(std::move(directory)), unlock_(std::move(unlock)) {
  const std::string source = path.value_or(directory_.master_key);
  name_ = io::InputFile::shown(source);
  if (!path && os::is_missing(source)) {
    throw Error(Reason::master_key_missing, "is missing").about(name_);
  }
  for (const std::string& used : {source, directory_.public_key, directory_.ledger})
    guard.add_key(used);
  key_ = load_master_key(source);
}

Master::Master(Guard& guard, authority::Directory directory, format::SecretKey key)
    : directory_(std::move(directory)), key_(std::move(key)) {
  for (const std::string& used : {directory_.public_key, directory_.ledger}) guard.add_key(used);
}

const format::SecretKey& Master::unlocked() {
  if (key_.protection) unlock_(key_, name_);
  return key_;
}

authority::Authority Master::open(const Context& context, const authority::OpenOptions& opening) {
  return {context, directory_, opening.dry_run ? key_ : unlocked(), opening};
}

Publication Publication::of(const authority::Authority& authority) {
  return {authority.directory().public_key, authority.state_as_found(), authority.state()};
}

}  // namespace cpabe::ops
