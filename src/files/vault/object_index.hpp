// The objects that a run may use again, by their contents and their part.
#pragma once

#include <unordered_set>

#include "files/vault/mirror.hpp"

namespace cpabe::ops::mirroring {

// It points to the entries that have them, since copies would take 90 MB more for a million files.
class ObjectIndex {
 public:
  // Null if there is none. Any thread may call it while nothing is added.
  const ListedEntry* find(const Digest& digest, PartIndex part) const;
  // Unless there is one already.
  void add(const ListedEntry& entry, PartIndex part);
  // Call it before an entry changes. Its object can still be found.
  void release(const ListedEntry& entry);
  void keep_only(std::span<const format::VaultId> sorted_names);

 private:
  struct Object {
    mutable const ListedEntry* entry;
    PartIndex part;
  };

  // Both go by the digest alone.
  struct Hash {
    using is_transparent = void;
    Hash() : key(random_secret()) {}
    std::size_t operator()(const Digest& digest) const noexcept;
    std::size_t operator()(const Object& one) const noexcept { return (*this)(one.entry->digest); }

    // Whoever makes up a part chooses its digests, and could otherwise fill one bucket.
    Secret key;
  };
  struct Equal {
    using is_transparent = void;
    static const Digest& of(const Digest& digest) { return digest; }
    static const Digest& of(const Object& object) { return object.entry->digest; }
    bool operator()(const auto& a, const auto& b) const { return of(a) == of(b); }
  };

  std::unordered_multiset<Object, Hash, Equal> objects_;
  std::deque<ListedEntry> released_;
};

}  // namespace cpabe::ops::mirroring
