#include "authority/owners.hpp"

#include "base/text.hpp"

namespace cpabe::authority {

bool was_ever_sealed(const Ledger& ledger, const std::string& name) {
  return std::ranges::any_of(ledger.keys_of(name),
                             [](const LedgerKey* key) { return !key->request_text.empty(); });
}

Owners::Owners(const Ledger& ledger, Assurances assurances,
               std::initializer_list<std::string_view> only)
    : ledger_(ledger), assurances_(assurances) {
  if (assurances.same_person) return;
  const auto is_wanted = [&](std::string_view value) {
    return !value.empty() && (only.size() == 0 || std::ranges::count(only, value) != 0);
  };
  if (only.size() != 0 && std::ranges::none_of(only, is_wanted)) return;
  for (const LedgerKey& key : ledger.keys()) {
    if (key.name && is_wanted(key.person)) by_id_.emplace(key.person, &key);
    if (key.name && is_wanted(key.request_text)) by_request_.emplace(key.request_text, &key);
  }
}

// Once a signed line has given it to a name, it is that name's too.
std::optional<Error> Owners::doubt_in(const Index& index, std::string_view value,
                                      const std::string& name, const std::string& what) {
  const LedgerKey* other = nullptr;
  for (auto [entry, end] = index.equal_range(value); entry != end; ++entry) {
    const LedgerKey* const key = entry->second;
    if (format::comparable_name(key->name.value()) == format::comparable_name(name)) {
      if (key->is_signed) return std::nullopt;
    } else if (other == nullptr || key->serial < other->serial) {
      other = key;
    }
  }
  if (other == nullptr) return std::nullopt;
  return Error(Reason::another_persons, what + " for " + in_quotes(name) + " is that of " +
                                            in_quotes(other->name.value()) + " (serial " +
                                            std::to_string(other->serial) + ")");
}

std::optional<Error> Owners::doubt_about(const format::Holder& holder,
                                         const std::optional<format::Request>& request,
                                         bool has_passphrase) const {
  const std::string& name = holder.name.value();
  if (auto doubt = doubt_in(by_id_, holder.person, name, "the id")) return doubt;
  if (request) return doubt_in(by_request_, request->text(), name, "the request");
  if (has_passphrase || assurances_.plain || !was_ever_sealed(ledger_, name)) return std::nullopt;
  return Error(Reason::key_was_sealed,
               in_quotes(name) + " had a sealed key, but whoever sees the new one could use it");
}

}  // namespace cpabe::authority
