// A vault as some keys see it: the entries of the parts that they open, and their contents.
#pragma once

#include <map>

#include "base/json.hpp"
#include "core/decryption.hpp"
#include "core/replacement.hpp"
#include "core/vault/history.hpp"
#include "format/vault/object.hpp"

namespace cpabe::ops {

using format::VaultEntry;

struct VaultOptions {
  std::shared_ptr<const TrustedSigners> signers = {};  // null if no signer is demanded
  bool checks_rows = false;                            // also those that the keys do not use
};

// A part whose digest, vault, signer and entries have all been checked.
struct OpenedPart {
  // Throws a denial as it is, and any other error as `fault_of_part` gives it. `room` is how many
  // bytes of parts may still be read, and goes down. With no `vault`, it may be of any.
  OpenedPart(const Context& context, VaultStorage& storage, Keyring& keys,
             const std::optional<format::VaultId>& vault, const format::ListedPart& part,
             const VaultOptions& options, std::uint64_t& room);

  Protection protection;
  std::string policy;
  std::optional<SignerReport> signer;
  SecretBytes contents;
};

// As reading_object, from the storage. An error about the object has the entry's path as its
// subject.
Flow reading_entry(VaultStorage& storage, const VaultEntry& file, io::Sink& out);
// Nothing but its chunks is verified.
std::unique_ptr<format::SeekableObject> open_entry(VaultStorage& storage, const VaultEntry& file);

// Any thread may call it. The storage must outlive it.
class VaultView {
 public:
  // Throws if the vault has no one revision, or if the keys open none of its parts.
  VaultView(const Context& context, VaultStorage& storage, Keyring& keys, VaultOptions options);

  const VaultHistory& history() const { return history_; }
  const std::vector<OpenedPart>& parts() const { return parts_; }
  const std::vector<format::ListedPart>& denied_parts() const { return denied_; }
  // Of the parts that are missing, damaged or not signed as demanded. Their entries are left out.
  const std::vector<Error>& faults() const { return faults_; }

  // In the order of a walk, with each directory once. What has a path that another part claims too
  // goes to `contested`, unless it is a directory.
  using Visit = std::function<void(const VaultEntry&, const OpenedPart&)>;
  using Contested = std::function<void(const std::string& path, const Error&)>;
  void visit(const Visit& visit, const Contested& contested) const;

  // The regular file of that path, or an error. The second is for many calls, and makes an index.
  VaultEntry seek_file(const std::string& path) const;
  VaultEntry find_file(const std::string& path) const;
  Error not_found(const std::string& path) const;

  // For an output that gets its name only afterwards: it may throw after it has written.
  Flow writing_unnamed(const VaultEntry& file, io::Sink& out) const {
    return reading_entry(storage_, file, out);
  }
  // These two are for bytes that are used at once. Under a demand they come from a private copy
  // whose digest has been checked.
  Flow writing(const VaultEntry& file, io::Sink& out) const;
  std::unique_ptr<format::SeekableObject> open(const VaultEntry& file) const;

 private:
  void open_parts(const Context& context, Keyring& keys);

  VaultStorage& storage_;
  VaultOptions options_;
  VaultHistory history_;
  std::vector<OpenedPart> parts_;
  std::vector<format::ListedPart> denied_;
  std::vector<Error> faults_, denials_;
  mutable std::once_flag indexed_;
  mutable std::map<Digest, std::optional<VaultEntry>> by_path_;  // nothing if it is contested
};

// As cpabe-vault(1) lists them.
Json facts_about(const VaultEntry& entry, const std::string& policy);
std::string time_of(const VaultEntry& entry);  // 2027-03-01T09:30:00Z

}  // namespace cpabe::ops
