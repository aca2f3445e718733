// When a writer starts a new data key, on a clock that the test sets.
#include <map>
#include <set>
#include <utility>

#include "core/records/encryptor.hpp"
#include "format/keys/key_making.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

using namespace std::chrono_literals;

struct MapOfDataKeys final : ops::DataKeyStore {
  void put(const std::string& id, ByteView file) override {
    if (meanwhile) std::exchange(meanwhile, nullptr)();
    files[id] = SecretBytes(file.begin(), file.end());
  }
  std::optional<SecretBytes> get(const std::string& id) override { return files.at(id); }
  std::string shown(const std::string& id) const override { return id; }

  std::map<std::string, SecretBytes> files;
  std::function<void()> meanwhile;  // as another thread might
};

struct RunningWriter final : private Clock {
  explicit RunningWriter(std::uint32_t most_records = ops::DataKeyOptions().most_records)
      : encryptor(context, {watched}, {}, {}, {.store = store, .most_records = most_records}) {}

  // The data key of each of that many records.
  std::vector<format::DataKeyId> write(std::size_t count = 1) {
    const std::vector<ops::RecordInput> records(count, {{}, "staff"});
    std::vector<ops::RecordResult> results(count);
    REQUIRE(encryptor.encrypt_some(context, records, results) == count);
    std::vector<format::DataKeyId> ids;
    for (const ops::RecordResult& result : results)
      ids.push_back(format::data_key_of(result.bytes));
    return ids;
  }

  Time now() const override { return time; }

  Time time = std::chrono::sys_days(std::chrono::year(2027) / 3 / 1) + 12h;
  ThreadBudget threads{1};
  Context context{*this, threads, {}};
  format::SecretKey master = format::make_master_key(*abe::all_schemes()[0], all_curves()[0], {});
  std::optional<format::PublicKey> published;
  std::shared_ptr<ops::WatchedPublicKey> watched = std::make_shared<ops::WatchedPublicKey>(
      ops::WatchedPublicKey::Origin{"public.json",
                                    [this](const ops::WatchedPublicKey::Take& take) {
                                      if (auto next = std::exchange(published, {})) take(*next);
                                    }},
      format::PublicKey{master.parameters, {}}, ops::Strings());
  std::shared_ptr<MapOfDataKeys> store = std::make_shared<MapOfDataKeys>();
  ops::Encryptor encryptor;
};

TEST_CASE("a data key lasts for an hour, and not past midnight or a clock that is set back") {
  RunningWriter writer;
  const auto is_new_after = [&](std::chrono::seconds wait) {
    const auto before = writer.write();
    writer.time += wait;
    return writer.write() != before;
  };
  CHECK(!is_new_after(59min + 59s));
  CHECK(is_new_after(1s));
  CHECK(is_new_after(-1s));
  CHECK(is_new_after(11h));
  CHECK(is_new_after(1s));  // from 23:59:59
  CHECK(!is_new_after(1s));
}

TEST_CASE("a data key serves no more records than its limit, even within a batch") {
  CHECK(ops::DataKeyOptions().most_records == 16'777'216);
  RunningWriter writer(5);
  std::multiset<format::DataKeyId> uses;
  for (const std::size_t count : {3, 13, 4}) {
    for (const format::DataKeyId& id : writer.write(count)) uses.insert(id);
  }
  CHECK(writer.store->files.size() == 4);
  for (const format::DataKeyId& id : uses) CHECK(uses.count(id) == 5);
}

TEST_CASE("a data key that was being stored during a revocation serves no later record") {
  RunningWriter writer;
  std::vector<format::DataKeyId> after_revoking;
  writer.store->meanwhile = [&] {
    format::PublicKey next{writer.master.parameters, {}};
    next.state.revision += 1;
    next.state.revoked.insert(1);
    writer.published = next;
    after_revoking = writer.write();
  };
  CHECK(writer.write() != after_revoking);
  CHECK(writer.write() == after_revoking);
}

}  // namespace
}  // namespace cpabe::testing
