#include "admin/list.hpp"

#include <set>

#include "admin/readers.hpp"
#include "authority/ledger_faults.hpp"
#include "base/text.hpp"
#include "files/io/input_file.hpp"
#include "files/loading.hpp"
#include "files/peek.hpp"
#include "format/keys/key_files.hpp"
#include "platform/locks.hpp"

namespace cpabe::ops {
namespace {

std::vector<policy::Access> access_to(const Context& context, const std::string& path,
                                      const Digest& authority) {
  FileAccess access = FileAccess::read(path, authority);
  const std::string shown = io::InputFile::shown(path);
  if (!access.other_authorities.empty() || access.has_age_recipients) {
    context.warn(Error(Reason::readers_unknown,
                       std::string("the file is ") + (access.ways.empty() ? "" : "also ") + "for " +
                           (access.other_authorities.empty() ? "other recipients of age"
                                                             : "another authority") +
                           ", whose keys are not in this ledger")
                     .about(shown));
  }
  std::set<std::string> partners;
  for (const std::vector<std::string>& labels : access.partners) {
    if (!labels.empty()) partners.insert(joined(labels, " and from "));
  }
  if (!partners.empty()) {
    context.note("a listed key may open " + shown +
                 " only together with the same person's key from " +
                 joined(std::vector(partners.begin(), partners.end()), ", or from "));
  }
  return std::move(access.ways);
}

// The lock is held for this alone, so that a slow reader of the list does not hold up the
// authority.
LedgerView read_unchecked(const Context& context, const authority::Directory& directory,
                          std::optional<policy::Day> as_of) {
  const UseThreads use(context.threads);
  const os::Descriptor lock = os::lock_directory(directory.path, false, context.on_wait);
  const bool has_master = identify_file(directory.master_key) == format::FileKind::master_key;
  format::PublicKey published = directory.read_public_key(
      has_master ? load_master_key(directory.master_key).parameters.fingerprint() : "");
  authority::Ledger ledger = directory.read_ledger({published.parameters, &published, as_of});
  return {std::move(published), std::move(ledger), as_of.value_or(policy::today(context.clock)),
          as_of.has_value()};
}

// Makes the public key as strict as the ledger, and says what is wrong with the two.
std::optional<Error> reconcile(const Context& context, const authority::Directory& directory,
                               LedgerView& records) {
  refuse_rollback(directory, records.published.state, records.ledger);
  const format::PublicKey found = records.published;
  const std::string lacking = tighten_by_ledger(records.ledger, records.published);
  if (auto lag = complaint_of_lag(context, records.ledger, &found, records.published.state)) {
    return lag;
  }
  if (lacking.empty()) return std::nullopt;
  return Error(Reason::ledger_disagrees, lacking).about(printable(directory.public_key));
}

// Gives a list's signing keys in their turn.
class SignerListing {
 public:
  SignerListing(const LedgerView& records, const policy::RangeSet& duplicates,
                const std::function<void(const ListedKey&)>& visit)
      : records_(records),
        duplicates_(duplicates),
        visit_(visit),
        rest_(records.ledger.signers().all()),
        dates_(records.ledger.signers().revocations.dates_of(records.ledger.signers().serials())) {}

  void go_up_to(std::uint64_t last) {
    const format::PublishedState& state = records_.published.state;
    for (; !rest_.empty() && rest_[0].holder.credentials.serial <= last; rest_ = rest_.subspan(1)) {
      const policy::Credentials& credentials = rest_[0].holder.credentials;
      const std::uint64_t serial = credentials.serial;
      std::optional<policy::Day> revoked_on;
      if (state.revoked_signers.contains(serial)) {
        revoked_on = dates_.contains(serial) ? dates_.at(serial) : state.date;
      }
      auto key = authority::LedgerKey::of({rest_[0].holder, credentials.expires});
      key.is_signed = rest_[0].is_signed;
      visit_({key, revoked_on.has_value(), credentials.expires < records_.day,
              duplicates_.contains(serial), records_.ledger.is_delivered(serial), false, false,
              revoked_on, std::nullopt, true});
    }
  }

 private:
  const LedgerView& records_;
  const policy::RangeSet& duplicates_;
  const std::function<void(const ListedKey&)>& visit_;
  std::span<const authority::Signers::Entry> rest_;
  std::map<std::uint64_t, policy::Day> dates_;
};

}  // namespace

LedgerView LedgerView::read(const Context& context, const authority::Directory& directory,
                            std::optional<policy::Day> as_of) {
  LedgerView records = read_unchecked(context, directory, as_of);
  const authority::Ledger& ledger = records.ledger;
  format::PublishedState& state = records.published.state;
  if (as_of && records.day < state.date) {
    records.fault = complaint_of_lag(context, ledger, nullptr, state);
    state = ledger.state();
    if (state.lifetime) state.retire(ledger.expired_before(state.date, state.revoked));
  } else {
    records.fault = reconcile(context, directory, records);
  }
  if (const std::size_t count = ledger.graph().unsigned_lines().size(); count != 0) {
    context.warn(Error(Reason::ledger_unverified,
                       "has " + counted(count, "unsigned line") + ", which anyone may have written")
                     .about(printable(directory.ledger)));
  }
  return records;
}

std::size_t verify_ledger(const Context& context, const authority::Directory& directory) {
  LedgerView records = read_unchecked(context, directory, std::nullopt);
  require_verified(records.ledger);
  if (const auto fault = reconcile(context, directory, records)) throw Error(*fault);
  return records.ledger.graph().size();
}

void list_keys(const Context& context, const LedgerView& records,
               const std::optional<std::string>& can_open,
               const std::function<void(const ListedKey&)>& visit) {
  const format::PublicKey& published = records.published;
  const authority::Ledger& ledger = records.ledger;
  const auto ways = can_open ? access_to(context, *can_open, published.parameters.id())
                             : std::vector<policy::Access>();
  Opens opens(ways);
  for (const policy::Access& way : ways) {
    if (!records.is_audit || way.date <= records.day) continue;
    context.warn(Error(Reason::file_after_audit_day,
                       "is dated " + policy::format_date(way.date.value()) +
                           ", so keys that opened an earlier version of it may not be listed",
                       "ask about a copy of the file from that day")
                     .about(io::InputFile::shown(can_open.value())));
    break;
  }

  policy::RangeSet duplicates = ledger.duplicate_serials();
  duplicates.insert(ledger.signers().duplicate_serials());
  duplicates.insert(ledger.signers().serials().common_with(ledger.issued_serials()));
  if (!duplicates.empty()) {
    context.note(
        "duplicate serial " + to_string(duplicates) +
        ": revoking one of its keys revokes all; revoke it, and issue new keys to their holders");
  }
  const format::PublishedState& state = published.state;
  const auto dates = ledger.revocations().dates_of(ledger.issued_serials());
  SignerListing signers(records, duplicates, visit);
  for (const authority::LedgerKey& key : ledger.keys()) {
    if (!can_open) signers.go_up_to(key.serial);
    if (can_open && !opens(key.holder().credentials)) continue;
    const std::uint64_t serial = key.serial;
    std::optional<policy::Day> revoked_on;
    if (state.revoked.contains(serial)) {
      revoked_on = dates.contains(serial) ? dates.at(serial) : state.date;
    }
    visit({key, revoked_on.has_value(), key.expires < records.day, duplicates.contains(serial),
           ledger.is_delivered(serial), state.retired.all().contains(serial),
           ledger.stopped().contains(serial), revoked_on, ledger.successor_of(serial)});
  }
  if (!can_open) signers.go_up_to(UINT64_MAX);
}

}  // namespace cpabe::ops
