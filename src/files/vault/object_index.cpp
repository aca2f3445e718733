#include "files/vault/object_index.hpp"

#include <sodium/crypto_shorthash.h>

#include "format/vault/object.hpp"

namespace cpabe::ops::mirroring {

std::size_t ObjectIndex::Hash::operator()(const Digest& digest) const noexcept {
  std::array<std::uint8_t, crypto_shorthash_BYTES> hash;
  crypto_shorthash(hash.data(), digest.data(), digest.size(), key.data());
  return static_cast<std::size_t>(load_big_endian(hash));
}

const ListedEntry* ObjectIndex::find(const Digest& digest, PartIndex part) const {
  for (auto [at, end] = objects_.equal_range(digest); at != end; ++at) {
    if (at->part == part) return at->entry;
  }
  return nullptr;
}

void ObjectIndex::add(const ListedEntry& entry, PartIndex part) {
  if (find(entry.digest, part) == nullptr) objects_.insert({&entry, part});
}

void ObjectIndex::release(const ListedEntry& entry) {
  for (auto [at, end] = objects_.equal_range(entry.digest); at != end; ++at) {
    if (at->entry == &entry) at->entry = &released_.emplace_back(entry);
  }
}

void ObjectIndex::keep_only(std::span<const format::VaultId> sorted_names) {
  std::erase_if(objects_, [&](const Object& object) {
    return !std::ranges::binary_search(sorted_names, format::object_name(*object.entry));
  });
}

}  // namespace cpabe::ops::mirroring
