// Keys are one person's if they have the same name or the same person's id. A name may be spelt
// differently in a later roster, but the id stays.
#pragma once

#include <map>

#include "authority/ledger.hpp"

namespace cpabe::authority {

class KeysByPerson {
 public:
  explicit KeysByPerson(const Ledger& ledger);

  std::vector<const LedgerKey*> of(const format::Holder& holder) const;  // by serial

 private:
  const Ledger& ledger_;
  std::multimap<std::string_view, const LedgerKey*> by_id_;
};

}  // namespace cpabe::authority
