#include "authority/keys_by_person.hpp"

namespace cpabe::authority {

KeysByPerson::KeysByPerson(const Ledger& ledger) : ledger_(ledger) {
  for (const LedgerKey* key : ledger.keys_with_ids()) by_id_.emplace(key->person, key);
}

std::vector<const LedgerKey*> KeysByPerson::of(const format::Holder& holder) const {
  std::vector<const LedgerKey*> keys;
  if (holder.name) keys = ledger_.keys_of(*holder.name);
  for (auto [entry, end] = by_id_.equal_range(holder.person); entry != end; ++entry) {
    if (std::ranges::count(keys, entry->second) == 0) keys.push_back(entry->second);
  }
  std::ranges::stable_sort(keys, {}, &LedgerKey::serial);
  return keys;
}

}  // namespace cpabe::authority
