// Nothing here may stop early between the pairings and the verdict: which step failed would be an
// oracle.
#include "format/stanza/unwrapping.hpp"

#include <stdexcept>

#include "abe/joint.hpp"
#include "base/threads.hpp"
#include "format/stanza/transform.hpp"

namespace cpabe::format {
namespace {

// Where each clause's capsule lies in the body. Nothing if the stanza is not made for these keys.
std::optional<std::vector<ByteView>> split_capsule(const Stanza& stanza,
                                                   std::span<const ClauseKey> keys) {
  if (keys.empty() || keys.size() != stanza.clauses.size())
    throw std::logic_error("not a key for each clause");
  std::vector<ByteView> capsules;
  ByteView rest = stanza.body;
  for (const ClauseKey& key : keys) {
    const Parameters& parameters = key.wrapper.parameters();
    const std::size_t size =
        abe::encoded_size(parameters.engine(), parameters.scheme->capsule_shape(key.lsss));
    if (stanza.scheme != parameters.scheme->name() || stanza.curve != parameters.curve->name ||
        stanza.clauses[capsules.size()].label != parameters.label || rest.size() < size) {
      return std::nullopt;
    }
    capsules.push_back(rest.first(size));
    rest = rest.subspan(size);
  }
  const Group& g2 = keys[0].wrapper.parameters().engine().g2();
  if (rest.size() != (stanza.is_joint() ? g2.encoded_size() : 0) + trailer_size(stanza.container))
    return std::nullopt;
  return capsules;
}

Elements open_clause(const ClauseKey& key, ByteView encoded, const std::string& person,
                     Choice& valid) {
  const Parameters& parameters = key.wrapper.parameters();
  abe::Kem& kem = key.wrapper.kem();
  abe::Material capsule =
      abe::split(parameters.engine(), parameters.scheme->capsule_shape(key.lsss), encoded);
  if (key.recombination != nullptr)
    return kem.decapsulate(key.key, capsule, *key.recombination, valid);
  if (kem.binding() == nullptr || person.empty()) return kem.recover(key.key, capsule, valid);
  abe::Material bound = kem.binding()->master_for(key.key, person, valid);
  return kem.recover(bound, capsule, valid);
}

// A stanza whose pairings have given a Z, and so a seed. Neither is believed until `verdict`.
struct Unconfirmed {
  // `inputs_valid` is whether each input of the pairings lay in its group.
  Unconfirmed(const Engine& engine, const Stanza& stanza, const Elements& found,
              Choice inputs_valid)
      : body(stanza.body, stanza.container),
        context(transform::context_of(stanza)),
        z(engine.gt().encode(found)),
        seed(transform::masked(body.masked, z, context)),
        valid(inputs_valid) {}

  // The wrapping key is derived from `capsule`.
  std::optional<Unwrapped> verdict(ByteView capsule, std::optional<Secret> seed_of_rows = {}) {
    const Secret file_key = transform::unwrap_file_key(
        transform::wrapping_key(seed, context, capsule, body.masked), body.wrapped, valid);
    if (!valid.reveal()) return std::nullopt;
    return Unwrapped{file_key, std::move(seed_of_rows)};
  }

  std::optional<Unwrapped> verdict_by_all_rows(ByteView honest) {
    valid &= same_bytes(honest, body.capsule);
    return verdict(body.capsule);
  }

  transform::Body<ByteView> body;
  Digest context;
  SecretBytes z;
  Secret seed;
  Choice valid;
};

// With inputs in their groups, Z' = e([alpha]P, C') W^t, where W depends on the used rows alone. So
// C' = [s]Q and Z' = Y^s both hold only if W = 1, whatever the key's t.
std::vector<std::optional<Unwrapped>> confirm_without_rows(Wrapper& wrapper,
                                                           std::span<Unconfirmed> all) {
  const Engine& engine = wrapper.parameters().engine();
  std::vector<abe::Coins> coins;
  coins.reserve(all.size());
  for (const Unconfirmed& one : all)
    coins.push_back(transform::coins_from(engine, one.seed, one.context));
  const abe::Encapsulation made = wrapper.kem().encapsulate_without_rows(coins);
  const SecretBytes firsts = made.capsule[0].encode();
  const std::size_t size = made.capsule[0].group().encoded_size();

  std::vector<std::optional<Unwrapped>> verdicts;
  for (std::size_t i = 0; i < all.size(); ++i) {
    Unconfirmed& one = all[i];
    one.valid &= same_bytes(ByteView(firsts).subspan(i * size, size), one.body.capsule.first(size));
    one.valid &= same_bytes(engine.gt().encode(made.z.at(i)), one.z);
    verdicts.push_back(one.verdict(one.body.capsule, one.seed));
  }
  return verdicts;
}

Unconfirmed decapsulate(const Stanza& stanza, std::span<const ClauseKey> keys,
                        std::span<const ByteView> capsules, const std::string& person) {
  const Parameters& parameters = keys[0].wrapper.parameters();
  const Engine& engine = parameters.engine();
  Choice valid = Choice::yes();
  Elements z;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const ClauseKey& key = keys[i];
    const auto open = [&] {
      transform::accumulate(engine.gt(), z, open_clause(key, capsules[i], person, valid));
    };
    if (parameters.scheme->opens_without_encrypting()) {
      open();
    } else {
      // Encapsulating again begins by hashing the labels, which does not wait for the seed.
      side_by_side(key.lsss.rows(),
                   {open, [&] { key.wrapper.kem().prepare(key.lsss.labels(), 0); }});
    }
  }
  if (stanza.is_joint() && !person.empty()) {
    const transform::Body<ByteView> body(stanza.body, stanza.container);
    const Elements e = engine.g2().decode(body.capsule.last(engine.g2().encoded_size()), valid);
    z = keys[0].wrapper.kem().binding()->unbind(z, person, e, valid);
  }
  return {engine, stanza, z, valid};
}

SecretBytes make_again(const Unconfirmed& found, std::span<const ClauseKey> keys) {
  transform::HonestCapsule made(keys[0].wrapper.parameters().engine(), found.seed, found.context);
  for (const ClauseKey& key : keys) made.add(key.wrapper.kem(), key.lsss);
  return made.finish();
}

}  // namespace

