#include "authority/ledger.hpp"

#include "authority/ledger_replay.hpp"
#include "format/stored_values.hpp"

namespace cpabe::authority {
namespace {

using format::Declarations;
using format::FileKind;
using policy::RangeSet;

Declarations without(const Declarations& all, const Declarations& some) {
  Declarations rest;
  std::set_difference(all.begin(), all.end(), some.begin(), some.end(),
                      std::inserter(rest, rest.end()));
  return rest;
}

}  // namespace

Ledger::Ledger(std::string path, const format::Parameters& parameters)
    : file_(std::move(path)),
      fingerprint_(parameters.fingerprint()),
      authority_(parameters.id()),
      verifying_key_(parameters.signing_key) {}

void Ledger::create(const std::string& path, const format::SecretKey& master,
                    const format::PublishedState& first) {
  Ledger ledger(path, master.parameters);
  ledger.sign_with(master);
  ledger.record_publication(first, format::RevocationCause());
}

Ledger Ledger::start(const std::string& path, const Evidence& evidence) {
  Ledger ledger(path, evidence.parameters);
  if (evidence.published != nullptr && evidence.published->ledger) {
    ledger.graph_.expect(evidence.published->ledger->heads);
  }
  return ledger;
}

std::span<const Ledger::SerialEntry> Ledger::entries_in(policy::Range serials) const {
  return {std::ranges::lower_bound(by_serial_, serials.low, {}, &SerialEntry::serial),
          std::ranges::upper_bound(by_serial_, serials.high, {}, &SerialEntry::serial)};
}

const LedgerKey* Ledger::key_with(std::uint64_t serial) const {
  const auto entries = entries_in({serial, serial});
  return entries.empty() ? nullptr : &keys_[entries[0].key];
}

std::vector<const LedgerKey*> Ledger::keys_of(std::string_view name) const {
  const std::string wanted = format::comparable_name(name);
  const std::uint32_t hash = LedgerKey::hash_of(name);
  std::vector<const LedgerKey*> found;
  for (auto entry =
           std::lower_bound(by_name_.begin(), by_name_.end(), std::pair(hash, std::uint32_t{0}));
       entry != by_name_.end() && entry->first == hash; ++entry) {
    const LedgerKey& key = keys_[entry->second];
    if (key.name == name || format::comparable_name(key.name.value()) == wanted)
      found.push_back(&key);
  }
  // No signature binds the order of lines, but a key's serial is above all that its issuer knew of.
  std::ranges::stable_sort(found, {}, &LedgerKey::serial);
  return found;
}

bool Ledger::all_keys_in(policy::Range serials,
                         const std::function<bool(const LedgerKey&)>& test) const {
  return std::ranges::all_of(entries_in(serials),
                             [&](const SerialEntry& entry) { return test(keys_[entry.key]); });
}

Ledger::Requests Ledger::requests_of(const RangeSet& serials) const {
  Requests requests;
  for (const policy::Range& range : serials.ranges()) {
    for (const SerialEntry& entry : entries_in(range)) {
      const std::string_view request = keys_[entry.key].request_text;
      if (!request.empty()) requests.emplace(request);
    }
  }
  return requests;
}

std::optional<std::uint64_t> Ledger::successor_of(std::uint64_t serial) const {
  const auto found = successors_.find(serial);
  return found != successors_.end() ? std::optional(found->second) : std::nullopt;
}

// A key supersedes a lower serial, so one pass down reaches the first of each family, and one pass
// up all the rest.
RangeSet Ledger::with_relatives(RangeSet serials, Entries entries) const {
  std::set<std::uint64_t> relatives;
  const auto superseded_by = [&](const SerialEntry& entry) {
    const bool counts = entry.supersedes && (entries == Entries::all || keys_[entry.key].is_signed);
    return counts ? keys_[entry.key].supersedes : std::nullopt;
  };
  const auto is_in = [&](std::uint64_t serial) {
    return serials.contains(serial) || relatives.contains(serial);
  };
  for (auto entry = by_serial_.rbegin(); entry != by_serial_.rend(); ++entry) {
    const std::optional<std::uint64_t> earlier = superseded_by(*entry);
    if (earlier && is_in(entry->serial)) relatives.insert(*earlier);
  }
  for (const SerialEntry& entry : by_serial_) {
    const std::optional<std::uint64_t> earlier = superseded_by(entry);
    if (earlier && is_in(*earlier)) relatives.insert(entry.serial);
  }
  for (const std::uint64_t serial : relatives) serials.insert(serial);
  return serials;
}

std::uint64_t Ledger::revision_before(Line line) const {
  const RangeSet ancestors = graph_.ancestors_of(line);
  std::uint64_t highest = 0;
  for (const auto& [publication, revision] : revisions_) {
    if (ancestors.contains(publication)) highest = std::max(highest, revision);
  }
  return highest;
}

bool Ledger::is_renewable(const LedgerKey& key, policy::Day today) const {
  return key.end >= today && !stopped_.contains(key.serial) && !successor_of(key.serial);
}

policy::RetiredSerials Ledger::expired_before(policy::Day date, const RangeSet& serials) const {
  policy::RetiredSerials::ByLastDay expired;
  for (const policy::Range& range : serials.ranges()) {
    for (const SerialEntry& entry : entries_in(range)) {
      const LedgerKey& key = keys_[entry.key];
      const policy::Day last = std::max(key.expires, assumed_renewed_until_);
      if (key.is_signed && last < date && !duplicates_.contains(entry.serial)) {
        expired[last].insert(entry.serial);
      }
    }
  }
  const RangeSet signing = signing_serials().common_with(serials);
  if (!signing.empty() && assumed_renewed_until_ < date)
    expired[assumed_renewed_until_].insert(signing);
  return policy::RetiredSerials(std::move(expired));
}

void Ledger::sign_with(const format::SecretKey& master) {
  const StackWiper wiper;
  signer_.emplace(master.signing_seed());
}

void Ledger::record(const std::vector<event::Any>& events, const LedgerGraph::Vouching& vouching) {
  if (events.empty()) return;
  std::vector<Json> objects;
  for (const event::Any& one : events) objects.push_back(event::to_json(one));
  constexpr std::size_t signed_version = 2;
  std::string text;
  if (version_ < signed_version) {
    Json heading = format::document_of(FileKind::ledger, signed_version);
    heading["fingerprint"] = fingerprint_;
    text = to_line(heading) + "\n";
  }
  const std::vector<std::string> lines =
      graph_.sign(std::move(objects), vouching, authority_, signer_.value());
  for (const std::string& line : lines) text.append(line).push_back('\n');
  file_.append(text);
  version_ = std::max(version_, signed_version);

  std::size_t number = file_.lines() - lines.size();
  Events written;
  for (const std::string& line : lines) {
    ParsedLine parsed = ParsedLine::read({line, ++number});
    take_line(parsed, number, written);
  }
  graph_.verify(authority_, verifying_key_);
  Replay(*this, {}).run(std::move(written));
}

void Ledger::record_keys(std::span<const event::Issue> keys) { record({keys.begin(), keys.end()}); }

void Ledger::record_delivery(const RangeSet& serials) {
  if (!serials.empty()) record({event::Deliver{serials}});
}

void Ledger::record_publication(const format::PublishedState& state,
                                const std::optional<format::RevocationCause>& cause) {
  event::Publish publish{state.revision,
                         state.date,
                         state.valid_until,
                         state.expiry,
                         state.revoked.without(state_.revoked),
                         state_.revoked.without(state.revoked),
                         cause.value_or(format::RevocationCause())};
  publish.found = !cause && !publish.revoke.empty();
  publish.declare = without(state.declared, state_.declared);
  publish.undeclare = without(state_.declared, state.declared);
  publish.sets_lifetime = state.lifetime != state_.lifetime;
  publish.lifetime = state.lifetime;
  publish.revoke_signers = state.revoked_signers.without(state_.revoked_signers);
  publish.restore_signers = state_.revoked_signers.without(state.revoked_signers);

  std::vector<Line> cancelled = revocations_.unsigned_lines_marking(publish.restore);
  for (const Line line : signers_.revocations.unsigned_lines_marking(publish.restore_signers)) {
    if (std::ranges::count(cancelled, line) == 0) cancelled.push_back(line);
  }
  for (const auto& [line, lifetime] : lifetimes_) {
    if (publish.sets_lifetime && !graph_.is_signed(line)) cancelled.push_back(line);
  }
  record({std::move(publish)}, {std::move(cancelled)});
}

// An unsigned line is no reason to leave out a signed one: whoever put it in can take it out again.
bool Ledger::record_revocation_by_hand(const RangeSet& serials) {
  RangeSet confirmed = serials.common_with(state_.revoked)
                           .without(revoked_by_signed_hand_.common_with(ever_by_hand_));
  if (confirmed.empty()) return false;
  record({event::Publish{state_.revision, state_.date, state_.valid_until, state_.expiry,
                         std::move(confirmed)}});
  return true;
}

void Ledger::record_renewal(event::Renew renewal) { record({std::move(renewal)}); }

void Ledger::record_negative_parts(std::span<const event::GrantNegation> parts) {
  record({parts.begin(), parts.end()});
}

void Ledger::record_finish(const RangeSet& serials) {
  if (!serials.empty()) record({event::Finish{serials}});
}

void Ledger::record_stop(policy::Day date, const RangeSet& serials) {
  RangeSet added = serials.without(stopped_by_signed_);
  if (!added.empty()) record({event::Stop{date, std::move(added)}});
}

void Ledger::record_resumption(policy::Day date, const RangeSet& serials) {
  const RangeSet resumed = serials.common_with(stopped_);
  if (resumed.empty()) return;
  record({event::Stop{date, resumed, true}}, {stops_.unsigned_lines_marking(resumed)});
}

// What is adopted or lost is said by a line's links, so its event is a delivery of no keys.
void Ledger::record_adoption() {
  constexpr std::size_t most_in_a_line = 10'000;
  const std::vector<Line> lines = graph_.unsigned_lines();
  for (std::span<const Line> rest = lines; !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), most_in_a_line));
    record({event::Deliver()}, {.adopts = {some.begin(), some.end()}});
    rest = rest.subspan(some.size());
  }
}

void Ledger::record_loss(policy::Day date, std::optional<policy::Day> lifetime) {
  const policy::Day longest = std::max(longest_lifetime_, lifetime.value_or(0));
  const event::Any carrier =
      longest == 0 ? event::Any(event::Deliver())
                   : event::AssumeRenewedUntil{date, std::min(date + longest, policy::last_day)};
  record({carrier}, {.gives_up_missing = true});
}

}  // namespace cpabe::authority
