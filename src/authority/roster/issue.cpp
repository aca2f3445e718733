#include "authority/roster/issue.hpp"

#include <deque>

#include "base/pipeline.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "format/keys/key_making.hpp"

namespace cpabe::authority {
namespace {

using Order = RosterPlan::Order;

constexpr std::string_view passphrase_heading = "name,serial,passphrase\n";

void store_passphrases(const std::string& path, std::span<const Order> orders,
                       std::span<const format::Passphrase> passphrases) {
  if (!io::status_of(path)) io::write_file(path, bytes_of(passphrase_heading), {.secret = true});
  io::InputFile file(path);
  const auto size = static_cast<std::uint64_t>(file.status().st_size);
  std::array<std::uint8_t, 1> last{};
  file.skip(size - 1);
  file.read(last);

  SecretBytes text(last[0] == '\n' ? 0 : 1, '\n');
  for (std::size_t i = 0; i < orders.size(); ++i) {
    // write_name quotes in the same way as CSV.
    append(text, bytes_of(policy::write_name(orders[i].person->name) + "," +
                          std::to_string(orders[i].serial) + ","));
    append(text, passphrases[i].text);
    text.push_back('\n');
  }
  io::append_to_file(path, size, text);
}

// The keys that are entered in the ledger together.
struct Batch {
  std::span<const Order> orders;
  std::vector<format::Passphrase> passphrases;  // none, or one for each
  std::size_t taken = 0;
  policy::RangeSet written = {};
};

class KeyWriter final : public Worker {
 public:
  KeyWriter(format::KeyMaker& maker, const RosterPlan& plan, Batch& batch,
            const IssueOptions& options)
      : maker_(maker), plan_(plan), batch_(batch), options_(options) {}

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
      if (!batch_.passphrases.empty()) key.protect(batch_.passphrases[i]);
      const std::string path = plan_.path_of(*order.person);
      if (const auto aside = plan_.earlier_key_path(order))
        io::rename_without_replacing(path, *aside);
      io::write_file(path, write_secret_key(key), {.secret = true, .replace = options_.replace});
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
  const RosterPlan& plan_;
  Batch& batch_;
  const IssueOptions& options_;
  std::size_t first_ = 0, end_ = 0;
};

}  // namespace

void check_passphrase_file(const std::string& path) {
  io::OutputFile::check(path, true);
  if (!io::link_status_of(path)) return;
  io::InputFile file(path, true);
  Bytes start(passphrase_heading.size() - 1);
  if (file.read(start) == start.size() && passphrase_heading.starts_with(text_of(start))) return;
  throw Error(Reason::not_a_passphrase_list, "already exists, and is not a list of passphrases")
      .about(printable(path));
}

void issue_roster(Authority& authority, const RosterPlan& plan, const IssueOptions& options) {
  // A run that is killed leaves at most this many entries without a key.
  constexpr std::size_t batch_size = 256;
  authority.confirm_delivery(plan.found_delivered);
  std::deque<format::KeyMaker> makers;  // one to a thread; their tables outlive a batch
  for (std::span<const Order> rest = plan.orders; !rest.empty();) {
    Batch batch{rest.first(std::min(rest.size(), batch_size)), {}};
    rest = rest.subspan(batch.orders.size());

    std::vector<event::Issue> entries;
    for (const Order& order : batch.orders) {
      entries.push_back(plan.entry_of(order));
      if (options.passphrase_file) batch.passphrases.push_back(format::Passphrase::generate());
    }
    if (options.passphrase_file) {
      store_passphrases(*options.passphrase_file, batch.orders, batch.passphrases);
    }
    authority.enter(entries);

    std::size_t workers = 0;
    run_pipeline(max_threads, [&] {
      if (workers == makers.size()) makers.emplace_back(authority.master());
      return std::make_unique<KeyWriter>(makers[workers++], plan, batch, options);
    });
    authority.confirm_delivery(batch.written);
  }
}

}  // namespace cpabe::authority
