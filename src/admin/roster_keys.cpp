#include "admin/roster_keys.hpp"

#include <deque>

#include "authority/passphrase_list.hpp"
#include "base/pipeline.hpp"
#include "base/threads.hpp"
#include "format/keys/key_making.hpp"
#include "format/keys/sealed_key.hpp"

namespace cpabe::ops {
namespace {

using Order = RosterPlan::Order;

// The keys that are entered in the ledger together.
struct Batch {
  std::span<const Order> orders;
  std::vector<format::Passphrase> passphrases;  // none, or one for each; a sealed key's is not used
  std::size_t taken = 0;
  policy::RangeSet written = {};
};

class KeyWriter final : public Worker {
 public:
  KeyWriter(format::KeyMaker& maker, const Secret& signing_seed, const RosterPlan& plan,
            Batch& batch, const IssueOptions& options)
      : maker_(maker), signing_seed_(signing_seed), plan_(plan), batch_(batch), options_(options) {}

  bool take() override {
    first_ = batch_.taken;
    // Several at a time, so that a slow sync seldom holds up another thread.
    end_ = batch_.taken = std::min(first_ + 4, batch_.orders.size());
    return end_ < batch_.orders.size();
  }

  void work() override {
    for (std::size_t i = first_; i < end_; ++i) {
      const Order& order = batch_.orders[i];
      format::SecretKey key = maker_.issue(plan_.holder_of(order));
      if (!batch_.passphrases.empty() && !order.request) key.protect(batch_.passphrases[i]);
      const std::string path = plan_.path_of(*order.person);
      if (const auto aside = plan_.earlier_key_path(order))
        os::rename_without_replacing(path, *aside);
      if (order.request) {
        io::write_file(path, bytes_of(write_sealed_key(key, *order.request, signing_seed_)),
                       {.replace = options_.replace});
      } else {
        io::write_file(path, write_secret_key(key), {.secret = true, .replace = options_.replace});
      }
    }
  }

  void deliver() override {
    for (const Order& order : batch_.orders.subspan(first_, end_ - first_)) {
      batch_.written.insert(order.serial);
      options_.on_issued(order);
    }
  }

 private:
  format::KeyMaker& maker_;
  const Secret& signing_seed_;
  const RosterPlan& plan_;
  Batch& batch_;
  const IssueOptions& options_;
  std::size_t first_ = 0, end_ = 0;
};

}  // namespace

void issue_planned_keys(authority::Authority& authority, const RosterPlan& plan,
                        const IssueOptions& options) {
  // A run that is killed leaves at most this many entries without a key.
  constexpr std::size_t batch_size = 256;
  authority.confirm_delivery(plan.found_delivered);
  const Secret signing_seed = authority.master().signing_seed();
  std::deque<format::KeyMaker> makers;  // one to a thread; their tables outlive a batch
  for (std::span<const Order> rest = plan.orders; !rest.empty();) {
    Batch batch{rest.first(std::min(rest.size(), batch_size)), {}};
    rest = rest.subspan(batch.orders.size());

    std::vector<authority::event::Issue> entries;
    std::vector<authority::PassphraseOwner> owners;
    std::vector<format::Passphrase> listed;
    for (const Order& order : batch.orders) {
      entries.push_back(plan.entry_of(order));
      if (!options.passphrase_file) continue;
      batch.passphrases.push_back(format::Passphrase::generate());
      if (order.request) continue;
      owners.push_back({order.person->name, order.serial});
      listed.push_back(batch.passphrases.back());
    }
    if (options.passphrase_file && !owners.empty()) {
      authority::store_passphrases(*options.passphrase_file, owners, listed);
    }
    authority.enter(entries);

    std::size_t workers = 0;
    run_pipeline(max_threads, [&] {
      if (workers == makers.size()) makers.emplace_back(authority.master());
      return std::make_unique<KeyWriter>(makers[workers++], signing_seed, plan, batch, options);
    });
    authority.confirm_delivery(batch.written);
  }
}

}  // namespace cpabe::ops
