// What a vault says without a key: its revisions, and the headers of its parts. Anyone may have
// written all of it.
#pragma once

#include "core/vault/storage.hpp"
#include "format/container/header.hpp"
#include "format/vault/revision.hpp"

namespace cpabe::ops {

std::vector<format::RevisionName> revisions_in(VaultStorage& storage);  // sorted

struct VaultHistory {
  // A revision that no other follows.
  struct Head {
    format::RevisionName name;
    std::optional<format::Revision> revision = {};
    std::optional<Error> fault = {};  // if there is none
  };

  explicit VaultHistory(VaultStorage& storage);

  // Throws unless there is exactly one head, and it can be read.
  const format::Revision& current() const;
  bool needs_resolving() const { return heads.size() > 1 || (!heads.empty() && heads[0].fault); }

  std::string name;  // how messages call the vault
  std::vector<format::RevisionName> revisions;
  std::vector<Head> heads;                  // the highest first
  std::vector<format::VaultId> superseded;  // parts that are there, and that only the others list
  std::vector<format::VaultId> unlisted;    // parts that are there, and that none lists; sorted
  std::optional<format::RevisionName> absent;  // the highest that is followed, and is not there
};

// Throws for a file that is not there.
std::unique_ptr<io::Source> open_arrived(VaultStorage& storage, const std::string& file);
// What to report for an error in reading a part: damage of any kind is told alike.
Error fault_of_part(const Error& error, const std::string& shown);
Error part_not_as_listed();
Error part_superseded(const VaultStorage& storage, const format::VaultId& part);

struct UnverifiedPart {
  // It reads the whole file, and throws nothing.
  UnverifiedPart(VaultStorage& storage, const format::ListedPart& part);
  // For one that no revision lists. It is taken as it is.
  UnverifiedPart(VaultStorage& storage, const format::VaultId& name);

  format::ListedPart listed;
  std::optional<format::Header> header;
  Digest payload{};  // a digest, which rewrapping does not change
  std::uint64_t size = 0;
  std::optional<Error> fault;  // it is missing, damaged or not as it is listed
};

// As in messages and in JSON: the policies of a part, with "or" between them.
std::string policy_of_part(std::span<const format::Stanza> access);

}  // namespace cpabe::ops
