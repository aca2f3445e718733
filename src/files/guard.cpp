#include "files/guard.hpp"

#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "files/loading.hpp"
#include "files/peek.hpp"
#include "files/source_record.hpp"
#include "files/vault/directory.hpp"
#include "format/age/forms.hpp"
#include "format/file_kind.hpp"

namespace cpabe::ops {
namespace {

// Records and a vault's files are lost with these, unless the same contents take their place.
std::optional<std::string> keys_held_in(const os::Path& path, const io::InputFile* original) {
  const auto old = peek_header(path);
  if (!old || old->header.payload.holds == format::Holds::contents) return std::nullopt;
  const format::Holds holds = old->header.payload.holds;
  const auto next = original != nullptr ? peek_header(*original) : std::nullopt;
  if (next && next->header.payload.holds == holds &&
      contents_id(next->header) == contents_id(old->header))
    return std::nullopt;
  return holds == format::Holds::data_key ? "a data key" : "a part of a vault";
}

// Nothing can make these again.
std::optional<std::string> irreplaceable(const os::Path& path,
                                         const io::InputFile* original = nullptr) {
  const FileIdentity identity = identity_of(path);
  if (identity.may_hold_keys) return keys_held_in(path, original);
  const format::FileKind kind = identity.kind;
  if (kind == format::FileKind::master_key || kind == format::FileKind::classic_master_key)
    return "a master key";
  if (kind == format::FileKind::age_file && load(path.text(), format::holds_master_identity)) {
    return "a master key, as an identity for age";
  }
  if (kind == format::FileKind::share || kind == format::FileKind::request_key) {
    return std::string(name_of(kind));
  }
  if (kind == format::FileKind::ledger) return "an authority's ledger";
  if (kind == format::FileKind::unknown && !may_read(path))
    return "unreadable, so it might be a master key";
  // A master key that is damaged may yet be mended.
  if (os::name_of(path.text()) == "master.json" && kind == format::FileKind::damaged) {
    return "a master key";
  }
  return std::nullopt;
}

}  // namespace

void Guard::add(Role role, const std::string& path, const std::optional<os::Status>& status) {
  const std::lock_guard lock(mutex_);
  if (os::Path(path).input_stream() == os::standard_input &&
      std::exchange(input_stream_taken_, true)) {
    throw Error(Reason::invalid, "two arguments both need standard input",
                "give one of them as a file");
  }
  if (status && (role != Role::input || !roles_.contains(status->id)))
    roles_[status->id] = {role, path};
}

void Guard::add_key(const std::string& path) { add(Role::key, path, os::status_of_input(path)); }

void Guard::add_input(const std::string& path, const std::optional<os::Status>& status) {
  add(Role::input, path, status);
}

void Guard::add_output(const std::string& path, const os::Status& status) {
  add(Role::output, path, status);
}

std::optional<Guard::Role> Guard::role_of(const os::Status& status) const {
  const std::lock_guard lock(mutex_);
  const auto found = roles_.find(status.id);
  if (found == roles_.end()) return std::nullopt;
  // Once another run has replaced that file, the system may give its inode to any new one.
  const auto& [role, path] = found->second;
  const auto now = os::status_of_input(path);
  return (now ? now->id == status.id : errno != ENOENT) ? std::optional(role) : std::nullopt;
}

bool Guard::is_input(const std::string& path) const {
  const auto status = os::status_of(path);
  return status && role_of(*status) == Role::input;
}

std::optional<std::string> Guard::vault_with(const os::Path& file) const {
  if (!guards_vaults_ || file.is_stream()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = vault_by_directory_.try_emplace(os::directory_of(file.text()));
  if (is_new) known->second = vault_at(known->first);
  return known->second;
}

std::optional<os::Status> Guard::check_output(const os::Path& path, bool force,
                                              const std::optional<os::Status>& passed,
                                              const io::InputFile* original) const {
  if (const auto vault = vault_with(path)) throw inside_vault(*vault).about(printable(path.text()));
  const auto status = status_of_output(path);
  const bool is_known = passed && os::is_unchanged(passed, status);
  if (status && (status->is_regular() || status->type == os::Status::Type::disk)) {
    std::optional<std::string> what =
        path.is_stream() || is_known ? std::nullopt : irreplaceable(path, original);
    if (const auto role = role_of(*status); role && !what) {
      what = role == Role::key     ? "a key or another file in use"
             : role == Role::input ? "an input"
                                   : "the output of another input";
    }
    if (what) {
      throw Error(Reason::system, "is " + *what + ", and is never overwritten",
                  "choose another name for the output")
          .about(path.is_stream() ? "standard output" : io::InputFile::shown(path.text()));
    }
  }
  if (!is_known || !force) io::OutputFile::check(path, force);
  return status;
}

std::optional<std::string> Guard::reason_to_keep(const os::Path& path,
                                                 const os::Status& status) const {
  if (role_of(status) == Role::key) return "a key or another file in use";
  if (vault_with(path)) return "a file of a vault";
  return irreplaceable(path);
}

}  // namespace cpabe::ops
