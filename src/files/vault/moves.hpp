// Where the source's new contents have come from, and what that means for the entries left behind.
#pragma once

#include <set>

#include "files/vault/mirror.hpp"

namespace cpabe::ops::mirroring {

Digest contents_of(const format::VaultEntry& entry);  // of a file or a link
Digest digest_of(const io::InputFile& file, std::uint64_t size);

// An origin is a stored item whose contents have left its path.
class Moves {
 public:
  using PartHas = std::function<bool(PartIndex, const Digest& contents)>;

  explicit Moves(Mirror& mirror);

  // Refuses the moves to a wider rule that leave no absent file: because something else has taken
  // the old path, or an empty directory has moved. It comes before any job, since storing the old
  // path would lose the evidence.
  void refuse_hidden(const PartHas& part_has);

  // A new file in a directory that has moved to a wider rule may be as private as the old ones.
  void bar_moved_directories();

  // The absent item that was read from this very file, if any. Any thread may call it.
  Item* same_file(const os::Path& path, const os::Status& status) const;

  // An item whose job has been done. One with an error is not stored.
  struct Arrival {
    Item& item;
    const format::VaultEntry* entry;  // null if it could not be read
    Item* same_file;
    bool is_in_its_part;  // which has those contents already
    std::optional<Error>& error;
  };
  // Drops the origin that it replaces, and returns whether there is one. If it cannot be stored, or
  // may not be, all that it may have come from are held.
  bool follow(const Arrival& arrival);

  // A move may take two runs: first the copy is made, and then the original goes.
  void drop_what_is_stricter_elsewhere();

  // A commit would then have the contents under neither path.
  bool is_any_blocked();
  void undo_blocked();

 private:
  // Those of equal contents in one part.
  struct Origins {
    std::vector<Item*> all;
    std::size_t first_stored = 0, first_spare = 0;  // none before these is so
  };
  using OriginsByPart = std::map<PartIndex, Origins>;
  struct Move {
    Item* origin;
    const Item* to;
  };

  std::optional<Error> refusal_by_directory(const Item& item) const;
  Item* namesake_of(const Item& item) const;
  std::optional<Error> refusal_of(const Arrival& arrival, OriginsByPart& alike);
  Item* origin_to_drop(const Arrival& arrival, OriginsByPart& alike);
  Error refuse(const Item& origin, const Item& to);
  void drop(Item& origin, const Item& to, Outcome outcome);
  void hold(Item& origin, const Item& to);

  Mirror& mirror_;
  std::map<std::uint64_t, Item*> by_inode_;
  std::map<Digest, OriginsByPart> by_contents_;
  std::map<std::string, Item*> by_name_;  // null where several entries have that last name
  std::map<const Item*, Error> refused_items_;
  std::map<PartIndex, Error> refused_parts_;
  std::vector<Move> done_;
};

}  // namespace cpabe::ops::mirroring
