// Keyring::open_each.
#include "core/keys/keyring.hpp"

namespace cpabe::ops {

std::vector<std::optional<Keyring::Opened>> Keyring::open_each(
    std::span<const format::StoredHeader* const> headers, Purpose purpose) {
  std::vector<std::optional<Opened>> all(headers.size());
  std::vector<bool> is_settled;
  for (const format::StoredHeader* const header : headers) {
    is_settled.push_back(header == nullptr || std::ranges::any_of(header->contents().stanzas,
                                                                  &format::Stanza::is_joint));
  }
  for (Entry* const entry : in_order_of_trying()) {
    if (entry->key.parameters.scheme->is_joint()) continue;
    std::vector<format::StanzaToUnwrap> stanzas;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < headers.size(); ++i) {
      if (is_settled[i]) continue;
      for (const format::Stanza& stanza : headers[i]->contents().stanzas) {
        const format::Clause* const clause = stanza.clause_of(entry->authority);
        if (clause == nullptr) continue;
        policy::Lsss lsss(clause->access.whole());
        auto found = abe::Recombination::find(entry->key.parameters.engine(), lsss, entry->labels);
        if (entry->key.holder && !found) continue;
        is_settled[i] = true;
        stanzas.push_back({stanza, std::move(lsss), std::move(found)});
        places.push_back(i);
        break;
      }
    }
    // A stanza alone is faster by `open`, which has the lanes for its own pairs.
    if (stanzas.size() < 2 || !make_ready(*entry)) continue;
    std::vector<std::optional<format::Unwrapped>> opened;
    const format::Rows rows = entry->key.holder || purpose == Purpose::replacing
                                  ? format::Rows::checked_if_needed
                                  : format::Rows::all_checked;
    entry->openers.use(
        [&](Opener& opener) {
          opened = unwrap_each(stanzas, opener.wrapper, opener.material, rows);
        },
        entry->key);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const std::optional<format::Unwrapped>& one = opened[i];
      if (one && headers[places[i]]->has_mac_of(one->file_key))
        all[places[i]].emplace(
            opened_by(*entry, headers[places[i]]->contents(), stanzas[i].stanza, *one));
    }
  }
  return all;
}

}  // namespace cpabe::ops
