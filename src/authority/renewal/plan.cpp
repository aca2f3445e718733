#include "authority/renewal/plan.hpp"

#include "authority/negation.hpp"
#include "base/text.hpp"
#include "files/loading.hpp"
#include "files/peek.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::authority {
namespace {

// Why a key that would be renewed is not.
enum class Obstacle { unsigned_entry, duplicate, unconfirmed, request_barred };

Error complaint_of(Obstacle obstacle, const policy::RangeSet& serials) {
  const std::string start = "serial " + to_string(serials) + " is not renewed, because ";
  switch (obstacle) {
    case Obstacle::unsigned_entry:
      return {Reason::ledger_unsigned, start + "its entry in the ledger is not signed"};
    case Obstacle::duplicate:
      return {Reason::serial_duplicated, start + "it was issued more than once"};
    case Obstacle::unconfirmed:
      return {Reason::key_unconfirmed, start + "the run that issued it did not finish"};
    case Obstacle::request_barred:
      break;
  }
  return {Reason::renewal_barred, start + "its request also belongs to a revoked key"};
}

// The serial makes a file's name unique, so whatever is awkward in the rest can be replaced.
std::string file_name_for(const std::optional<std::string>& name, std::uint64_t serial) {
  constexpr std::size_t longest = 200;
  std::string start = name ? name->substr(0, longest) + "." : "";
  const auto is_awkward = [](char c) { return c == '/' || static_cast<unsigned char>(c) < ' '; };
  std::replace_if(start.begin(), start.end(), is_awkward, '_');
  if (start.starts_with('.')) start[0] = '_';
  return start + std::to_string(serial) + ".key";
}

class RenewalPlanner {
 public:
  RenewalPlanner(Authority& authority, const std::string& directory, UnsealedForm form)
      : authority_(authority),
        ledger_(authority.ledger()),
        id_(authority.master().parameters.id()),
        form_(form),
        directory_exists_(os::status_of(directory).has_value()) {
    plan_.directory = directory;
    plan_.today = authority.trusted_day();
  }

  void consider(const LedgerKey& key, bool is_chosen) {
    const std::uint64_t serial = key.serial;
    if (is_revoked(serial) || ledger_.successor_of(serial) || is_abandoned(key)) return;
    const bool needs_serial = needs_new_serial(key);
    std::vector<policy::Attribute> lacks = negations_.parts_for(key.holder());
    const bool gains_parts =
        ledger_.has_doubtful_parts(serial) || !std::ranges::includes(key.lacks, lacks);
    const bool is_written = (ledger_.is_delivered(serial) || !key.supersedes) && !gains_parts;
    if (key.end < plan_.today || (key.reaches_end && is_written && !needs_serial)) {
      ++plan_.at_their_end;
    } else if (ledger_.stopped().contains(serial) || supersedes_dismissed(key)) {
      ++plan_.stopped;
    } else if (const auto obstacle = obstacle_to(key, is_chosen)) {
      ++plan_.passed_over;
      obstacles_[*obstacle].insert(serial);
    } else {
      RenewalPlan::Order order{&key,
                               needs_serial ? authority_.take_serial(key.holder()) : serial,
                               std::min(key.end, authority_.latest_last_day()),
                               false,
                               std::move(lacks),
                               gains_parts};
      const Presence presence = directory_exists_ ? presence_of(order) : Presence::none;
      order.replaces = presence == Presence::earlier;
      (presence == Presence::current ? plan_.found : plan_.orders).push_back(order);
    }
  }

  RenewalPlan finish() {
    for (const auto& [obstacle, serials] : obstacles_) {
      plan_.failures.push_back(complaint_of(obstacle, serials));
    }
    if (plan_.orders.empty() && plan_.found.empty() && !obstacles_.empty()) {
      throw Error(plan_.failures.front());
    }
    std::sort(plan_.orders.begin(), plan_.orders.end(),
              [](const auto& a, const auto& b) { return a.serial < b.serial; });
    return std::move(plan_);
  }

 private:
  enum class Presence { none, earlier, current };

  bool is_revoked(std::uint64_t serial) const {
    return authority_.state().revoked.contains(serial);
  }

  // A run died before it had signed the entry, or else the next run took another serial.
  bool is_abandoned(const LedgerKey& key) const {
    const auto successor = key.supersedes ? ledger_.successor_of(*key.supersedes) : std::nullopt;
    return (!key.is_signed || successor > key.serial) && !ledger_.is_delivered(key.serial);
  }

