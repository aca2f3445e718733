#include "authority/authority.hpp"

#include "base/text.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/stanza/identities.hpp"
#include "io/lock.hpp"
#include "policy/limits.hpp"

namespace cpabe::authority {
namespace {

using format::Holder;
using format::PublishedState;

Error occupied(const std::string& path) {
  return Error(Reason::system, "already exists, and an authority is never overwritten",
               "choose another directory")
      .about(printable(path));
}

io::Descriptor lock(const Context& context, const Directory& directory) {
  directory.require();
  io::Descriptor held = io::lock_directory(directory.path, true, context.on_wait);
  io::OutputFile::sweep(directory.path);
  return held;
}

}  // namespace

// `create` writes the ledger, the master key and the public key, in that order. So nothing can be
// encrypted to an authority before it is whole.
bool check_before_creating(const Directory& directory) {
  io::OutputFile::sweep(directory.path);
  const bool has_master = io::link_status_of(directory.master_key).has_value();
  if (io::link_status_of(directory.public_key)) {
    throw occupied(has_master ? directory.master_key : directory.public_key);
  }
  if (!io::link_status_of(directory.ledger)) {
    if (has_master) throw occupied(directory.master_key);
    return false;
  }
  const Ledger ledger = Ledger::read(directory.ledger, "");
  if (!ledger.keys().empty() || ledger.state().revision > 1) throw occupied(directory.ledger);
  return has_master;
}

void create(const Context& context, const Directory& directory, const format::SecretKey& master,
            bool expiry, const std::optional<format::Passphrase>& passphrase,
            const std::function<void()>& store_shares) {
  const policy::Day today = policy::today(context.clock);
  format::SecretKey stored = master;
  if (passphrase) stored.protect(*passphrase);
  io::make_directories(directory.path);
  const io::Descriptor held = lock(context, directory);

  const PublishedState first{1, today, std::nullopt, expiry, {}, {}};
  const std::string fingerprint = master.parameters.fingerprint();
  const bool finishing = check_before_creating(directory);
  if (finishing &&
      format::load_master_key(directory.master_key).parameters.fingerprint() != fingerprint) {
    throw occupied(directory.master_key);
  }
  Ledger::start(directory.ledger, fingerprint).record_publication(first);
  if (store_shares) {
    store_shares();
  } else if (!finishing) {
    io::write_file(directory.master_key, write_secret_key(stored), {.secret = true});
  }
  io::write_file(
      directory.public_key,
      bytes_of(format::write_public_key({master.parameters, first}, master.signing_seed())), {});
}

Authority::Authority(const Context& context, Directory directory, format::SecretKey master,
                     Opening opening)
    : context_(context),
      directory_(std::move(directory)),
      master_(std::move(master)),
      lock_(lock(context, directory_)),
      ledger_(Ledger::start(directory_.ledger, master_.parameters.fingerprint())) {
  const std::string fingerprint = master_.parameters.fingerprint();
  if (opening.serial_without_ledger && !io::link_status_of(directory_.ledger)) {
    opening.first_serial = opening.serial_without_ledger;
  }
  if (!opening.rebuild_public_key) state_ = directory_.read_public_key(fingerprint).state;
  if (io::link_status_of(directory_.ledger) ||
      (!opening.first_serial && !opening.rebuild_public_key)) {
    ledger_ = directory_.read_ledger(fingerprint);
  } else {
    // A new ledger needs an explicit first serial, or old serials would be issued again.
    keeps_ledger_ = opening.first_serial.has_value();
  }
  if (opening.rebuild_public_key) rebuild_state();
  refuse_rollback(directory_, state_, ledger_);
  state_as_found_ = state_;
  const bool tightened = tighten_by_ledger(context, directory_, ledger_, state_,
                                           opening.dry_run ? Mending::no : Mending::yes);
  warn_of_lost_settings();
  check_clock(opening.trust_clock);
  choose_first_serial(opening.first_serial);
  if (tightened && !opening.dry_run) publish(checked(state_));
}

void Authority::rebuild_state() {
  if (format::identify_file(directory_.public_key) == format::FileKind::master_key) {
    throw occupied(directory_.public_key);
  }
  try {
    state_ = directory_.read_public_key(master_.parameters.fingerprint()).state;
  } catch (const Error& error) {
    // A public key that exists but cannot be read may be the only record of a revocation.
    if (error.reason() == Reason::system && io::link_status_of(directory_.public_key)) throw;
    state_ = ledger_.state();
    return;
  }
  const PublishedState published = state_;
  tighten_by_ledger(context_, directory_, ledger_, state_, Mending::yes);
  if (published.revision >= ledger_.state().revision) return;
  state_ = ledger_.state();
  if (state_.tighten_by(published)) {
    context_.warn(
        Error(Reason::ledger_disagrees,
              "lists revocations that the ledger has since undone; those keys stay revoked")
            .about(printable(directory_.public_key)));
  }
}

// For these settings the public key wins: a run may have died before it wrote the ledger.
void Authority::warn_of_lost_settings() const {
  const PublishedState& recorded = ledger_.state();
  std::vector<std::string> lost;
  if (recorded.valid_until && !state_.valid_until) lost.emplace_back("a last day");
  if (!std::ranges::includes(state_.declared, recorded.declared)) lost.emplace_back("declarations");
  if (lost.empty()) return;
  context_.warn(Error(Reason::system, "lacks " + joined(lost, " and ") + " that the ledger has",
                      "if it came from a copy of the authority, set them again")
                    .about(printable(directory_.public_key)));
}

// A wrong date would go into the public key, and so into everyone's files.
void Authority::check_clock(bool trusted) {
  const policy::Day today = policy::today(context_.clock),
                    last = std::max(ledger_.last_day(), state_.date);
  const bool leapt = !trusted && state_.revision != 0 && today > last + longest_pause;
  trusted_day_ = leapt ? last : today;
  if (!leapt) return;
  context_.warn(
      {Reason::clock_leap, "the clock says " + policy::format_date(today) +
                               ", more than a year after the authority's last event on " +
                               policy::format_date(last) +
                               ", so that earlier date is used to decide which keys have expired"});
}

void Authority::choose_first_serial(std::optional<std::uint64_t> serial) {
  last_serial_ = ledger_.highest_serial();
  if (!serial) return;
  if (*serial <= last_serial_) {
    throw Error(Reason::serial_too_low, "serials only move forward, and the ledger has reached " +
                                            std::to_string(last_serial_));
  }
  // Without a ledger, a revoked serial still shows that all lower ones were issued.
  const auto& revoked = state_.revoked.ranges();
  if (ledger_.keys().empty() && !revoked.empty() && *serial < revoked.front().low) {
    throw Error(Reason::invalid,
                "serial " + std::to_string(revoked.front().low) +
                    " is revoked, so those below it have been issued",
                "give a serial above every one ever issued");
  }
  last_serial_ = *serial - 1;
}

policy::RangeSet Authority::serials_of(std::string_view name) const {
  policy::RangeSet serials;
  for (const Holder* key : ledger_.keys_of(name)) serials.insert(key->credentials.serial);
  return serials;
}

std::uint64_t Authority::take_serial(const Holder& holder) {
  if (holder.expires()) format::require_attribute_based(*master_.parameters.scheme, "expiry");
  std::uint64_t taken = last_serial_;
  for (const policy::Range& range : state_.revoked.ranges()) {
    if (range.contains(taken + 1)) taken = range.high;
  }
  if (taken == policy::largest_value(policy::Kind::serial)) {
    throw Error(Reason::invalid, "no serial is left that is unused and not revoked",
                "undo the revocation of the unused ones, or create a new authority");
  }
  return last_serial_ = taken + 1;
}

void Authority::update_ledger() {
  if (keeps_ledger_ && ledger_.state() != state_) ledger_.record_publication(state_);
}

void Authority::enter(std::span<const Holder> holders) {
  update_ledger();
  const auto expires = [](const Holder& holder) { return holder.expires().has_value(); };
  if (!state_.expiry && std::any_of(holders.begin(), holders.end(), expires)) {
    PublishedState next = state_;
    next.expiry = true;
    publish(checked(std::move(next)));
  }
  ledger_.record_keys(holders);
}

void Authority::confirm_delivery(const policy::RangeSet& serials) {
  ledger_.record_delivery(serials);
}

Holder Authority::issue(Holder holder, const std::optional<format::Passphrase>& passphrase,
                        io::OutputFile& out) {
  const std::uint64_t serial = holder.credentials.serial = take_serial(holder);
  format::SecretKey key = format::KeyMaker(master_).issue(holder);
  if (passphrase) key.protect(*passphrase);
  const SecretBytes text = write_secret_key(key);
  enter({&holder, 1});
  out.write(text);
  out.commit();
  policy::RangeSet delivered;
  delivered.insert(serial);
  confirm_delivery(delivered);
  return holder;
}

void Authority::publish(Draft draft, bool by_sync) {
  update_ledger();
  PublishedState next = std::move(draft.state_);
  next.expiry = next.expiry || state_.expiry;  // a key may have turned it on since the draft
  next.revision = state_.revision + 1;
  next.date = trusted_day_;
  const std::string text =
      format::write_public_key({master_.parameters, next}, master_.signing_seed());
  if (format::identify_file(directory_.public_key) == format::FileKind::public_key) {
    io::replace_contents(io::InputFile(directory_.public_key), bytes_of(text));
  } else {
    io::write_file(directory_.public_key, bytes_of(text), {.replace = true});
  }
  state_ = std::move(next);
  if (keeps_ledger_) ledger_.record_publication(state_, by_sync);
}

void Authority::confirm_revocation(const policy::RangeSet& serials) {
  update_ledger();
  ledger_.record_revocation_by_hand(serials);
}

Draft Authority::checked(PublishedState next) const {
  constexpr std::size_t room_for_a_policy = 100;
  const std::size_t rows = policy::rows_for_revoking(next.revoked);
  if (rows > policy::max_rows - room_for_a_policy) {
    throw Error(
        Reason::invalid,
        "these revocations would add " + counted(rows, "row") +
            " to every file, and a file has at most " + with_commas(policy::max_rows),
        "revoke whole ranges of serials and issue new keys to their holders, or move to a new "
        "authority; see cpabe-admin(7)");
  }
  if (next.revoked != state_.revoked && rows > policy::max_rows / 10) {
    context_.warn({Reason::revocations_costly, "revocations take " + with_commas(rows) +
                                                   " of the " + with_commas(policy::max_rows) +
                                                   " rows that a file may have; plan a move to a "
                                                   "new authority, as cpabe-admin(7) describes"});
  }
  if (next.is_stale(context_.clock))
    context_.warn({Reason::public_key_going_stale, "the public key is stale"});
  if (trusted_day_ < state_.date) {
    context_.warn({Reason::clock_behind,
                   "the public key's date goes back, from " + policy::format_date(state_.date) +
                       " to " + policy::format_date(trusted_day_),
                   "check the clock"});
  }
  return Draft(std::move(next));
}

Draft Authority::draft_restoring(const policy::RangeSet& serials) const {
  PublishedState next = state_;
  next.revoked = next.revoked.without(serials);
  return checked(std::move(next));
}

Draft Authority::draft_declaring(format::Declarations declared) const {
  PublishedState next = state_;
  next.declared = std::move(declared);
  return checked(std::move(next));
}

Draft Authority::draft_valid_until(std::optional<policy::Day> last_day) const {
  PublishedState next = state_;
  next.valid_until = last_day;
  return checked(std::move(next));
}

Draft Authority::draft_revoking(const policy::RangeSet& serials) const {
  format::require_attribute_based(*master_.parameters.scheme, "revocation");
  PublishedState next = state_;
  next.revoked.insert(serials);

  policy::RangeSet expired, live;
  for (const Holder& holder : ledger_.keys()) {
    const std::uint64_t serial = holder.credentials.serial;
    (next.expiry && holder.credentials.expires < trusted_day_ ? expired : live).insert(serial);
  }
  const policy::RangeSet standing = next.revoked.complement();
  const policy::RangeSet in_force = standing.without(expired.without(live));
  for (const policy::Range& gap : standing.ranges()) {
    const auto& ranges = in_force.ranges();
    const auto first =
        std::partition_point(ranges.begin(), ranges.end(),
                             [&](const policy::Range& range) { return range.high < gap.low; });
    if (first == ranges.end() || first->low > gap.high) next.revoked.insert(gap);
  }

  return checked(std::move(next));
}

format::Declarations Authority::attributes_in_use() const {
  format::Declarations declared;
  for (const Holder& holder : ledger_.keys()) {
    for (const policy::Attribute& attribute : holder.credentials.attributes) {
      // Numbers and dates are declared with any value, since each new key may have a new one.
      const bool any_value = policy::Leaf::of(attribute).is_range();
      declared.insert({any_value ? policy::Attribute{attribute.name} : attribute, any_value});
    }
  }
  return declared;
}

}  // namespace cpabe::authority
