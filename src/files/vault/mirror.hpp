// The state of one run that mirrors a directory. Its steps are declared at the end, and each has a
// file of its own.
#pragma once

#include <map>

#include "files/vault/listing.hpp"
#include "files/vault/put.hpp"
#include "files/vault/writer.hpp"

namespace cpabe::ops::mirroring {

using Outcome = VaultListener::Outcome;
using PartIndex = std::uint32_t;

// A file, a link or an empty directory, of the vault or of the source.
struct Item : ListedEntry {
  bool is_stored = false;  // all that it inherits, beside its path, says what the vault is to have
  bool is_in_source = false;
  bool has_changed = false;  // in the source, or may have, since it was stored
  bool is_held = false;      // it is not in the source, but may not have gone
  bool is_adopted = false;   // in this run, so anyone may have made it up
  bool has_object = false, has_new_key = false;
  bool is_blocked = false;  // by an entry that has gone and has its name, or that of its directory
  bool has_failed = false;
  Outcome outcome = Outcome::current;
  PartIndex wanted = 0;  // the part that it belongs in

  bool is_absent() const { return is_stored && !is_in_source; }
};

// An audience. It may be in the vault already, or be new.
struct Part {
  std::optional<Recipients> recipients = {};  // from the rules, or the request
  Protection planned = {};
  std::optional<WrittenPart> written = {};        // by this user, so it can be believed
  std::optional<Protection> present = {};         // by its header in the vault, which cannot
  std::optional<format::ListedPart> listed = {};  // if it is sound, and need not be written again
  bool is_foreign = false;                        // another has written it
  bool is_replaced = false;                       // by parts that have been adopted
  std::optional<Error> barred = {};               // why it may get no new file
  std::string policy = {};

  // What it had before this run, as well as that is known.
  std::optional<Protection> before() const {
    return written ? Protection::of(written->header) : present;
  }
};

// Something of the source that has to be read, or an object that needs another key.
struct Job {
  Item* item;
  // There may be millions, so these share a word.
  std::uint64_t size : 56;
  std::uint64_t compression_level : 8;  // zero for none
};

struct Mirror {
  const Context& context;
  Audience& audience;
  const PutRequest& request;
  VaultListener& listener;
  std::shared_ptr<const io::Root> source;
  // Both are null in a dry run for a vault that is not there, and the second in any dry run.
  VaultDirectory* vault = nullptr;
  VaultWriter* writer = nullptr;

  format::VaultId id = format::random_vault_id();
  std::optional<Listings> listings = {};
  std::deque<Part> parts = {};
  std::deque<Item> items = {};
  std::vector<Item*> order = {};  // of all the items, by path
  std::vector<Job> jobs = {};
  // Those of the source that have something in them.
  std::map<std::string, format::VaultEntry, std::less<>> directories = {};
  // The objects that this user has written or adopted, and not removed. No other is ever removed.
  std::vector<format::VaultId> own_objects = {};
  // Parts of this user's, or adopted, that no revision may list. They go once no head has them.
  std::vector<format::VaultId> own_parts = {};
  std::optional<NamesAtPlace> pending = {}, vaults_here = {};
  // Absent items, each with the part of its rule, to which it may not move.
  std::vector<std::pair<Item*, PartIndex>> unfollowed_rules = {};
  bool listing_is_current = true;

  // A directory of the source that takes no new files into a part, because its old ones may not go
  // there. That holds below it too, unless it is the top.
  std::map<std::pair<std::string, PartIndex>, Error> barred_directories = {};

  std::map<const Recipients*, PartIndex> part_by_recipients = {};
  std::map<std::pair<PartIndex, PartIndex>, std::optional<Error>> refusals = {};
  std::map<std::pair<PartIndex, PartIndex>, bool> stricter = {};

  std::string path_in_source(const Item& item) const { return os::join(source->path, item.path); }
  void fail(Item& item, const Error& error);
  void drop(Item& item, Outcome outcome);
};

Error vault_in_source(const PutRequest& request);

// audiences.cpp: which part each policy has.
EncryptOptions form_of_parts(const PutRequest& request);
Digest signer_of_parts(const PutRequest& request);
PartIndex part_for(Mirror& mirror, const Recipients& recipients);
// Why an entry may not go from the one part to the other, if it may not.
const std::optional<Error>& refusal_to_move(Mirror& mirror, PartIndex from, PartIndex to);
// Whether it shuts out someone whom the other lets in. Each may be stricter than the other.
bool is_stricter(Mirror& mirror, PartIndex part, PartIndex than);
// Throws if a part that is to stay may not be written again as this run would write it.
void check_parts(Mirror& mirror);

// recall.cpp: fills in what the vault has, from the listing or by adopting it.
void recall(Mirror& mirror, const VaultHistory& history);

// scan.cpp: walks the source, and gives each item the part that it belongs in.
void scan(Mirror& mirror);
void describe(format::VaultEntry& entry, const os::Status& status);  // its type, mode and time
std::string parent_of(std::string_view path);  // in the vault; empty for the top
bool is_state_of(const Item& item, const os::Status& status);

// store.cpp: writes the objects, and commits as it goes.
void store(Mirror& mirror);

// commit.cpp: writes the parts that have changed and a revision, and removes what is unused.
void mark_blocked(Mirror& mirror);
void commit(Mirror& mirror);

}  // namespace cpabe::ops::mirroring