  // Without a lifetime every key needs one, but not twice before the old serials are revoked.
  bool needs_new_serial(const LedgerKey& key) const {
    if (authority_.state().lifetime) return authority_.outlives_lifetime(key.expires);
    return !key.supersedes || is_revoked(*key.supersedes) || key.expires != key.end;
  }

  std::optional<Obstacle> obstacle_to(const LedgerKey& key, bool is_chosen) const {
    if (!key.is_signed) return Obstacle::unsigned_entry;
    if (ledger_.duplicate_serials().contains(key.serial)) return Obstacle::duplicate;
    if (ledger_.is_barred(key.request_text) || not_yet_barred_.contains(key.request_text)) {
      return Obstacle::request_barred;
    }
    if (key.supersedes || is_chosen || ledger_.is_confirmed(key.serial)) return std::nullopt;
    return Obstacle::unconfirmed;
  }

  // A copy of the authority that knew nothing of this key may have dismissed the old one.
  bool supersedes_dismissed(const LedgerKey& key) const {
    if (!key.supersedes) return false;
    const std::uint64_t old = *key.supersedes;
    return ledger_.stopped().contains(old) ||
           (is_revoked(old) && ledger_.distrusted().contains(old));
  }

  // What is not plainly a key of this serial is just a file in the way.
  Presence presence_of(const RenewalPlan::Order& order) const {
    const std::string path = plan_.path_of(order);
    const format::FileKind kind = ops::identify_file(path);
    try {
      if (kind == format::FileKind::sealed_key) return presence_of_sealed(order, path);
      if (kind == format::FileKind::user_key) return presence_of_unsealed(order, path);
    } catch (const Error&) {
      return Presence::none;
    }
    return Presence::none;
  }

  Presence presence_of_sealed(const RenewalPlan::Order& order, const std::string& path) const {
    const format::SealedKey sealed = load_sealed_key(path);
    if (sealed.parameters.id() != id_ || sealed.request != order.key->request() ||
        sealed.serial != order.serial) {
      return Presence::none;
    }
    return is_current(order, sealed.expires) ? Presence::current : Presence::earlier;
  }

  Presence presence_of_unsealed(const RenewalPlan::Order& order, const std::string& path) const {
    const format::SecretKey key = ops::load_secret_key(path);
    if (!key.holder || key.delegated || key.parameters.id() != id_ ||
        key.holder->credentials.serial != order.serial ||
        key.holder->credentials.attributes != order.key->attributes()) {
      return Presence::none;
    }
    const UnsealedForm form = key.protection ? UnsealedForm::with_passphrase : UnsealedForm::plain;
    const bool has_the_form =
        !order.is_sealed() && (form_ == form || form_ == UnsealedForm::undecided);
    return has_the_form && is_current(order, key.holder->credentials.expires) ? Presence::current
                                                                              : Presence::earlier;
  }

  // A ledger that was restored from a backup may not know of a key that is there.
  static bool is_current(const RenewalPlan::Order& order, policy::Day last_day) {
    return !order.supersedes() && !order.gains_parts && last_day == order.last_day &&
           order.key->expires == last_day;
  }

  Authority& authority_;
  const Ledger& ledger_;
  Digest id_;
  UnsealedForm form_;
  bool directory_exists_;
  Negations negations_{authority_};
  Ledger::Requests not_yet_barred_ = authority_.requests_not_yet_barred();
  std::map<Obstacle, policy::RangeSet> obstacles_;
  RenewalPlan plan_;
};

}  // namespace

format::Holder RenewalPlan::holder_of(const Order& order) const {
  return {order.key->name,
          {order.key->attributes(), order.serial, order.last_day, order.lacks},
          today,
          order.key->person};
}

std::string RenewalPlan::path_of(const Order& order) const {
  return os::join(directory, file_name_for(order.key->name, order.serial));
}

RenewalPlan plan_renewal(Authority& authority, const std::string& directory, UnsealedForm form,
                         const std::optional<policy::RangeSet>& chosen) {
  format::require_attribute_based(*authority.master().parameters.scheme, "renewal");
  authority.require_trusted_clock();
  RenewalPlanner planner(authority, directory, form);
  for (const LedgerKey& key : authority.ledger().keys()) {
    if (!chosen || chosen->contains(key.serial)) planner.consider(key, chosen.has_value());
  }
  return planner.finish();
}

}  // namespace cpabe::authority
