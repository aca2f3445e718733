// An authority and its ledger, below the command line.
#include "authority/authority.hpp"

#include <random>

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

  Authority open(authority::OpenOptions opening = {}) {
    return {context, directory, master, opening};
  }
  Ledger ledger() const { return directory.read_ledger({master.parameters}); }
  format::PublishedState published() const { return directory.read_public_key("").state; }
  format::PublishedState recorded() const {
    format::PublishedState state = ledger().state();
    state.restored = ledger().restored();
    return state;
  }
  policy::Day today() const { return policy::today(context.clock); }

  std::uint64_t enter(const std::string& name, policy::Day expires = policy::last_day,
                      authority::OpenOptions opening = {}) {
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

TEST_CASE("an authority's bitmap gives back its serials, however they lie in runs of 64") {
  std::mt19937_64 dice(1);
  for (const std::uint64_t first : {std::uint64_t{1}, std::uint64_t{64}, UINT64_MAX - 2000}) {
    for (const std::uint64_t widest_gap : {1, 3, 70, 400}) {
      authority::SerialBitmap bitmap;
      std::vector<std::uint64_t> serials, found;
      for (std::uint64_t offset = 0; offset <= 2000; offset += 1 + dice() % widest_gap) {
        bitmap.append(serials.emplace_back(first + offset));
      }
      bitmap.for_each([&](std::uint64_t serial) { found.push_back(serial); });
      CHECK(found == serials);
    }
  }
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
  CHECK(office.recorded() == office.published());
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
  office.date += std::chrono::days(1);
  office.enter("ana");  // a key that is dated by the wrong clock does not confirm it
  CHECK(office.open().trusted_day() == first);
  CHECK(mentions(complaint_of([&] { office.open().require_trusted_clock(); }), "more than a year"));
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
  CHECK(office.recorded() == office.published());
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

TEST_CASE("an authority lists the set of serials that takes the fewest rows") {
  constexpr std::uint64_t serials = 14;
  const auto set_from = [](std::uint64_t bits) {
    policy::RangeSet set;
    for (std::uint64_t i = 0; i < serials; ++i) {
      if ((bits >> i & 1) != 0) set.insert(i + 1);
    }
    return set;
  };
  Dice dice(1);
  for (int round = 0; round < 40; ++round) {
    const std::uint64_t revoked = (dice.any() | dice.any()) % (1U << serials);
    const std::uint64_t retired = revoked & dice.any();
    const policy::RangeSet listed = cheapest_to_list(set_from(revoked), set_from(retired));
    CHECK(listed.without(set_from(revoked)).empty());
    CHECK(set_from(revoked & ~retired).without(listed).empty());
    std::size_t fewest = rows_for_revoking(set_from(revoked));
    for (std::uint64_t left_out = retired; left_out != 0; left_out = (left_out - 1) & retired) {
      fewest = std::min(fewest, rows_for_revoking(set_from(revoked & ~left_out)));
    }
    CHECK(rows_for_revoking(listed) == fewest);
  }
}

TEST_CASE("an authority's bitmap of serials reads back, up to the last serial") {
  const std::vector<std::uint64_t> serials{1, 2, 9, 200, 5000, UINT64_MAX - 2, UINT64_MAX};
  authority::SerialBitmap bitmap;
  for (const std::uint64_t serial : serials) bitmap.append(serial);
  std::vector<std::uint64_t> read;
  authority::SerialBitmap::read(bitmap.to_json()).for_each([&](std::uint64_t serial) {
    read.push_back(serial);
  });
  CHECK(read == serials);
  for (const char* bad :
       {R"([["0","gA=="]])", R"([["1","AA=="]])", R"([["1","QA=="],["2","gA=="]])",
        R"([["18446744073709551615","QA=="]])"}) {
    CHECK(
        mentions(complaint_of([&] { authority::SerialBitmap::read(parse_json(bad)); }), "damaged"));
  }
}

TEST_CASE("an authority's signature vouches for earlier ones only if its writer verified them") {
  Office office;
  const format::Parameters& parameters = office.master.parameters;
  const auto graph_of = [&](const std::vector<std::string>& lines) {
    authority::LedgerGraph graph;
    for (const std::string& line : lines)
      graph.add(authority::LedgerGraph::Entry::read(line, parse_json(line)), 1);
    graph.verify(parameters.id(), parameters.signing_key);
    return graph;
  };
  const Json event = {{"event", "deliver"}};
  const format::Signer own(office.master.signing_seed()), foreign(random_secret());
  const std::string forged = graph_of({}).sign({event}, {}, parameters.id(), foreign)[0];
  const std::string child = graph_of({forged}).sign({event}, {{0}}, parameters.id(), foreign)[0];

  // An honest line follows the child, as an undo would, with the forged line there or hidden.
  for (const std::vector<std::string>& seen : {std::vector{child, forged}, std::vector{child}}) {
    const std::string honest = graph_of(seen).sign({event}, {{0}}, parameters.id(), own)[0];
    const authority::LedgerGraph all = graph_of({forged, child, honest});
    CHECK(all.ancestors_of(2).count() == 3);
    CHECK(all.unsigned_lines() == std::vector<std::size_t>{0, 1});
  }
  // The same holds for a line that claims no signature, and so has no bad one.
  Json bare = parse_json(child);
  bare["ext"].erase("signs");
  const std::string honest =
      graph_of({to_line(bare)}).sign({event}, {{0}}, parameters.id(), own)[0];
  CHECK(graph_of({forged, to_line(bare), honest}).unsigned_lines().size() == 2);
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
