#include "admin/roster_plan.hpp"

#include <set>

#include "authority/negation.hpp"
#include "base/text.hpp"
#include "files/loading.hpp"
#include "files/peek.hpp"

namespace cpabe::ops {
namespace {

using authority::LedgerKey;
using authority::Negations;
using format::Holder;
using roster::Person;

// A row's last day is the person's own end, whatever the lifetime has made of it.
bool holds_the_same(const LedgerKey& a, const Holder& b) {
  const std::vector<policy::Attribute> x = a.attributes(), &y = b.credentials.attributes;
  return a.end == b.credentials.expires && a.person == b.person &&
         std::set(x.begin(), x.end()) == std::set(y.begin(), y.end());
}

bool grants_more(const LedgerKey& key, const Holder& row) {
  const std::set listed(row.credentials.attributes.begin(), row.credentials.attributes.end());
  const auto is_listed = [&](const policy::Attribute& one) { return listed.contains(one); };
  return key.end > row.credentials.expires || key.person != row.person ||
         !std::ranges::all_of(key.attributes(), is_listed);
}

// A sealed key shows no name, so the ledger must tell whose it is.
std::optional<std::uint64_t> sealed_serial_in(const std::string& path,
                                              const authority::Authority& authority,
                                              const std::string& name) {
  const format::SealedKey sealed = authority::load_sealed_key(path);
  const auto is_it = [&](const LedgerKey* key) {
    return key->serial == sealed.serial && key->request_text == sealed.request.text();
  };
  const bool is_theirs = sealed.parameters.id() == authority.master().parameters.id() &&
                         std::ranges::any_of(authority.ledger().keys_of(name), is_it);
  return is_theirs ? std::optional(sealed.serial) : std::nullopt;
}

// The serial of the key in that file, if it is this authority's key for that person.
std::optional<std::uint64_t> serial_in(const std::string& path,
                                       const authority::Authority& authority,
                                       const std::string& name) {
  const format::FileKind kind = identify_file(path);
  try {
    if (kind == format::FileKind::sealed_key) return sealed_serial_in(path, authority, name);
    if (kind != format::FileKind::user_key) return std::nullopt;
    const format::SecretKey key = load_secret_key(path);
    if (!key.holder || !key.holder->name || key.delegated ||
        key.parameters.id() != authority.master().parameters.id() ||
        format::comparable_name(*key.holder->name) != format::comparable_name(name)) {
      return std::nullopt;
    }
    return key.holder->credentials.serial;
  } catch (const Error&) {
    return std::nullopt;  // then it is just a file in the way
  }
}

class Planner {
 public:
  Planner(const Context& context, authority::Authority& authority,
          std::shared_ptr<const roster::Roster> roster, const PlanOptions& options)
      : context_(context),
        authority_(authority),
        ledger_(authority.ledger()),
        options_(options),
        directory_exists_(os::status_of(options.directory).has_value()),
        // A row whose name cannot be read may be anybody's.
        ends_absent_(options.sync && roster->nameless_rows == 0),
        negations_(authority) {
    plan_.latest_last_day = authority.latest_last_day();
    plan_.roster = std::move(roster);
    plan_.directory = options.directory;
    plan_.orders.reserve(plan_.roster->people.size());
  }

  RosterPlan plan() {
    for (const Person& person : plan_.roster->people) {
      if (person.is_doubted) leave_unchanged(person);
    }
    for (const Person& person : plan_.roster->people) {
      if (person.is_doubted) continue;
      if (const std::optional<Error> doubt = consider(person)) {
        plan_.doubts.push_back(doubt->about(place_of(person)));
        leave_unchanged(person);
      }
    }
    // Another row of theirs comes first, as for someone who has been hired again.
    for (const std::string& name : plan_.roster->disabled) {
      for (const LedgerKey* const key : ledger_.keys_of(name)) listed_.emplace(key, true);
    }
    find_outdated_keys();
    if (!ledger_.signers().all().empty()) find_outdated_signers();
    return std::move(plan_);
  }

 private:
  std::string place_of(const Person& person) const {
    return plan_.roster->name + ", " + plan_.roster->place(person.row);
  }

  void leave_unchanged(const Person& person) {
    const std::vector<const LedgerKey*> keys = by_person_.of(plan_.roster->holder_of(person));
    held_.insert(keys.begin(), keys.end());
    if (!ledger_.signers().all().empty()) held_names_.insert(format::comparable_name(person.name));
  }

