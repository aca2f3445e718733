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

// Of the key in that file, if it is this authority's key for that person.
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
  Planner(const Context& context, Authority& authority, std::string directory)
      : context_(context),
        authority_(authority),
        ledger_(authority.ledger()),
        directory_(std::move(directory)) {}

  void consider(const Person& person) {
    const std::string& name = person.holder.name.value();
    const std::string path = io::join(directory_, name + ".key");
    const std::vector<const Holder*> keys = ledger_.keys_of(name);
    listed_.insert(keys.begin(), keys.end());
    const auto newest = std::find_if(keys.rbegin(), keys.rend(),
                                     [&](const Holder* key) { return !is_revoked(*key); });

    if (person.holder.credentials.attributes.empty()) {
      context_.warn({Reason::doubtful_roster,
                     person.place + ": " + in_quotes(name) + " has no attribute, and gets no key"});
    } else if (newest != keys.rend() && holds_the_same(**newest, person.holder) &&
               was_written(**newest, path)) {
      ++plan_.unchanged;
      current_.insert(*newest);
    } else if (newest == keys.rend() && !keys.empty() &&
               !ledger_.was_revoked_by_sync(keys.back()->credentials.serial)) {
      // A roster that lags behind a departure must not undo it.
      context_.warn(
          {Reason::revoked_by_hand, person.place + ": " + in_quotes(name) +
                                        " was revoked by hand, and gets no key from a roster"});
    } else {
      RosterPlan::Order order{person.holder, path, newest != keys.rend()};
      order.holder.credentials.serial = authority_.take_serial(order.holder);
      if (const auto earlier = serial_in(path, authority_, name)) {
        order.earlier_key_path = path + "." + std::to_string(*earlier);
      }
      plan_.orders.push_back(std::move(order));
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
  std::string directory_;
  std::set<const Holder*> listed_, current_;
  RosterPlan plan_;
};

}  // namespace

policy::RangeSet RosterPlan::outdated_serials() const {
  policy::RangeSet serials;
  for (const auto* keys : {&superseded, &absent}) {
    for (const Holder& key : *keys) serials.insert(key.credentials.serial);
  }
  return serials;
}

RosterPlan plan_roster(const Context& context, Authority& authority, const Roster& roster,
                       const std::string& directory) {
  Planner planner(context, authority, directory);
  for (const Person& person : roster.people) planner.consider(person);
  return planner.finish();
}

}  // namespace cpabe::authority
