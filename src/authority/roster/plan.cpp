#include "authority/roster/plan.hpp"

#include <set>

#include "base/text.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::authority {
namespace {

using format::Holder;

bool holds_the_same(const Holder& a, const Holder& b) {
  const auto &x = a.credentials.attributes, &y = b.credentials.attributes;
  return a.credentials.expires == b.credentials.expires &&
         std::set(x.begin(), x.end()) == std::set(y.begin(), y.end());
}

// The serial of the key in that file, if it is this authority's key for that person.
std::optional<std::uint64_t> serial_in(const std::string& path, const Authority& authority,
                                       const std::string& name) {
  if (format::identify_file(path) != format::FileKind::user_key) return std::nullopt;
  try {
    const format::SecretKey key = format::load_secret_key(path);
    if (!key.holder || !key.holder->name || key.delegated ||
        key.parameters.id() != authority.master().parameters.id() ||
        comparable_name(*key.holder->name) != comparable_name(name)) {
      return std::nullopt;
    }
    return key.holder->credentials.serial;
  } catch (const Error&) {
    return std::nullopt;  // then it is just a file in the way
  }
}

class Planner {
 public:
  Planner(const Context& context, Authority& authority, std::shared_ptr<const Roster> roster,
          const std::string& directory)
      : context_(context),
        authority_(authority),
        ledger_(authority.ledger()),
        directory_exists_(io::status_of(directory).has_value()) {
    plan_.roster = std::move(roster);
    plan_.directory = directory;
    plan_.orders.reserve(plan_.roster->people.size());
  }

  void consider(const Person& person) {
    const std::string& name = person.name;
    const std::string path = plan_.path_of(person);
    const Holder holder = plan_.roster->holder_of(person);
    const std::vector<const Holder*> keys = ledger_.keys_of(name);
    listed_.insert(keys.begin(), keys.end());
    const auto newest = std::find_if(keys.rbegin(), keys.rend(),
                                     [&](const Holder* key) { return !is_revoked(*key); });

    if (person.attributes.empty()) {
      context_.warn({Reason::doubtful_roster, plan_.roster->place(person.row) + ": " +
                                                  in_quotes(name) +
                                                  " has no attribute, and gets no key"});
    } else if (newest != keys.rend() && holds_the_same(**newest, holder) &&
               was_written(**newest, path)) {
      ++plan_.unchanged;
      current_.insert(*newest);
    } else if (newest == keys.rend() && !keys.empty() &&
               !ledger_.was_revoked_by_sync(keys.back()->credentials.serial)) {
      // A roster that lags behind a departure must not undo it.
      context_.warn(
          {Reason::revoked_by_hand, plan_.roster->place(person.row) + ": " + in_quotes(name) +
                                        " was revoked by hand, and gets no key from a roster"});
    } else {
      plan_.orders.push_back(
          {&person, authority_.take_serial(holder), newest != keys.rend(),
           directory_exists_ ? serial_in(path, authority_, name) : std::nullopt});
    }
  }

  RosterPlan finish() {
    const policy::Day today = authority_.trusted_day();
    for (const Holder& key : ledger_.keys()) {
      if (is_revoked(key) || key.credentials.expires < today) continue;
      ++plan_.standing;
      if (current_.contains(&key) || !key.name) continue;
      (listed_.contains(&key) ? plan_.superseded : plan_.absent).push_back(key);
    }
    return std::move(plan_);
  }

 private:
  bool is_revoked(const Holder& key) const {
    return authority_.state().revoked.contains(key.credentials.serial);
  }

  // A key that was delivered need not be in the directory any more: it has been handed out.
  bool was_written(const Holder& key, const std::string& path) {
    const std::uint64_t serial = key.credentials.serial;
    if (ledger_.is_delivered(serial)) return true;
    if (serial_in(path, authority_, key.name.value()) != serial) return false;
    plan_.found_delivered.insert(serial);
    return true;
  }

  const Context& context_;
  Authority& authority_;
  const Ledger& ledger_;
  bool directory_exists_;
  std::set<const Holder*> listed_, current_;
  RosterPlan plan_;
};

}  // namespace

format::Holder RosterPlan::holder_of(const Order& order) const {
  Holder holder = roster->holder_of(*order.person);
  holder.credentials.serial = order.serial;
  return holder;
}

std::string RosterPlan::path_of(const Person& person) const {
  return io::join(directory, person.name + ".key");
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

RosterPlan plan_roster(const Context& context, Authority& authority,
                       const std::shared_ptr<const Roster>& roster, const std::string& directory) {
  Planner planner(context, authority, roster, directory);
  for (const Person& person : roster->people) planner.consider(person);
  return planner.finish();
}

}  // namespace cpabe::authority