  // Returns a doubt about the row, if there is one.
  std::optional<Error> consider(const Person& person) {
    Holder holder = plan_.roster->holder_of(person);
    const std::vector<const LedgerKey*> keys = ledger_.keys_of(person.name);
    const std::vector<Negations::Contradiction> contradictions =
        negations_.contradictions_of(holder);
    for (const Negations::Contradiction& one : contradictions) contradicted_.insert(one.key);
    for (const LedgerKey* const key : keys) {
      listed_.emplace(key,
                      options_.sync || contradicted_.contains(key) || grants_more(*key, holder));
    }
    holder.credentials.lacks =
        negations_.parts_for(holder, [&](const LedgerKey& key) { return would_be_revoked(key); });
    const auto newest = std::find_if(keys.rbegin(), keys.rend(), [&](const LedgerKey* key) {
      return is_unrevoked_and_unstopped(*key) && (key->is_signed || !key->supersedes);
    });
    const bool is_as_listed = newest != keys.rend() && holds_the_same(**newest, holder) &&
                              !asks_for_other_request(person, **newest);

    if (is_as_listed && was_written(**newest, plan_.path_of(person)) &&
        std::ranges::includes((*newest)->lacks, holder.credentials.lacks)) {
      ++plan_.unchanged;
      current_.insert(*newest);
    } else if (person.attributes.empty()) {
      plan_.without_attribute.push_back(&person);
    } else if (person.expires < plan_.roster->today) {
      plan_.past_last_day.push_back(&person);
    } else if (const LedgerKey* const last = dismissed(by_person_.of(holder))) {
      // A roster that lags behind a departure must not undo it.
      if (!is_revoked(*last) && holds_the_same(*last, holder)) current_.insert(last);
      context_.warn(
          Error(Reason::revoked_by_hand,
                in_quotes(person.name) +
                    (is_revoked(*last) ? " was revoked by hand" : " was stopped at expiry") +
                    ", and gets no key from a roster")
              .about(place_of(person)));
    } else if (const auto request = request_for(person, keys); request && is_barred(*request)) {
      plan_.with_barred_request.push_back(&person);
    } else {
      if (!request && options_.needs_request) {
        return Error(Reason::request_missing,
                     in_quotes(person.name) + " needs a key, and has no request");
      }
      if (auto doubt = owners_.doubt_about(holder, request, options_.with_passphrases))
        return doubt;
      for (const Negations::Contradiction& one : contradictions) {
        if (!would_be_revoked(*one.key)) return Negations::refusal(one);
      }
      plan_.orders.push_back({&person, authority_.take_serial(holder), newest != keys.rend(),
                              directory_exists_
                                  ? serial_in(plan_.path_of(person), authority_, person.name)
                                  : std::nullopt,
                              request, holder.credentials.lacks});
      if (is_as_listed) supersede(**newest);
    }
    return std::nullopt;
  }

  void find_outdated_keys() {
    for (const LedgerKey& key : ledger_.keys()) {
      if (is_revoked(key) || authority_.has_lapsed(key)) continue;
      ++plan_.standing;
      if (is_current(key) || held_.contains(&key) || !key.name) continue;
      const bool can_wait = can_wait_for_expiry(key);
      // Only a sync at once overrules the choice to let a key expire.
      if (can_wait && ledger_.is_dismissed(key.serial) && (options_.at_expiry || !options_.sync))
        continue;
      const bool is_listed = listed_.contains(&key);
      if (may_end(key)) {
        if (can_wait && options_.at_expiry) plan_.stoppable.insert(key.serial);
        (is_listed ? plan_.superseded : plan_.absent).push_back(key.holder());
      } else if (!is_listed) {
        plan_.unlisted.push_back(key.holder());
      }
    }
  }

  bool can_wait_for_expiry(const LedgerKey& key) const {
    return key.ever_expires() && !authority_.outlives_lifetime(key.expires) &&
           !contradicted_.contains(&key);
  }

  // Unless it is its owner's current key.
  bool may_end(const LedgerKey& key) const {
    const auto row = listed_.find(&key);
    return key.name && !held_.contains(&key) && (row == listed_.end() ? ends_absent_ : row->second);
  }

