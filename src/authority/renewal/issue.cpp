#include "authority/renewal/issue.hpp"

#include <deque>

#include "authority/passphrase_list.hpp"
#include "base/pipeline.hpp"
#include "format/keys/key_making.hpp"
#include "format/keys/sealed_key.hpp"

namespace cpabe::authority {
namespace {

using Renewals = std::span<const RenewalPlan::Order>;

// Calls `work` on batches that are small enough to hold in memory, and few enough to sign.
template <class Work>
void in_batches(Renewals orders, Work&& work) {
  constexpr std::size_t batch_size = 1024;
  for (Renewals rest = orders; !rest.empty();) {
    const Renewals batch = rest.first(std::min(rest.size(), batch_size));
    work(batch);
    rest = rest.subspan(batch.size());
  }
}

struct RenewalBatch {
  Renewals orders;
  std::map<std::uint64_t, format::Passphrase> passphrases = {};  // by serial
  std::size_t taken = 0;

  void generate_passphrases(const std::string& path) {
    std::vector<PassphraseOwner> owners;
    std::vector<format::Passphrase> generated;
    for (const RenewalPlan::Order& order : orders) {
      if (order.is_sealed()) continue;
      owners.push_back({order.key->name.value_or(""), order.serial});
      passphrases.emplace(order.serial, generated.emplace_back(format::Passphrase::generate()));
    }
    if (!owners.empty()) store_passphrases(path, owners, generated);
  }
};

class RenewalWriter final : public Worker {
 public:
  RenewalWriter(format::KeyMaker& maker, const Secret& signing_seed, const RenewalPlan& plan,
                RenewalBatch& batch, const RenewalOptions& options)
      : maker_(maker), signing_seed_(signing_seed), plan_(plan), batch_(batch), options_(options) {}

  bool take() override {
    // Several at a time, so that a slow sync seldom holds up another thread.
    const Renewals rest = batch_.orders.subspan(batch_.taken);
    own_ = rest.first(std::min<std::size_t>(4, rest.size()));
    batch_.taken += own_.size();
    return batch_.taken < batch_.orders.size();
  }

  void work() override {
    for (const RenewalPlan::Order& order : own_) write(order);
  }

  void deliver() override {
    for (const RenewalPlan::Order& order : own_) options_.on_issued(order);
  }

 private:
  void write(const RenewalPlan::Order& order) {
    format::SecretKey key = maker_.issue(plan_.holder_of(order));
    const std::string path = plan_.path_of(order);
    const bool replace = options_.replace || order.replaces;
    if (order.is_sealed()) {
      const std::string text = write_sealed_key(key, order.key->request().value(), signing_seed_);
      return io::write_file(path, bytes_of(text), {.replace = replace});
    }
    if (options_.passphrase_file) key.protect(batch_.passphrases.at(order.serial));
    io::write_file(path, write_secret_key(key), {.secret = true, .replace = replace});
  }

  format::KeyMaker& maker_;
  const Secret& signing_seed_;
  const RenewalPlan& plan_;
  RenewalBatch& batch_;
  const RenewalOptions& options_;
  Renewals own_;
};

// Most renewals need no confirmation, since the next one takes their place.
void confirm_written(Authority& authority, Renewals orders) {
  policy::RangeSet first, last;
  for (const RenewalPlan::Order& order : orders) {
    if (!authority.ledger().is_confirmed(order.serial) || order.gains_parts)
      first.insert(order.serial);
    if (!order.supersedes() && !order.key->reaches_end && order.last_day == order.key->end) {
      last.insert(order.serial);
    }
  }
  authority.confirm_delivery(first);
  authority.confirm_last_renewal(last);
}

std::vector<event::GrantNegation> new_negative_parts(const Ledger& ledger,
                                                     const RenewalPlan& plan) {
  std::map<policy::Attribute, SerialBitmap> serials;
  for (const RenewalPlan::Order& order : plan.orders) {
    if (order.supersedes() || !order.gains_parts) continue;
    for (const policy::Attribute& part : order.lacks) {
      if (ledger.has_doubtful_parts(order.serial) ||
          !std::ranges::binary_search(order.key->credentials.lacks, part)) {
        serials[part].append(order.serial);
      }
    }
  }
  std::vector<event::GrantNegation> events;
  for (auto& [attribute, own] : serials) events.push_back({plan.today, attribute, std::move(own)});
  return events;
}

}  // namespace

void enter_renewal(Authority& authority, const RenewalPlan& plan) {
  std::vector<std::uint64_t> extended;
  in_batches(plan.orders, [&](Renewals batch) {
    std::vector<event::Issue> successors;
    for (const RenewalPlan::Order& order : batch) {
      const LedgerKey& key = *order.key;
      if (order.supersedes()) {
        successors.push_back({plan.holder_of(order), key.end, key.request_text, key.serial()});
      } else if (!key.reaches_end) {
        // Even if the ledger has that day already: an unsigned line can be taken out again.
        extended.push_back(order.serial);
      }
    }
    authority.enter(successors);
  });
  authority.enter_negative_parts(new_negative_parts(authority.ledger(), plan));
  authority.enter_renewal(extended);
}

void issue_renewal(Authority& authority, const RenewalPlan& plan, const RenewalOptions& options) {
  confirm_written(authority, plan.found);
  const Secret signing_seed = authority.master().signing_seed();
  std::deque<format::KeyMaker> makers;  // one to a thread; their tables outlive a batch
  in_batches(plan.orders, [&](Renewals orders) {
    RenewalBatch batch{orders};
    if (options.passphrase_file) batch.generate_passphrases(*options.passphrase_file);
    std::size_t workers = 0;
    run_pipeline(max_threads, [&] {
      if (workers == makers.size()) makers.emplace_back(authority.master());
      return std::make_unique<RenewalWriter>(makers[workers++], signing_seed, plan, batch, options);
    });
  });
  confirm_written(authority, plan.orders);
}

}  // namespace cpabe::authority
