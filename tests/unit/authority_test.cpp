// An authority and its ledger, below the command line.
#include "authority/authority.hpp"

#include "format/keys/key_making.hpp"
#include "unit/scratch_directory.hpp"

namespace cpabe::testing {
namespace {

using authority::Authority;
using authority::Ledger;

policy::RangeSet set_of(std::initializer_list<std::uint64_t> serials) {
  policy::RangeSet set;
  for (const std::uint64_t serial : serials) set.insert(serial);
  return set;
}

struct Office : PlainContext {
  Office() { create(context, directory, master, {}, std::nullopt); }

  Authority open(authority::Opening opening = {}) { return {context, directory, master, opening}; }
  Ledger ledger() const { return directory.read_ledger({master.parameters}); }
  format::PublishedState published() const { return directory.read_public_key("").state; }
  policy::Day today() const { return policy::today(context.clock); }

  std::uint64_t enter(const std::string& name, policy::Day expires = policy::last_day,
                      authority::Opening opening = {}) {
    Authority authority = open(opening);
    format::Holder holder{name, {attributes_of({"staff"}), 0, expires}, today()};
    holder.credentials.serial = authority.take_serial(holder);
    const auto entry = authority::event::Issue::of(holder, authority.latest_last_day());
    authority.enter({&entry, 1});
    return holder.credentials.serial;
  }

  void revoke(const policy::RangeSet& serials, bool by_sync = false) {
    Authority authority = open();
    authority.publish(authority.draft_revoking(serials), by_sync);
  }

  void restore(const policy::RangeSet& serials) {
    Authority authority = open();
    authority.publish(authority.draft_restoring(serials));
  }

  ScratchDirectory scratch;
  authority::Directory directory = authority::Directory::at(scratch.path());
  format::SecretKey master = format::make_master_key(
      *abe::find_scheme("waters"), *find_curve("bls12-381"), policy::Case::folded);
};

TEST_CASE("an authority's serials move forward, and pass over those that are revoked") {
  Office office;
  CHECK(office.enter("ana") == 1);
  office.revoke(set_of({2, 3, 5}));
  CHECK(office.enter("bo") == 4);
  CHECK(office.enter("cy") == 6);
  CHECK(office.enter("Ana", policy::last_day, {.first_serial = 20}) == 20);
  CHECK(mentions(complaint_of([&] { office.open({.first_serial = 20}); }), "only move forward"));
  CHECK(office.open().serials_of("ANA") == set_of({1, 20}));
}

TEST_CASE("an authority is never made over another") {
  Office office;
  const std::string before = office.scratch.read("master.json");
  CHECK(mentions(complaint_of([&] {
                   create(office.context, office.directory, office.master, {true}, std::nullopt);
                 }),
                 "never overwritten"));
  CHECK(office.scratch.read("master.json") == before);
}

TEST_CASE("an authority turns expiry on with the first key that expires, and keeps it on") {
  Office office;
  office.enter("ana");
  CHECK_FALSE(office.published().expiry);
  office.enter("bo", office.today() + 5);
  CHECK(office.published().expiry);
  office.revoke(set_of({2}));
  office.restore(set_of({2}));
  CHECK(office.published().expiry);
  CHECK(office.ledger().state() == office.published());
}

TEST_CASE("an authority closes a gap between revoked serials only if all its keys have expired") {
  Office office;
  for (const int days : {9, 1, 1, 9, 1, 2, 9}) office.enter("someone", office.today() + days);
  office.date += std::chrono::days(2);
  office.revoke(set_of({1, 4, 7}));
  CHECK(office.published().revoked == set_of({1, 2, 3, 4, 7}));
}

TEST_CASE("an authority believes a pause of a year, and no longer") {
  Office office;
  const policy::Day first = office.today();
  office.date += std::chrono::days(authority::longest_pause);
  CHECK(office.open().trusted_day() == office.today());
  CHECK(office.warnings.empty());
  office.date += std::chrono::days(1);
  office.enter("ana");  // a key that is dated by the wrong clock does not confirm it
  CHECK(office.open().trusted_day() == first);
  CHECK(office.warnings.at(1).reason() == Reason::clock_leap);
  CHECK(office.open({.trust_clock = true}).trusted_day() == office.today());
}

TEST_CASE("an authority's ledger catches up with a revocation that only the public key has") {
  Office office;
  const std::string earlier = office.scratch.read("ledger.jsonl");
  office.revoke(set_of({7}));
  office.scratch.write("ledger.jsonl", earlier);
  office.enter("ana");
  CHECK(office.ledger().state().revoked == set_of({7}));
}

TEST_CASE("an authority refuses an older public key, and rebuilds it with every revocation") {
  Office office;
  const std::string earlier = office.scratch.read("public.json");
  office.revoke(set_of({7}));
  office.scratch.write("public.json", earlier);
  CHECK(mentions(complaint_of([&] { office.open(); }), "revision 2"));
  CHECK(office.open({.rebuild_public_key = true}).state().revoked == set_of({7}));
}

TEST_CASE("an authority's ledger knows which revocations a roster may take back") {
  Office office;
  office.revoke(set_of({1, 2, 3}), true);
  office.revoke(set_of({4}));
  office.open().confirm_revocation(set_of({2}));
  office.restore(set_of({3}));
  const Ledger ledger = office.ledger();
  CHECK(ledger.was_revoked_by_sync(1));
  for (const std::uint64_t serial : {2, 3, 4, 5}) CHECK_FALSE(ledger.was_revoked_by_sync(serial));
  CHECK(ledger.state() == office.published());
}

TEST_CASE("an authority's ledger loses only a last line that is torn") {
  Office office;
  office.enter("ana");
  const std::string first = office.scratch.read("ledger.jsonl");
  office.enter("bo");
  const std::string both = office.scratch.read("ledger.jsonl");
  for (std::size_t size = first.size(); size < both.size(); ++size) {
    office.scratch.write("ledger.jsonl", both.substr(0, size));
    CHECK(office.ledger().keys().size() == (size + 1 == both.size() ? 2 : 1));
  }
  office.scratch.write("ledger.jsonl", both.substr(0, both.size() - 9));
  CHECK(office.enter("bo") == 2);
  CHECK(office.scratch.read("ledger.jsonl") == both);
  office.scratch.write("ledger.jsonl", both.substr(0, both.size() - 9) + "\n");
  CHECK(mentions(complaint_of([&] { office.ledger(); }), "fix that line"));
}

TEST_CASE("an authority's joined ledgers show a serial that was issued twice") {
  Office office;
  const std::string empty = office.scratch.read("ledger.jsonl");
  office.enter("ana");
  const std::string ours = office.scratch.read("ledger.jsonl");
  office.scratch.write("ledger.jsonl", empty);
  office.enter("bo");
  office.enter("cy");
  office.scratch.write("ledger.jsonl", ours + office.scratch.read("ledger.jsonl"));
  CHECK(office.ledger().duplicate_serials() == set_of({1}));
  CHECK(office.enter("dee") == 3);
}

}  // namespace
}  // namespace cpabe::testing
