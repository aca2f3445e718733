#include "core/keys/keyring.hpp"

#include "base/text.hpp"
#include "core/keys/denial.hpp"

namespace cpabe::ops {
namespace {

Error forged() {
  return {Reason::header_forged,
          "its header does not verify: the file was forged or altered, or else the key was"};
}

Error junk_in_rows() {
  return {Reason::junk_in_rows,
          "its header was forged so that some keys which satisfy its policy cannot open it"};
}

}  // namespace

// Tries the keys on one stanza as they come. Each set of keys is tried once, when its last key
// comes.
class Keyring::Search {
 public:
  enum class Mode { usual, salvage };

  Search(Keyring& keyring, const format::Stanza& stanza, Mode mode, std::optional<Error>& failure)
      : keyring_(keyring),
        stanza_(stanza),
        mode_(mode),
        failure_(failure),
        clauses_(stanza.clauses.size()) {}

  std::optional<format::Unwrapped> try_key(Entry& entry,
                                           const std::function<bool(const Secret&)>& is_file_key) {
    const format::Clause* const clause = stanza_.clause_of(entry.authority);
    if (clause == nullptr || (mode_ == Mode::salvage && entry.key.holder)) return std::nullopt;
    OfClause& own = clauses_[static_cast<std::size_t>(clause - stanza_.clauses.data())];
    if (!own.lsss) own.lsss.emplace(clause->access.whole());
    auto recombination =
        abe::Recombination::find(entry.key.parameters.engine(), own.lsss.value(), entry.labels);
    if (entry.key.holder && !recombination) return std::nullopt;
    own.candidates.push_back({&entry, std::move(recombination)});
    std::vector<const Candidate*> chosen;
    return complete(chosen, own, person_of(entry), is_file_key);
  }

 private:
  struct OfClause {
    std::optional<policy::Lsss> lsss;
    std::vector<Candidate> candidates;
  };

  static std::string person_of(const Entry& entry) {
    return entry.key.holder ? entry.key.holder->person : "";
  }

  // Chooses a key for each further clause: the newest for `newest`, and otherwise any that is that
  // person's or a master key. Two people's keys would only give a wrong Z.
  std::optional<format::Unwrapped> complete(std::vector<const Candidate*>& chosen,
                                            const OfClause& newest, const std::string& person,
                                            const std::function<bool(const Secret&)>& is_file_key) {
    if (chosen.size() == clauses_.size()) {
      const auto unwrapped = unwrap_with(chosen, person);
      return unwrapped && is_file_key(unwrapped->file_key) ? unwrapped : std::nullopt;
    }
    if (std::ranges::any_of(clauses_, [](const OfClause& one) { return one.candidates.empty(); }))
      return std::nullopt;
    const OfClause& clause = clauses_[chosen.size()];
    const std::span<const Candidate> all = clause.candidates;
    for (const Candidate& candidate : &clause == &newest ? all.last(1) : all) {
      const std::string theirs = person_of(*candidate.entry);
      if (!person.empty() && !theirs.empty() && theirs != person) continue;
      if (clauses_.size() > 1 && sets_tried_ >= most_sets) break;
      chosen.push_back(&candidate);
      auto unwrapped = complete(chosen, newest, person.empty() ? theirs : person, is_file_key);
      chosen.pop_back();
      if (unwrapped) return unwrapped;
    }
    return std::nullopt;
  }

  std::optional<format::Unwrapped> unwrap_with(std::span<const Candidate* const> chosen,
                                               const std::string& person) {
    for (const Candidate* const candidate : chosen) {
      if (keyring_.make_ready(*candidate->entry)) continue;
      failure_ = candidate->entry->unusable;
      return std::nullopt;
    }
    ++sets_tried_;
    std::vector<std::unique_ptr<Opener>> openers;
    std::vector<format::ClauseKey> keys;
    for (const Candidate* const candidate : chosen) {
      Opener& opener =
          *openers.emplace_back(candidate->entry->openers.borrow(candidate->entry->key));
      keys.push_back({opener.wrapper, clauses_[keys.size()].lsss.value(), opener.material,
                      candidate->recombination ? &*candidate->recombination : nullptr});
    }
    auto unwrapped = mode_ == Mode::salvage ? unwrap_despite_damage(stanza_, keys)
                                            : unwrap(stanza_, keys, person);
    for (std::size_t i = 0; i < chosen.size(); ++i)
      chosen[i]->entry->openers.add(std::move(openers[i]));
    if (mode_ == Mode::usual) failure_ = forged();
    return unwrapped;
  }

  // Only forgeries fail here, so a few tries are enough, and the sets can be very many.
  static constexpr std::size_t most_sets = 64;

