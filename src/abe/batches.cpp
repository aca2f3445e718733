// Batches of capsules, for a scheme that has no faster way than one by one.
#include <stdexcept>

#include "abe/scheme.hpp"

namespace cpabe::abe {

Encapsulation Kem::encapsulate_each(std::span<const CapsuleOrder> orders) {
  Encapsulation all = encapsulate(orders[0].lsss, orders[0].coins);
  for (const auto& [lsss, coins] : orders.subspan(1)) {
    const Encapsulation one = encapsulate(lsss, coins);
    for (std::size_t i = 0; i < all.capsule.size(); ++i) all.capsule[i].extend(one.capsule[i]);
    all.z.append(one.z);
  }
  return all;
}

Elements Kem::decapsulate_each(Material& key, std::span<CapsuleToOpen> capsules,
                               std::span<Choice> valid) {
  Elements all;
  for (std::size_t i = 0; i < capsules.size(); ++i) {
    all.append(decapsulate(key, capsules[i].capsule, capsules[i].recombination, valid[i]));
  }
  return all;
}

Elements Kem::recover_each(Material& master, std::span<Material> capsules,
                           std::span<Choice> valid) {
  Elements all;
  for (std::size_t i = 0; i < capsules.size(); ++i)
    all.append(recover(master, capsules[i], valid[i]));
  return all;
}

Encapsulation Kem::encapsulate_without_rows(std::span<const Coins> /*all*/) {
  throw std::logic_error("this scheme's readers must make every row");
}

}  // namespace cpabe::abe