std::optional<Unwrapped> unwrap(const Stanza& stanza, std::span<const ClauseKey> keys,
                                const std::string& person) {
  const StackWiper wiper;
  const auto capsules = split_capsule(stanza, keys);
  if (!capsules) return std::nullopt;
  Unconfirmed found = decapsulate(stanza, keys, *capsules, person);
  if (keys.size() == 1 && keys[0].wrapper.parameters().scheme->opens_without_encrypting())
    return confirm_without_rows(keys[0].wrapper, {&found, 1})[0];
  return found.verdict_by_all_rows(make_again(found, keys));
}

bool has_honest_rows(const Stanza& stanza, Wrapper& wrapper, const Secret& seed) {
  const StackWiper wiper;
  const Digest context = transform::context_of(stanza);
  transform::HonestCapsule made(wrapper.parameters().engine(), seed, context);
  made.add(wrapper.kem(), policy::Lsss(stanza.clauses.at(0).access.whole()));
  return same_bytes(made.finish(), transform::Body<ByteView>(stanza.body, stanza.container).capsule)
      .reveal();
}

std::optional<Unwrapped> unwrap_despite_damage(const Stanza& stanza,
                                               std::span<const ClauseKey> masters) {
  const StackWiper wiper;
  const auto capsules = split_capsule(stanza, masters);
  if (!capsules) return std::nullopt;
  Unconfirmed found = decapsulate(stanza, masters, *capsules, {});
  const SecretBytes honest = make_again(found, masters);
  const Parameters& parameters = masters[0].wrapper.parameters();
  const abe::GroupName first = parameters.scheme->capsule_shape(masters[0].lsss)[0].group;
  const std::size_t size = group_of(parameters.engine(), first).encoded_size();
  for (const ByteView capsule : *capsules) {
    const auto at = static_cast<std::size_t>(capsule.data() - stanza.body.data());
    found.valid &= same_bytes(ByteView(honest).subspan(at, size), capsule.first(size));
  }
  return found.verdict(honest);
}

std::vector<std::optional<Unwrapped>> unwrap_each(std::span<const StanzaToUnwrap> stanzas,
                                                  Wrapper& wrapper, abe::Material& key, Rows rows) {
  const StackWiper wiper;
  const Engine& engine = wrapper.parameters().engine();
  const abe::Scheme& scheme = *wrapper.parameters().scheme;
  std::vector<std::size_t> places;  // of the stanzas that are made for this key
  std::vector<abe::CapsuleToOpen> capsules;
  std::vector<abe::Material> for_master;
  for (std::size_t i = 0; i < stanzas.size(); ++i) {
    const auto& [stanza, lsss, recombination] = stanzas[i];
    const auto encoded = split_capsule(stanza, std::array{ClauseKey{wrapper, lsss, key}});
    if (!encoded) continue;
    abe::Material capsule = abe::split(engine, scheme.capsule_shape(lsss), encoded->at(0));
    recombination ? capsules.push_back({std::move(capsule), *recombination})
                  : for_master.push_back(std::move(capsule));
    places.push_back(i);
  }
  std::vector<std::optional<Unwrapped>> opened(stanzas.size());
  if (places.empty()) return opened;

  SecretVector<Choice> valid(places.size(), Choice::yes());
  const Elements z = capsules.empty() ? wrapper.kem().recover_each(key, for_master, valid)
                                      : wrapper.kem().decapsulate_each(key, capsules, valid);
  SecretVector<Unconfirmed> found;
  found.reserve(places.size());
  for (std::size_t i = 0; i < places.size(); ++i)
    found.emplace_back(engine, stanzas[places[i]].stanza, z.at(i), valid[i]);

  if (scheme.opens_without_encrypting() && rows == Rows::checked_if_needed) {
    auto verdicts = confirm_without_rows(wrapper, found);
    for (std::size_t i = 0; i < places.size(); ++i) opened[places[i]] = std::move(verdicts[i]);
    return opened;
  }
  transform::HonestCapsules made(wrapper);
  for (std::size_t i = 0; i < places.size(); ++i)
    made.add(stanzas[places[i]].lsss, found[i].seed, found[i].context);
  const std::vector<SecretBytes> honest = made.finish();
  for (std::size_t i = 0; i < places.size(); ++i)
    opened[places[i]] = found[i].verdict_by_all_rows(honest[i]);
  return opened;
}

}  // namespace cpabe::format
