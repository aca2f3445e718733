// Runs the product's own optimised libraries under Valgrind, with every secret marked as undefined.
// Memcheck then reports any branch or address that depends on one.
//
// usage: valgrind --error-exitcode=42 taint BACKEND [CURVE (SCHEME | engine) | shares | signing |
// records | leak-branch | leak-address]
#include <sodium/core.h>
#include <valgrind/memcheck.h>

#include <cstdio>
#include <deque>
#include <stdexcept>

#include "constant_time/engine.hpp"
#include "constant_time/plain_lanes.hpp"
#include "constant_time/signing.hpp"
#include "engine/field/backend.hpp"
#include "format/keys/key_making.hpp"
#include "format/keys/share.hpp"
#include "one_clause.hpp"
#include "policy/parser.hpp"

// These take the place of base/choice.cpp.
void cpabe::mark_secret(ByteView bytes) { VALGRIND_MAKE_MEM_UNDEFINED(bytes.data(), bytes.size()); }
void cpabe::mark_public(ByteView bytes) { VALGRIND_MAKE_MEM_DEFINED(bytes.data(), bytes.size()); }

namespace {

using namespace cpabe;
using format::SecretKey;
using testing::install_plain_lanes;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

// If the marks were lost on the way, everything would pass.
void require_tainted(ByteView bytes) {
  Bytes undefined(bytes.size());
  require(VALGRIND_GET_VBITS(bytes.data(), undefined.data(), bytes.size()) == 1,
          "not under Valgrind");
  require(static_cast<std::size_t>(std::count(undefined.begin(), undefined.end(), 0)) <
              bytes.size() / 8,
          "a secret is not marked");
}

std::vector<policy::Attribute> flags(std::string_view letters) {
  std::vector<policy::Attribute> attributes;
  for (const char letter : letters) attributes.push_back({std::string(1, letter)});
  return attributes;
}

void open_both_ways(const SecretKey& master, const SecretKey& key, const std::string& text) {
  format::Wrapper wrapper(master.parameters);
  format::Stanza stanza = testing::blank_stanza(master.parameters, {policy::parse(text).tree});
  const Secret file_key = random_secret();
  testing::fill(wrapper, stanza, file_key);
  const policy::Lsss lsss(stanza.clauses[0].access.policy);
  const auto recombination =
      abe::Recombination::find(master.parameters.engine(), lsss, key.labels());
  abe::Material material = key.material(), master_material = master.material();

  // A second use of the same key goes through its kept Miller lines.
  const auto expect = [&](const format::Stanza& candidate, bool accepted) {
    const auto opened =
        testing::open_with(candidate, {wrapper, lsss, material, &recombination.value()});
    require(opened.has_value() == accepted, "wrong verdict");
    require(!opened || same_bytes(*opened, file_key).reveal(), "wrong file key");
  };
  expect(stanza, true);
  if (lsss.rows() > 10) {
    return require(!policy::short_weights(*lsss.select([&](std::size_t row) {
      return lsss.labels()[row].find('x') == std::string::npos;
    })),
                   "the weights are short");
  }
  require(testing::open_with(stanza, {wrapper, lsss, master_material}).has_value(),
          "the master key fails");
  const format::ClauseKey own{wrapper, lsss, material, &recombination.value()};
  const std::optional<Secret> seed = unwrap(stanza, {&own, 1}).value().seed;
  require(!seed || has_honest_rows(stanza, wrapper, *seed), "honest rows are taken for junk");
  // A point that is malformed or wrong, a wrong seed, and a wrong tag.
  for (const std::size_t at : {std::size_t{20}, stanza.body.size() - 60, stanza.body.size() - 1}) {
    format::Stanza forged = stanza;
    forged.body[at] ^= 1;
    expect(forged, false);
    require(!testing::open_with(forged, {wrapper, lsss, master_material}),
            "the master key accepts a forgery");
  }
}

// Records: a full pass of lanes, a part of one, and a stanza of another shape. One is forged.
void open_together(const SecretKey& master, const SecretKey& key) {
  constexpr std::size_t count = 14, forged = 3;
  format::Wrapper wrapper(master.parameters);
  const Secret file_key = random_secret();
  std::deque<format::Stanza> stanzas;
  std::vector<format::StanzaToWrap> blanks;
  std::vector<format::StanzaToUnwrap> made;
  for (std::size_t i = 0; i < count; ++i) {
    const policy::Node tree = policy::parse(i == 5 ? "2 of (a, x, b)" : "a").tree;
    format::Stanza& stanza = stanzas.emplace_back(testing::blank_stanza(master.parameters, {tree}));
    blanks.push_back({stanza, file_key});
    const policy::Lsss lsss(tree);
    made.push_back(
        {stanza, lsss,
         abe::Recombination::find(master.parameters.engine(), lsss, key.labels()).value()});
  }
  wrap_each(blanks, wrapper);
  stanzas[forged].body[20] ^= 1;
  for (const SecretKey* const opener : {&key, &master}) {
    abe::Material material = opener->material();
    const auto opened =
        unwrap_each(made, wrapper, material,
                    opener->holder ? format::Rows::checked_if_needed : format::Rows::all_checked);
    for (std::size_t i = 0; i < count; ++i) {
      const std::optional<format::Unwrapped>& found = opened[i];
      require(found.has_value() == (i != forged), "wrong verdict in a batch");
      require(!found || same_bytes(found->file_key, file_key).reveal(),
              "wrong file key in a batch");
      made[i].recombination.reset();  // the master key is next
    }
  }
}

// Two authorities, opened by users' keys, by one of those with a master key, and by master keys.
void exercise_joint(const CurveInfo& curve, const abe::Scheme& scheme) {
  struct Side {
    SecretKey master, key;
    format::Wrapper wrapper;
    abe::Material master_material, material;
  };
  std::deque<Side> sides;
  std::vector<format::Clause> clauses;
  const policy::Access access{policy::parse("a and 2 of (x, b, not c)").tree};
  for (const char* const label : {"h", "u"}) {
    const SecretKey master = format::make_master_key(scheme, curve, policy::Case::folded, label);
    const SecretKey parent = format::KeyMaker(master).issue(
        {std::nullopt, {flags("abd"), 1, policy::last_day, flags("c")}, 0, "ana"});
    const SecretKey key = delegate(parent, flags("ab"), 0, flags("c"));
    require_tainted(key.secret);
    sides.push_back(
        {master, key, format::Wrapper(master.parameters), master.material(), key.material()});
    clauses.push_back(format::Clause::of(master.parameters, 1, access));
  }
  format::Stanza stanza = format::Stanza::blank(sides[0].master.parameters, clauses);
  if (stanza.clauses[0].label != "h") std::swap(sides[0], sides[1]);
  const Secret file_key = random_secret();
  wrap(stanza, std::array{&sides[0].wrapper, &sides[1].wrapper}, file_key);

  const policy::Lsss lsss(access.policy);
  const auto recombination =
      abe::Recombination::find(curve.engine(), lsss, sides[0].key.labels()).value();
  const auto opens = [&](const format::Stanza& candidate, std::size_t users,
                         const std::string& person) {
    std::vector<format::ClauseKey> keys;
    for (Side& side : sides) {
      const bool is_user = keys.size() < users;
      keys.push_back({side.wrapper, lsss, is_user ? side.material : side.master_material,
                      is_user ? &recombination : nullptr});
    }
    const auto opened = unwrap(candidate, keys, person);
    return opened && same_bytes(opened->file_key, file_key).reveal();
  };
  require(opens(stanza, 2, "ana") && opens(stanza, 1, "ana") && opens(stanza, 0, ""), "not opened");
  require(!opens(stanza, 2, "bo"), "opened for another person");
  stanza.body[stanza.body.size() - format::trailer_size(stanza.container) - 1] ^= 1;
  require(!opens(stanza, 2, "ana"), "opened with a wrong E");
}

void exercise(const CurveInfo& curve, const abe::Scheme& scheme) {
  if (scheme.is_joint()) return exercise_joint(curve, scheme);
  const SecretKey master = format::make_master_key(scheme, curve, policy::Case::folded);
  require_tainted(ByteView(master.secret).first(32));
  const SecretKey parent = format::KeyMaker(master).issue(
      {std::nullopt, {flags("abcdefghi"), 1, policy::last_day, flags("n")}});
  require_tainted(parent.secret);
  if (scheme.is_identity_based()) return open_both_ways(master, parent, "a");
  const SecretKey key = delegate(parent, flags("abcdefgh"), 0, flags("n"));
  require_tainted(key.secret);

  open_both_ways(master, key, "(a and not n) or x");
  if (&curve != all_curves().data()) return;  // the rest is the same code on every curve
  open_together(master, key);
  // The affine loop, merged rows, and weights over a denominator.
  open_both_ways(master, key, "a and b and c and d and e and f and 2 of (g, x, a) and h");
  // Weights too long for 64 bits.
  std::string wide = "28 of (b";
  for (int i = 0; i < 27; ++i) wide += i % 9 == 0 ? ", x, x, x, x, x, x, x, x, x, x, a" : ", a";
  open_both_ways(master, key, wide + ")");
}

// Shares take a master key's secret as plain bytes, so any will do.
void exercise_shares() {
  SecretKey master{{abe::all_schemes()[0], &all_curves()[0], {}, {}}, std::nullopt};
  for (int i = 0; i < 3; ++i) append(master.secret, random_secret());
  const std::vector<format::Share> shares = split_into_shares(master, 3, 5);
  require_tainted(shares[4].secret);
  const SecretKey combined = combine_shares(std::span(shares).last(3));
  require_tainted(combined.secret);
  mark_public(combined.secret);
  mark_public(master.secret);
  require(combined.secret == master.secret, "the shares do not combine");
}

// What the check must catch, on a bit that has come through the whole engine.
void leak(std::string_view kind) {
  const Engine& engine = all_curves()[0].engine();
  const SecretBytes point =
      engine.g1().encode(engine.g1().multiply_generator(abe::Coins::fresh(engine).draw("leak", 8)));
  static volatile int table[256];
  if (kind == "leak-address") std::printf("%d\n", table[point[20]]);
  if (kind == "leak-branch" && point[20] % 2 == 0) std::puts("even");
}

}  // namespace

int main(int argc, char** argv) try {
  require(argc >= 3 && sodium_init() >= 0, "bad usage");
  // Valgrind runs adx instructions, but hides them from cpuid.
  const bool plain_lanes = std::string_view(argv[1]) == "portable-lanes";
  assume_backend(plain_lanes ? Backend::portable : find_backend(argv[1]).value());
  if (plain_lanes) install_plain_lanes();
  if (argc == 3 && std::string_view(argv[2]) == "signing")
    testing::exercise_signing(require_tainted);
  if (argc == 3 && std::string_view(argv[2]) == "records")
    testing::exercise_records(require_tainted);
  if (argc == 3) std::string_view(argv[2]) == "shares" ? exercise_shares() : leak(argv[2]);
  if (argc == 4 && std::string_view(argv[3]) == "engine") {
    testing::exercise_engine(find_curve(argv[2])->engine(), require_tainted);
  } else if (argc == 4) {
    exercise(*find_curve(argv[2]), *abe::find_scheme(argv[3]));
  }
  std::printf("backend %s\n",
              plain_lanes ? argv[1] : std::string(name_of(active_backend())).c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "taint: %s\n", error.what());
  return 1;
}