  bool would_be_revoked(const LedgerKey& key) const {
    const bool waits = options_.at_expiry || (!options_.sync && ledger_.is_dismissed(key.serial));
    return may_end(key) && !(waits && can_wait_for_expiry(key));
  }

  bool gains_parts(const LedgerKey& successor) const {
    const LedgerKey* const old = ledger_.key_with(successor.supersedes.value());
    return old != nullptr && !std::ranges::includes(old->lacks, successor.lacks);
  }

  // A key that only lacks negative parts is not outdated. It is superseded, as by a renewal.
  void supersede(const LedgerKey& key) {
    const LedgerKey* const old =
        ledger_.is_delivered(key.serial) ? &key : ledger_.key_with(key.supersedes.value_or(0));
    if (old == nullptr || ledger_.duplicate_serials().contains(old->serial)) return;
    plan_.orders.back().supersedes = old->serial;
    current_.insert(old);
  }

  // Whether the certificate has one that the person's key had when it was issued, and the row
  // lacks. That key may have lapsed since, and then nothing else shows that the row has changed.
  bool has_lost_an_attribute(const Holder& signer, const Person& person) const {
    std::vector<const LedgerKey*> keys = ledger_.keys_of(person.name);
    std::erase_if(keys,
                  [&](const LedgerKey* key) { return key->serial > signer.credentials.serial; });
    const std::vector<policy::Attribute> listed =
        plan_.roster->holder_of(person).credentials.attributes;
    return !keys.empty() &&
           std::ranges::any_of(signer.credentials.attributes, [&](const policy::Attribute& one) {
             return std::ranges::count(keys.back()->attributes(), one) != 0 &&
                    std::ranges::count(listed, one) == 0;
           });
  }

  // A certificate may say what the old row did, so it goes when the key of that row does.
  void find_outdated_signers() {
    std::map<std::string, const Person*> rows;  // null for one that entitles to no signing key
    for (const Person& person : plan_.roster->people) {
      const bool is_out = person.attributes.empty() || person.expires < authority_.trusted_day();
      rows.emplace(format::comparable_name(person.name), is_out ? nullptr : &person);
    }
    for (const std::string& name : plan_.roster->disabled)
      rows.emplace(format::comparable_name(name), nullptr);
    for (const Holder& key : plan_.superseded)
      rows[format::comparable_name(key.name.value())] = nullptr;
    for (const authority::Signers::Entry& signer : ledger_.signers().all()) {
      const policy::Credentials& credentials = signer.holder.credentials;
      if (authority_.state().revoked_signers.contains(credentials.serial) ||
          credentials.expires < authority_.trusted_day()) {
        continue;
      }
      ++plan_.standing;
      if (held_names_.contains(signer.comparable_name)) continue;
      const auto row = rows.find(signer.comparable_name);
      if (row == rows.end()) {
        (ends_absent_ ? plan_.outdated_signers : plan_.unlisted).push_back(signer.holder);
      } else if (row->second == nullptr || has_lost_an_attribute(signer.holder, *row->second)) {
        plan_.outdated_signers.push_back(signer.holder);
      }
    }
  }

  // A row that names no request keeps that of the person's key, so a directory that is handed out
  // in the open never gets a plain key in place of a sealed one.
  std::optional<format::Request> request_for(const Person& person,
                                             const std::vector<const LedgerKey*>& keys) const {
    if (person.request != nullptr) return *person.request;
    const auto newest = std::find_if(keys.rbegin(), keys.rend(), [&](const LedgerKey* key) {
      return key->is_signed && !is_revoked(*key) && !ledger_.is_dismissed(key->serial);
    });
    return newest != keys.rend() ? (*newest)->request() : std::nullopt;
  }

  // A roster may still list the request of a lost laptop. That is no reason to replace the key that
  // was issued by hand since.
  bool asks_for_other_request(const Person& person, const LedgerKey& key) const {
    if (person.request == nullptr) return false;
    const std::string text = person.request->text();
    return text != key.request_text && !ledger_.is_barred(text);
  }

  bool is_barred(const format::Request& request) const {
    try {
      authority_.require_unbarred(request);
      return false;
    } catch (const Error& error) {
      if (error.reason() != Reason::request_barred) throw;
      return true;
    }
  }

  bool is_revoked(const LedgerKey& key) const {
    return authority_.state().revoked.contains(key.serial);
  }

