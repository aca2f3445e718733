#include "authority/signers.hpp"

#include "authority/authority.hpp"
#include "format/keys/signing_key.hpp"

namespace cpabe::authority {

void Signers::add(format::Holder holder, bool is_signed) {
  const std::uint64_t serial = holder.credentials.serial;
  (serials_.contains(serial) ? duplicates_ : serials_).insert(serial);
  if (is_signed) vouched_.insert(serial);
  std::string name = format::comparable_name(holder.name.value());
  all_.push_back({std::move(holder), std::move(name), is_signed});
}

policy::RangeSet Signers::serials_of(std::string_view name, bool signed_only) const {
  const std::string wanted = format::comparable_name(name);
  policy::RangeSet found;
  for (const Entry& entry : all_) {
    if (entry.comparable_name != wanted || (signed_only && !entry.is_signed)) continue;
    found.insert(entry.holder.credentials.serial);
  }
  return found;
}

format::Holder Authority::issue_signing_key(KeyOrder order, const Store& store) {
  format::Holder& holder = order.holder;
  const std::uint64_t serial = holder.credentials.serial = next_serial();
  format::SigningKey key = format::SigningKey::issue(master_, holder);
  if (order.passphrase) key.protect(*order.passphrase);
  const SecretBytes text = write_signing_key(key);
  update_ledger();
  ledger_.record_certificate(holder);
  store(text);
  confirm_delivery(policy::RangeSet::of({{serial, serial}}));
  return holder;
}

}  // namespace cpabe::authority
