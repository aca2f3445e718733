// Batches keep their members' verdicts apart, and records follow the clock.
#include "abe/pairing_product.hpp"
#include "core/records/encryptor.hpp"
#include "format/keys/key_making.hpp"
#include "one_clause.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

std::vector<bool> verdicts_of(const SecretVector<Choice>& choices) {
  std::vector<bool> told;
  for (const Choice choice : choices) told.push_back(choice.reveal());
  return told;
}

// Every third is changed in its last byte, which takes about half of those off the curve.
SecretBytes some_spoilt_points(const Engine& engine, const SourceGroup& group, std::size_t count) {
  SecretBytes bytes =
      group.encode(group.multiply_generator(abe::Coins(engine, Secret{}).draw("points", count)));
  for (std::size_t i = 1; i < count; i += 3) bytes[(i + 1) * group.encoded_size() - 1] ^= 1;
  return bytes;
}

// A wrong Z would hide most bad points, so only this shows that the checks are made.
TEST_CASE("each member of a batch of records gets the verdict and the value that it gets alone") {
  constexpr std::size_t count = 29;
  for (const CurveInfo& curve : all_curves()) {
    INFO(curve.name);
    const Engine& engine = curve.engine();
    std::vector<Elements> points;
    for (const SourceGroup* group : {&engine.g1(), &engine.g2()}) {
      const SecretBytes bytes = some_spoilt_points(engine, *group, count);
      SecretVector<Choice> decoded(count, Choice::yes()), members = decoded;
      SecretVector<Choice> decoded_alone = decoded, members_alone = decoded;
      const Elements& all = points.emplace_back(group->decode_each(bytes, decoded));
      group->check_each(all, members);
      for (std::size_t i = 0, size = group->encoded_size(); i < count; ++i) {
        const Elements one =
            group->decode(ByteView(bytes).subspan(i * size, size), decoded_alone[i]);
        members_alone[i] = group->are_generators(one);
      }
      CHECK(verdicts_of(decoded) == verdicts_of(decoded_alone));
      CHECK(verdicts_of(members) == verdicts_of(members_alone));
      CHECK(std::ranges::count(verdicts_of(decoded), false) > 0);
    }

    // Bad points of G1 and of G2 fall in different products, and two of those have another shape.
    abe::Strip p(engine, abe::GroupName::g1, engine.g1().generator());
    abe::Strip q(engine, abe::GroupName::g2, engine.g2().generator());
    std::vector<abe::PairingProduct> products;
    for (std::size_t i = 0; i < count; ++i) {
      abe::PairingProduct& product = products.emplace_back(engine);
      product.add(p, points[1].at(i));
      product.add(q, points[0].at((i + 1) % count));
      if (i % 15 == 2) product.add(p, points[1].at(0));
    }
    SecretVector<Choice> valid(count, Choice::yes()), valid_alone = valid;
    Elements alone;
    for (std::size_t i = 0; i < count; ++i) alone.append(products[i].evaluate(valid_alone[i]));
    const Elements together = abe::PairingProduct::evaluate_each(products, valid);
    CHECK(verdicts_of(valid) == verdicts_of(valid_alone));
    CHECK(std::ranges::count(verdicts_of(valid), false) >= 10);
    for (std::size_t i = 2; i < count; i += 3) {
      CHECK(valid[i].reveal());
      CHECK(engine.gt().encode(together.at(i)) == engine.gt().encode(alone.at(i)));
    }
  }
}

// A record that a batch fails to open is tried again alone, which would hide that from other tests.
TEST_CASE("a batch of records opens by itself, all but its forgeries") {
  const std::vector<std::string> policies = {"a and b", "x or b", "2 of (a, x, b)",
                                             "a and (a or x)"};
  for (const char* const scheme : {"waters", "waters-g2", "fabeo", "bsw"}) {
    INFO(scheme);
    const auto master = format::make_master_key(*abe::find_scheme(scheme), all_curves()[0], {});
    const auto key = format::KeyMaker(master).issue({{}, {attributes_of({"a", "b"}), 1}});
    format::Wrapper wrapper(master.parameters);
    std::deque<format::Stanza> stanzas;
    std::deque<Secret> file_keys;
    std::vector<format::StanzaToWrap> blanks;
    std::vector<format::StanzaToUnwrap> made;
    for (std::size_t i = 0; i < 30; ++i) {
      const policy::Node tree = tree_of(policies[i % policies.size()]);
      blanks.push_back({stanzas.emplace_back(blank_stanza(master.parameters, {tree})),
                        file_keys.emplace_back(random_secret())});
      const policy::Lsss lsss(tree);
      made.push_back(
          {stanzas.back(), lsss,
           abe::Recombination::find(master.parameters.engine(), lsss, key.labels()).value()});
    }
    wrap_each(blanks, wrapper);
    for (std::size_t i = 0; i < stanzas.size(); i += 3) {
      stanzas[i].body[i * stanzas[i].body.size() / 28] ^= 1;
    }
    stanzas[3].body.pop_back();
    const auto check_with = [&](abe::Material material, format::Rows rows) {
      const auto opened = unwrap_each(made, wrapper, material, rows);
      for (std::size_t i = 0; i < stanzas.size(); ++i) {
        const std::optional<format::Unwrapped>& one = opened[i];
        CHECK(one.has_value() == (i % 3 != 0));
        CHECK((!one || one->file_key == file_keys[i]));
      }
    };
    check_with(key.material(), format::Rows::checked_if_needed);
    for (format::StanzaToUnwrap& one : made) one.recombination.reset();
    check_with(master.material(), format::Rows::checked_if_needed);
    check_with(master.material(), format::Rows::all_checked);
  }
}

TEST_CASE("records are refused once their public key's last day has passed") {
  PlainContext plain;
  format::PublicKey key{
      format::make_master_key(*abe::all_schemes()[0], all_curves()[0], {}).parameters, {}};
  key.state.valid_until = policy::today(plain.context.clock);
  const auto watched = std::make_shared<ops::WatchedPublicKey>(
      ops::WatchedPublicKey::Origin{"public.json"}, key, ops::Strings());
  ops::Encryptor encryptor(plain.context, {watched}, {}, {});
  const auto outcome = [&] {
    ops::RecordResult result;
    encryptor.encrypt_some(plain.context, std::array{ops::RecordInput{{}, "staff"}}, {&result, 1});
    return result.error ? std::string(result.error->what()) : "";
  };
  CHECK(outcome().empty());
  plain.date += std::chrono::days(1);
  CHECK(mentions(outcome(), "is stale"));
}

}  // namespace
}  // namespace cpabe::testing