  bool is_unrevoked_and_unstopped(const LedgerKey& key) const {
    return !is_revoked(key) && !ledger_.stopped().contains(key.serial);
  }

  // A key that a renewal has superseded stays for as long as the one in its place does.
  bool is_current(const LedgerKey& key) const {
    const LedgerKey* newest = &key;
    while (const auto serial = ledger_.successor_of(newest->serial)) {
      newest = ledger_.key_with(*serial);
    }
    return current_.contains(&key) || current_.contains(newest);
  }

  // The person's last key, if they have none left and it was not a roster that revoked it. Once a
  // signed line has dismissed one of their keys, no unsigned entry can bring them back.
  const LedgerKey* dismissed(std::vector<const LedgerKey*> keys) const {
    const auto was_dismissed = [&](const LedgerKey* key) {
      return ledger_.is_dismissed(key->serial);
    };
    if (std::any_of(keys.begin(), keys.end(), was_dismissed)) {
      std::erase_if(keys,
                    [&](const LedgerKey* key) { return !key->is_signed && !was_dismissed(key); });
    }
    // Nothing stops or revokes an older key that has lapsed, so it says nothing of the person.
    const auto stands = [&](const LedgerKey* key) {
      return is_unrevoked_and_unstopped(*key) &&
             (key == keys.back() || !authority_.has_lapsed(*key));
    };
    if (keys.empty() || std::any_of(keys.begin(), keys.end(), stands)) return nullptr;
    const std::uint64_t serial = keys.back()->serial;
    return ledger_.was_revoked_by_sync(serial) && !ledger_.stopped().contains(serial) ? nullptr
                                                                                      : keys.back();
  }

  // A key that was delivered need not be in the directory any more: it has been handed out.
  bool was_written(const LedgerKey& key, const std::string& path) {
    const std::uint64_t serial = key.serial;
    if (ledger_.is_delivered(serial)) return true;
    if (key.supersedes && !gains_parts(key)) return true;  // it is for the next renewal to write
    if (serial_in(path, authority_, key.name.value()) != serial) return false;
    plan_.found_delivered.insert(serial);
    return true;
  }

  const Context& context_;
  authority::Authority& authority_;
  const authority::Ledger& ledger_;
  const PlanOptions& options_;
  bool directory_exists_, ends_absent_;
  Negations negations_;
  std::set<const LedgerKey*> contradicted_;  // these cannot be left to expire
  std::map<const LedgerKey*, bool>
      listed_;  // the keys that have a row, and whether it may end them
  std::set<const LedgerKey*> current_;
  // Of the people whose rows are in doubt.
  std::set<const LedgerKey*> held_;
  std::set<std::string> held_names_;
  authority::KeysByPerson by_person_{ledger_};
  authority::Owners owners_{ledger_, options_.assurances};
  RosterPlan plan_;
};

}  // namespace

authority::event::Issue RosterPlan::entry_of(const Order& order) const {
  Holder holder = roster->holder_of(*order.person);
  holder.credentials.serial = order.serial;
  holder.credentials.lacks = order.lacks;
  authority::event::Issue entry =
      authority::event::Issue::of(std::move(holder), latest_last_day, order.request);
  entry.supersedes = order.supersedes;
  return entry;
}

std::string RosterPlan::path_of(const Person& person) const {
  return os::join(directory, person.name + ".key");
}

std::optional<std::string> RosterPlan::earlier_key_path(const Order& order) const {
  if (!order.earlier_serial) return std::nullopt;
  return path_of(*order.person) + "." + std::to_string(*order.earlier_serial);
}

policy::RangeSet RosterPlan::outdated_serials() const {
  policy::RangeSet serials;
  for (const auto* keys : {&superseded, &absent}) {
    for (const Holder& key : *keys) serials.insert(key.credentials.serial);
  }
  return serials;
}

policy::RangeSet RosterPlan::outdated_signer_serials() const {
  policy::RangeSet serials;
  for (const Holder& key : outdated_signers) serials.insert(key.credentials.serial);
  return serials;
}

RosterPlan plan_roster(const Context& context, authority::Authority& authority,
                       const std::shared_ptr<const roster::Roster>& roster,
                       const PlanOptions& options) {
  return Planner(context, authority, roster, options).plan();
}

}  // namespace cpabe::ops