  Keyring& keyring_;
  const format::Stanza& stanza_;
  Mode mode_;
  std::optional<Error>& failure_;
  std::vector<OfClause> clauses_;
  std::size_t sets_tried_ = 0;
};

void Keyring::add(format::SecretKey key, std::string name) {
  const Digest authority = key.parameters.id();
  auto labels = key.labels();
  entries_.push_back({std::move(key), std::move(name), authority, std::move(labels)});
}

// A key that needs a passphrase is the last resort.
std::vector<Keyring::Entry*> Keyring::in_order_of_trying(Locked locked) {
  const std::lock_guard lock(*unlocking_);
  std::vector<Entry*> candidates;
  for (Entry& entry : entries_) {
    if (locked == Locked::last || !entry.key.protection) candidates.push_back(&entry);
  }
  std::stable_partition(candidates.begin(), candidates.end(),
                        [](const Entry* entry) { return !entry->key.protection; });
  return candidates;
}

bool Keyring::make_ready(Entry& entry) {
  const std::lock_guard lock(*unlocking_);
  if (entry.ready || entry.unusable) return entry.ready;
  try {
    if (entry.key.protection) unlock_(entry.key, entry.name);
    entry.openers.add(std::make_unique<Opener>(entry.key));
    entry.ready = true;
  } catch (const Error& error) {
    entry.unusable = error.about(entry.name);
  }
  return entry.ready;
}

bool Keyring::has_junk_rows(Entry& entry, const format::Stanza& stanza,
                            const format::Unwrapped& unwrapped) {
  if (!unwrapped.seed) return false;
  bool honest = false;
  entry.openers.use(
      [&](Opener& opener) {
        honest = has_honest_rows(stanza, opener.wrapper, unwrapped.seed.value());
      },
      entry.key);
  return !honest;
}

bool Keyring::has_junk_for_any_key(const format::Stanza& stanza, const Secret& file_key) {
  std::optional<Error> failure;
  Search search(*this, stanza, Search::Mode::usual, failure);
  const auto is_file_key = [&](const Secret& key) { return same_bytes(key, file_key).reveal(); };
  for (Entry* const entry : in_order_of_trying(Locked::left_out)) {
    if (const auto unwrapped = search.try_key(*entry, is_file_key))
      return has_junk_rows(*entry, stanza, *unwrapped);
  }
  return failure && failure->reason() == Reason::header_forged;
}

Keyring::Opened Keyring::opened_by(Entry& entry, const format::Header& header,
                                   const format::Stanza& stanza,
                                   const format::Unwrapped& unwrapped) {
  const auto has_junk = [this, &entry, &header, &stanza, unwrapped] {
    return std::ranges::any_of(header.stanzas, [&](const format::Stanza& one) {
      return &one == &stanza ? has_junk_rows(entry, one, unwrapped)
                             : has_junk_for_any_key(one, unwrapped.file_key);
    });
  };
  return {unwrapped.file_key, stanza, entry.key.parameters, has_junk};
}

void Keyring::Opened::require_honest_rows() const {
  if (has_junk_rows()) throw junk_in_rows();
}

Keyring::Opened Keyring::open(const format::StoredHeader& header, Purpose purpose) {
  return open(
      header.contents(), [&](const Secret& key) { return header.has_mac_of(key); }, purpose);
}

Keyring::Opened Keyring::open(const format::Header& header,
                              const std::function<bool(const Secret&)>& is_file_key,
                              Purpose purpose) {
  std::optional<Error> failure;
  std::deque<Search> searches;
  for (const format::Stanza& stanza : header.stanzas)
    searches.emplace_back(*this, stanza, Search::Mode::usual, failure);
  for (Entry* const entry : in_order_of_trying()) {
    for (std::size_t i = 0; i < searches.size(); ++i) {
      auto unwrapped = searches[i].try_key(*entry, is_file_key);
      if (!unwrapped) continue;
      if (!entry->key.holder && purpose == Purpose::reading) {
        if (has_junk_rows(*entry, header.stanzas[i], *unwrapped)) {
          failure = junk_in_rows();
          continue;
        }
        unwrapped->seed.reset();  // so that the rows are not made once more
      }
      return opened_by(*entry, header, header.stanzas[i], *unwrapped);
    }
  }
  throw failure ? *failure : denial(header);
}

Secret Keyring::recover_despite_damage(const format::StoredHeader& header) {
  std::optional<Error> failure;
  for (const format::Stanza& stanza : header.contents().stanzas) {
    Search search(*this, stanza, Search::Mode::salvage, failure);
    for (Entry* const entry : in_order_of_trying()) {
      if (const auto unwrapped = search.try_key(*entry, [](const Secret&) { return true; }))
        return unwrapped->file_key;
    }
  }
  if (failure) throw Error(*failure);
  throw Error(Reason::damaged, format::StoredHeader::wrong_checksum().what(),
              "restore it from a backup; if only the policy's rows are damaged, the master key can "
              "salvage it");
}

Error Keyring::denial(const format::Header& header) const {
  if (entries_.empty() && !old_keys_.empty()) {
    return {Reason::invalid, "is in today's format, which the old toolkit's keys do not open",
            "name a key that its authority has issued"};
  }
  constexpr std::size_t most_named = 8;
  std::vector<TriedKey> tried;
  for (const Entry& entry : entries_) {
    tried.push_back({entries_.size() > 1 ? entry.name : "", entry.authority,
                     entry.key.holder ? &*entry.key.holder : nullptr});
  }
  std::string unused;
  for (const Error& error :
       std::span(passed_over_).first(std::min(passed_over_.size(), most_named))) {
    unused += "  not tried: " + error.message() + "\n";
  }
  return explain_denial(header.stanzas, tried).with_detail(unused);
}

}  // namespace cpabe::ops
