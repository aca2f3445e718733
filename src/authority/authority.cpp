#include "authority/authority.hpp"

#include "base/text.hpp"
#include "core/memory.hpp"
#include "files/io/output_file.hpp"
#include "files/loading.hpp"
#include "files/peek.hpp"
#include "format/keys/key_files.hpp"
#include "format/stanza/identities.hpp"
#include "platform/locks.hpp"

namespace cpabe::authority {
namespace {

using format::Holder;
using format::PublishedState;

Error occupied(const std::string& path) {
  return Error(Reason::system, "already exists, and an authority is never overwritten",
               "choose another directory")
      .about(printable(path));
}

os::Descriptor lock(const Context& context, const Directory& directory) {
  directory.require();
  os::Descriptor held = os::lock_directory(directory.path, true, context.on_wait);
  os::NewFile::sweep(directory.path);
  return held;
}

}  // namespace

// `create` writes the ledger, the master key and the public key, in that order. So nothing can be
// encrypted to an authority before it is whole.
bool check_before_creating(const Directory& directory) {
  os::NewFile::sweep(directory.path);
  const bool has_master = os::link_status_of(directory.master_key).has_value();
  if (os::link_status_of(directory.public_key)) {
    throw occupied(has_master ? directory.master_key : directory.public_key);
  }
  if (!os::link_status_of(directory.ledger)) {
    if (has_master) throw occupied(directory.master_key);
    return false;
  }
  const Ledger ledger = Ledger::read_unverified(directory.ledger);
  if (ledger.highest_serial() != 0 || ledger.state().revision > 1) throw occupied(directory.ledger);
  return has_master;
}

void create(const Context& context, const Directory& directory, const format::SecretKey& master,
            const FirstSettings& settings, const std::optional<format::Passphrase>& passphrase,
            const std::function<void()>& store_shares) {
  const policy::Day today = policy::today(context.clock);
  format::SecretKey stored = master;
  if (passphrase) stored.protect(*passphrase);
  os::make_directories(directory.path);
  const os::Descriptor held = lock(context, directory);

  const bool expiry = settings.expiry || settings.lifetime;
  const PublishedState first{1, today, std::nullopt, expiry, {}, {}, settings.lifetime};
  const std::string fingerprint = master.parameters.fingerprint();
  const bool finishing = check_before_creating(directory);
  if (finishing &&
      ops::load_master_key(directory.master_key).parameters.fingerprint() != fingerprint) {
    throw occupied(directory.master_key);
  }
  Ledger::create(directory.ledger, master, first);
  if (store_shares) {
    store_shares();
  } else if (!finishing) {
    io::write_file(directory.master_key, write_secret_key(stored), {.secret = true});
  }
  const format::PublicKey published{master.parameters, first};
  ops::remember_creation(context, published);
  io::write_file(directory.public_key,
                 bytes_of(format::write_public_key(published, master.signing_seed())), {});
}

Authority::Authority(const Context& context, Directory directory, format::SecretKey master,
                     OpenOptions opening)
    : context_(context),
      directory_(std::move(directory)),
      master_(std::move(master)),
      lock_(lock(context, directory_)),
      ledger_(Ledger::start(directory_.ledger, {master_.parameters})) {
  const UseThreads use(context.threads);
  const bool has_ledger = os::link_status_of(directory_.ledger).has_value();
  if (opening.serial_without_ledger && !has_ledger) {
    opening.first_serial = opening.serial_without_ledger;
  }
  found_ = opening.rebuild_public_key
               ? read_surviving_public_key()
               : directory_.read_public_key(master_.parameters.fingerprint());
  const Evidence evidence{master_.parameters, found_ ? &*found_ : nullptr};
  if (has_ledger || (!opening.first_serial && !opening.without_ledger)) {
    Checkpoint checkpoint(directory_.ledger, master_.parameters);
    ledger_ = directory_.read_ledger(evidence, &checkpoint);
    if (!opening.dry_run) checkpoint.update(master_);
  } else {
    ledger_ = Ledger::start(directory_.ledger, evidence);
    // A new ledger needs an explicit first serial, or old serials would be issued again.
    keeps_ledger_ = starts_ledger_ = opening.first_serial.has_value();
  }
  if (!opening.dry_run) ledger_.sign_with(master_);
  if (found_ && is_next_revision(*found_, ledger_))
    unrecorded_cause_ = found_->ledger.value().cause;
  if (!opening.rebuild_public_key) refuse_rollback(directory_, found_.value().state, ledger_);

  const std::string correction = reconcile(opening.adopting);
  state_as_found_ = found_ ? found_->state : state_;
  if (has_ledger) lag_ = complaint_of_lag(context, ledger_, evidence.published, state_);
  if (lag_ && !opening.adopting) throw Error(*lag_);
  const bool was_behind = !has_ledger && tighten_by_memory(context, ledger_, state_);
  if (!correction.empty()) context.note(printable(directory_.public_key) + " " + correction);
  check_clock(opening.trust_clock);
  choose_first_serial(opening.first_serial);

  // An unsigned line that is being looked at must not be acted on first.
  if (opening.dry_run || opening.adopting || opening.rebuild_public_key) return;
  ops::remember(context, found_.value());
  if (was_behind || !correction.empty()) publish(draft_unchanged());
}

std::optional<format::PublicKey> Authority::read_surviving_public_key() const {
  if (ops::identify_file(directory_.public_key) == format::FileKind::master_key) {
    throw occupied(directory_.public_key);
  }
  try {
    return directory_.read_public_key(master_.parameters.fingerprint());
  } catch (const Error& error) {
    // A public key that exists but cannot be read may be the only record of a revocation.
    if (error.reason() == Reason::system && os::link_status_of(directory_.public_key)) throw;
    return std::nullopt;
  }
}

// The later of the two files gives the settings, and whatever either shuts out stays out. Returns
// how the public key differs from the result, in words, or nothing.
std::string Authority::reconcile(bool adopting) {
  if (found_ && found_->state.revision >= ledger_.state().revision) {
    format::PublicKey key = *found_;
    std::string lacking = tighten_by_ledger(ledger_, key);
    state_ = std::move(key.state);
    return lacking;
  }
  if (ledger_.has_unsigned_publication() && !adopting) {
    throw Error(Reason::ledger_unsigned,
                "has publications that are not signed, so no public key is rebuilt from it")
        .about(printable(directory_.ledger));
  }
  state_ = ledger_.state();
  if (!found_) return {};
  const PublishedState& older = found_->state;
  state_.restored = older.restored;  // the ledger may have lost the lines that say so
  const bool is_shorter = format::is_shorter(older.lifetime, state_.lifetime);
  if (is_shorter) state_.lifetime = older.lifetime;
  if (!state_.tighten_by(older) && !is_shorter) return {};
  return "has revocations or a shorter lifetime that the ledger has since undone; they stay";
}

// A wrong date would go into the public key, and so into everyone's files.
void Authority::check_clock(bool trusted) {
  const policy::Day today = policy::today(context_.clock),
                    last = std::max(ledger_.last_day(), state_.date);
  const bool leapt = !trusted && last != 0 && today > last + longest_pause;
  trusted_day_ = leapt ? last : today;
  next_date_ = trusted ? today : std::max(trusted_day_, state_.date);
}

void Authority::require_trusted_clock() const {
  const policy::Day today = policy::today(context_.clock);
  if (today == next_date_) return;
  throw Error(Reason::clock_doubted,
              "the clock says " + policy::format_date(today) + ", which is " +
                  (today < next_date_ ? "before" : "more than a year after") +
                  " the authority's last event on " + policy::format_date(next_date_));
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
  for (const LedgerKey* key : ledger_.keys_of(name)) serials.insert(key->serial);
  return serials;
}

std::uint64_t Authority::take_serial(const Holder& holder) {
  if (holder.expires()) format::require_attribute_based(*master_.parameters.scheme, "expiry");
  if (latest_last_day() < std::max(policy::today(context_.clock), next_date_))
    require_trusted_clock();
  return next_serial();
}

std::uint64_t Authority::next_serial() {
  std::uint64_t taken = last_serial_;
  for (bool moved = true; moved;) {
    const std::uint64_t before = taken;
    for (const policy::RangeSet* revoked : {&state_.revoked, &state_.revoked_signers}) {
      for (const policy::Range& range : revoked->ranges()) {
        if (range.contains(taken + 1)) taken = range.high;
      }
    }
    moved = taken != before;
  }
  if (taken == policy::largest_value(policy::Kind::serial)) {
    throw Error(Reason::invalid, "no serial is left that is unused and not revoked",
                "undo the revocation of the unused ones, or create a new authority");
  }
  return last_serial_ = taken + 1;
}

void Authority::update_ledger() {
  PublishedState as_recorded = state_;
  as_recorded.retire({});
  as_recorded.restored = {};
  if (keeps_ledger_ && ledger_.state() != as_recorded) {
    ledger_.record_publication(state_, unrecorded_cause_);
  }
  unrecorded_cause_.reset();
  if (std::exchange(starts_ledger_, false) && state_.revision > 1)
    ledger_.record_loss(trusted_day_, state_.lifetime);
}

Ledger::Requests Authority::requests_not_yet_barred() const {
  if (unrecorded_cause_ && unrecorded_cause_->by_sync) return {};
  return ledger_.requests_of(state_.revoked.without(ledger_.state().revoked));
}

void Authority::require_unbarred(const format::Request& request,
                                 const policy::RangeSet& being_revoked) const {
  const std::string text = request.text();
  if (!ledger_.is_barred(text) && !requests_not_yet_barred().contains(text) &&
      !ledger_.requests_of(being_revoked).contains(text)) {
    return;
  }
  throw Error(Reason::request_barred,
              "the request with the check code " + request.check_code() +
                  " belongs to a revoked key, so whoever has that key may have its secret too");
}

void Authority::enter(std::span<const event::Issue> keys) {
  update_ledger();
  bool any_expires = false;
  for (const event::Issue& key : keys) {
    if (outlives_lifetime(key.holder.credentials.expires))
      throw std::logic_error("a key outlives the lifetime");
    if (ledger_.is_barred(key.request)) require_unbarred(format::Request::read(key.request));
    any_expires = any_expires || key.holder.expires().has_value();
  }
  if (any_expires && !state_.expiry) {
    PublishedState next = state_;
    next.expiry = true;
    publish(checked(std::move(next)));
  }
  ledger_.record_keys(keys);
}

void Authority::confirm_delivery(const policy::RangeSet& serials) {
  ledger_.record_delivery(serials);
}

Holder Authority::issue(KeyOrder order, const Store& store) {
  if (order.request) require_unbarred(*order.request);
  const std::uint64_t serial = order.holder.credentials.serial = take_serial(order.holder);
  const event::Issue entry = event::Issue::of(order.holder, latest_last_day(), order.request);
  order.holder = entry.holder;
  format::KeyMaker maker(master_);
  const SecretBytes text = order.make(maker, master_);
  enter({&entry, 1});
  store(text);
  confirm_delivery(policy::RangeSet::of({{serial, serial}}));
  return entry.holder;
}

void Authority::enter_renewal(std::span<const std::uint64_t> serials) {
  update_ledger();
  if (serials.empty()) return;
  require_publishable();
  event::Renew renewal{trusted_day_, latest_last_day(), {}};
  for (const std::uint64_t serial : serials) renewal.serials.append(serial);
  ledger_.record_renewal(std::move(renewal));
}

void Authority::enter_negative_parts(std::span<const event::GrantNegation> parts) {
  update_ledger();
  ledger_.record_negative_parts(parts);
}

void Authority::confirm_last_renewal(const policy::RangeSet& serials) {
  ledger_.record_finish(serials);
}

// Before an event that must be published, so that a read-only directory does not get half a change.
void Authority::require_publishable() const {
  const std::string directory =
      os::directory_of(os::resolved_as_far_as_it_exists(directory_.public_key));
  if (!os::may_write(directory)) throw os::system_failure("write in", directory);
}

void Authority::stop(const policy::RangeSet& serials) {
  if (!serials.empty()) require_publishable();
  update_ledger();
  ledger_.record_stop(trusted_day_, serials);
}

void Authority::resume(const policy::RangeSet& serials) {
  require_publishable();
  update_ledger();
  ledger_.record_resumption(trusted_day_, serials);
}

void Authority::adopt() {
  require_publishable();
  if (found_ && found_->state.revision >= ledger_.state().revision) update_ledger();
  const auto is_signed = [](const SerialMarks::Mark& mark) { return mark.is_signed; };
  const policy::RangeSet readers = ledger_.revocations().serials(is_signed),
                         signers = ledger_.signers().revocations.serials(is_signed);
  ledger_.record_adoption();
  ledger_ = directory_.read_ledger({master_.parameters, found_ ? &*found_ : nullptr});
  ledger_.sign_with(master_);
  if (lag_) ledger_.record_loss(trusted_day_, state_.lifetime);
  reconcile(true);
  state_.revoked.insert(readers);
  state_.revoked_signers.insert(signers);
  tighten_by_memory(context_, ledger_, state_);
  next_date_ = std::max(next_date_, state_.date);
  publish(draft_unchanged());
}

// Whoever remembers a revocation drops it only for a public key that names it here.
policy::SerialsByRevision Authority::restored_by(const PublishedState& next) const {
  policy::SerialsByRevision restored = state_.restored;
  for (const auto& [revision, serials] : ledger_.restored().groups()) {
    restored.insert(serials, revision);
  }
  restored.insert(state_.revoked.without(next.revoked), next.revision);
  restored.insert(state_.revoked_signers.without(next.revoked_signers), next.revision);
  // A signer's serial may be listed with the readers' only to join two ranges.
  restored.erase(next.revoked.without(ledger_.signers().serials()));
  return restored;
}

void Authority::publish(Draft draft, bool by_sync) {
  update_ledger();
  const format::RevocationCause cause{by_sync, std::move(draft.swept_)};
  format::PublicKey next{master_.parameters, std::move(draft.state_),
                         format::LedgerMark{ledger_.graph().heads(), cause}};
  // A key may have turned it on since the draft.
  next.state.expiry = next.state.expiry || state_.expiry;
  next.state.revision = state_.revision + 1;
  next.state.restored = restored_by(next.state);
  const std::string text = format::write_public_key(next, master_.signing_seed());
  if (ops::identify_file(directory_.public_key) == format::FileKind::public_key) {
    io::replace_contents(io::InputFile(directory_.public_key), bytes_of(text));
  } else {
    io::write_file(directory_.public_key, bytes_of(text), {.replace = true});
  }
  state_ = next.state;
  if (keeps_ledger_) ledger_.record_publication(state_, cause);
  ops::remember(context_, next);
}

bool Authority::confirm_revocation(const policy::RangeSet& serials) {
  update_ledger();
  return ledger_.record_revocation_by_hand(serials);
}

format::Declarations Authority::attributes_in_use() const {
  format::Declarations declared;
  const auto take_in = [&](const std::vector<policy::Attribute>& attributes) {
    for (const policy::Attribute& attribute : attributes) {
      // Numbers and dates are declared with any value, since each new key may have a new one.
      const bool any_value = policy::Leaf::of(attribute).is_range();
      declared.insert({any_value ? policy::Attribute{attribute.name} : attribute, any_value});
    }
  };
  for (const LedgerKey& key : ledger_.keys()) take_in(key.attributes());
  for (const Signers::Entry& signer : ledger_.signers().all())
    take_in(signer.holder.credentials.attributes);
  return declared;
}

}  // namespace cpabe::authority
