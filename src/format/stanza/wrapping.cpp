#include "format/stanza/wrapping.hpp"

#include <sodium/crypto_aead_chacha20poly1305.h>

#include <deque>
#include <stdexcept>

#include "abe/joint.hpp"
#include "base/threads.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

// Each wrapping key is used once.
constexpr std::array<std::uint8_t, crypto_aead_chacha20poly1305_ietf_NPUBBYTES> zero_nonce{};

template <class View>
struct Body {
  Body(View all, Container container)
      : capsule(all.first(all.size() - trailer_size(container))),
        masked(all.subspan(capsule.size(), sizeof(Secret))),
        wrapped(all.subspan(capsule.size() + sizeof(Secret))) {}

  View capsule, masked, wrapped;
};

Digest context_of(const Stanza& stanza) {
  Transcript transcript(stanza.is_joint() ? "joint-context" : "context");
  transcript.text(stanza.container == Container::age ? "age" : "cpabe");
  if (stanza.is_joint()) transcript.number(stanza.clauses.size());
  for (const Clause& clause : stanza.clauses) {
    transcript.bytes(clause.authority);
    absorb(transcript, to_json(clause.access.policy));
    absorb(transcript, to_json(clause.access.revoked));
    absorb(transcript, date_to_json(clause.access.date));
  }
  return transcript.digest();
}

Secret wrapping_key(const Secret& seed, const Digest& context, ByteView capsule, ByteView masked) {
  return Transcript("wrap").bytes(seed).bytes(context).bytes(capsule).bytes(masked).secret();
}

Secret masked(const Engine& engine, ByteView value, const Elements& z, const Digest& context) {
  Secret result = Transcript("mask").bytes(engine.gt().encode(z)).bytes(context).secret();
  for (std::size_t i = 0; i < result.size(); ++i) result[i] ^= value[i];
  return result;
}

void write_body(const Engine& engine, Stanza& stanza, const Digest& context, const Secret& seed,
                ByteView capsule, const Elements& z, const Secret& file_key) {
  const Body<MutableBytes> body(stanza.body, stanza.container);
  std::copy_n(capsule.begin(), body.capsule.size(), body.capsule.begin());
  std::copy_n(masked(engine, seed, z, context).begin(), body.masked.size(), body.masked.begin());
  crypto_aead_chacha20poly1305_ietf_encrypt(
      body.wrapped.data(), nullptr, file_key.data(), file_key_size(stanza.container), nullptr, 0,
      nullptr, zero_nonce.data(), wrapping_key(seed, context, body.capsule, body.masked).data());
  mark_public(stanza.body);
}

// The capsule is honest, so its maker knows this key, and libsodium may branch on the tag.
std::optional<Secret> file_key_in(const Body<ByteView>& body, const Digest& context,
                                  const Secret& seed, ByteView honest) {
  const Secret key = wrapping_key(seed, context, honest, body.masked);
  mark_public(key);
  Secret file_key{};
  if (crypto_aead_chacha20poly1305_ietf_decrypt(file_key.data(), nullptr, nullptr,
                                                body.wrapped.data(), body.wrapped.size(), nullptr,
                                                0, zero_nonce.data(), key.data()) != 0) {
    return std::nullopt;
  }
  return file_key;
}

// `clause` is its place in a joint stanza.
abe::Coins coins_from(const Engine& engine, const Secret& seed, const Digest& context,
                      std::optional<std::size_t> clause = {}) {
  Transcript transcript(clause ? "clause-coins" : "coins");
  transcript.bytes(seed).bytes(context);
  if (clause) transcript.number(*clause);
  return {engine, transcript.secret()};
}

void accumulate(const Group& group, Elements& sum, Elements term) {
  sum = sum.size() == 0 ? std::move(term) : group.add(sum, term);
}

// The capsule and the Z that a seed gives, made clause by clause.
class HonestCapsule {
 public:
  HonestCapsule(const Engine& engine, const Secret& seed, const Digest& context)
      : engine_(engine), seed_(seed), context_(context) {}

  void add(abe::Kem& kem, const policy::Lsss& lsss) {
    abe::PersonBinding* const binding = kem.binding();
    const abe::Coins coins = coins_from(
        engine_, seed_, context_, binding != nullptr ? std::optional(clauses_++) : std::nullopt);
    abe::Encapsulation made = kem.encapsulate(lsss, coins);
    append(bytes_, abe::encode(made.capsule));
    accumulate(engine_.gt(), z_, std::move(made.z));
    if (binding != nullptr) accumulate(engine_.g2(), e_, binding->term_of_e(coins));
  }

  const Elements& z() const { return z_; }
  SecretBytes finish() {
    if (e_.size() != 0) append(bytes_, engine_.g2().encode(e_));
    return std::move(bytes_);
  }

 private:
  const Engine& engine_;
  const Secret& seed_;
  const Digest& context_;
  std::size_t clauses_ = 0;
  SecretBytes bytes_;
  Elements z_, e_;
};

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

enum class Compared { whole_capsule, first_elements };

std::optional<Secret> unwrap(const Stanza& stanza, std::span<const ClauseKey> keys,
                             const std::string& person, Compared compared) {
  const StackWiper wiper;
  const auto capsules = split_capsule(stanza, keys);
  if (!capsules) return std::nullopt;
  const Parameters& parameters = keys[0].wrapper.parameters();
  const Engine& engine = parameters.engine();
  const Digest context = context_of(stanza);
  const Body<ByteView> body(stanza.body, stanza.container);

  // Nothing may stop early from here to the verdict: which step failed would be an oracle.
  Choice valid = Choice::yes();
  Elements z;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    // Encapsulating again begins by hashing the labels, which does not wait for the seed.
    const ClauseKey& key = keys[i];
    side_by_side(
        key.lsss.rows(),
        {[&] { accumulate(engine.gt(), z, open_clause(key, (*capsules)[i], person, valid)); },
         [&] { key.wrapper.kem().prepare(key.lsss.labels(), 0); }});
  }
  if (stanza.is_joint() && !person.empty()) {
    const Elements e = engine.g2().decode(body.capsule.last(engine.g2().encoded_size()), valid);
    z = keys[0].wrapper.kem().binding()->unbind(z, person, e, valid);
  }
  const Secret seed = masked(engine, body.masked, z, context);
  HonestCapsule made(engine, seed, context);
  for (const ClauseKey& key : keys) made.add(key.wrapper.kem(), key.lsss);
  const SecretBytes honest = made.finish();
  if (compared == Compared::whole_capsule) {
    valid &= same_bytes(honest, body.capsule);
  } else {
    const std::size_t size =
        group_of(engine, parameters.scheme->capsule_shape(keys[0].lsss)[0].group).encoded_size();
    for (const ByteView capsule : *capsules) {
      const auto at = static_cast<std::size_t>(capsule.data() - body.capsule.data());
      valid &= same_bytes(ByteView(honest).subspan(at, size), capsule.first(size));
    }
  }
  if (!valid.reveal()) return std::nullopt;
  return file_key_in(body, context, seed, honest);
}

// The same as HonestCapsule, for many stanzas of one clause each.
class HonestCapsules {
 public:
  explicit HonestCapsules(Wrapper& wrapper) : wrapper_(wrapper) {
    if (wrapper.kem().binding() != nullptr) throw std::logic_error("a batch of joint stanzas");
  }

  // `lsss` must outlive this.
  void add(const policy::Lsss& lsss, const Secret& seed, const Digest& context) {
    orders_.push_back({lsss, coins_from(wrapper_.parameters().engine(), seed, context)});
  }

  const Elements& z() const { return z_; }
  std::vector<SecretBytes> finish() {
    std::vector<SecretBytes> capsules(orders_.size());
    if (orders_.empty()) return capsules;
    abe::Encapsulation made = wrapper_.kem().encapsulate_each(orders_);
    z_ = std::move(made.z);
    std::vector<SecretBytes> strips;
    for (const abe::Strip& strip : made.capsule) strips.push_back(strip.encode());
    std::vector<ByteView> rests(strips.begin(), strips.end());
    for (std::size_t i = 0; i < orders_.size(); ++i) {
      const abe::Shape shape = wrapper_.parameters().scheme->capsule_shape(orders_[i].lsss);
      for (std::size_t j = 0; j < shape.size(); ++j) {
        const std::size_t size = shape[j].count * made.capsule[j].group().encoded_size();
        append(capsules[i], std::exchange(rests[j], rests[j].subspan(size)).first(size));
      }
    }
    return capsules;
  }

 private:
  Wrapper& wrapper_;
  std::vector<abe::CapsuleOrder> orders_;
  Elements z_;
};

}  // namespace

void wrap(Stanza& stanza, std::span<Wrapper* const> wrappers, const Secret& file_key) {
  if (wrappers.empty() || wrappers.size() != stanza.clauses.size())
    throw std::logic_error("not a wrapper for each clause");
  const StackWiper wiper;
  const Engine& engine = wrappers[0]->parameters().engine();
  const Digest context = context_of(stanza);
  const Secret seed = random_secret();
  HonestCapsule made(engine, seed, context);
  for (std::size_t i = 0; i < wrappers.size(); ++i) {
    made.add(wrappers[i]->kem(), policy::Lsss(stanza.clauses[i].access.whole()));
  }
  write_body(engine, stanza, context, seed, made.finish(), made.z(), file_key);
}

void wrap_each(std::span<const StanzaToWrap> stanzas, Wrapper& wrapper) {
  const StackWiper wiper;
  std::deque<policy::Lsss> matrices;
  std::vector<Digest> contexts;
  std::vector<Secret> seeds;
  HonestCapsules made(wrapper);
  for (const auto& [stanza, file_key] : stanzas) {
    made.add(matrices.emplace_back(stanza.clauses.at(0).access.whole()),
             seeds.emplace_back(random_secret()), contexts.emplace_back(context_of(stanza)));
  }
  const std::vector<SecretBytes> capsules = made.finish();
  for (std::size_t i = 0; i < stanzas.size(); ++i) {
    write_body(wrapper.parameters().engine(), stanzas[i].stanza, contexts[i], seeds[i], capsules[i],
               made.z().at(i), stanzas[i].file_key);
  }
}

std::vector<std::optional<Secret>> unwrap_each(std::span<const StanzaToUnwrap> stanzas,
                                               Wrapper& wrapper, abe::Material& key) {
  const StackWiper wiper;
  const Engine& engine = wrapper.parameters().engine();
  std::vector<std::size_t> places;  // of the stanzas that are made for this key
  std::vector<abe::CapsuleToOpen> capsules;
  for (std::size_t i = 0; i < stanzas.size(); ++i) {
    const auto& [stanza, lsss, recombination] = stanzas[i];
    const auto encoded = split_capsule(stanza, std::array{ClauseKey{wrapper, lsss, key}});
    if (!encoded) continue;
    const abe::Shape shape = wrapper.parameters().scheme->capsule_shape(lsss);
    capsules.push_back({abe::split(engine, shape, encoded->at(0)), recombination});
    places.push_back(i);
  }

  // As in `unwrap`, every stanza takes every step up to its verdict.
  SecretVector<Choice> valid(capsules.size(), Choice::yes());
  const Elements z = wrapper.kem().decapsulate_each(key, capsules, valid);
  std::vector<Body<ByteView>> bodies;
  std::vector<Digest> contexts;
  std::vector<Secret> seeds;
  HonestCapsules made(wrapper);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto& [stanza, lsss, recombination] = stanzas[places[i]];
    bodies.emplace_back(stanza.body, stanza.container);
    contexts.push_back(context_of(stanza));
    seeds.push_back(masked(engine, bodies[i].masked, z.at(i), contexts[i]));
    made.add(lsss, seeds[i], contexts[i]);
  }
  const std::vector<SecretBytes> honest = made.finish();
  std::vector<std::optional<Secret>> file_keys(stanzas.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!(valid[i] & same_bytes(honest[i], bodies[i].capsule)).reveal()) continue;
    file_keys[places[i]] = file_key_in(bodies[i], contexts[i], seeds[i], honest[i]);
  }
  return file_keys;
}

std::optional<Secret> unwrap(const Stanza& stanza, std::span<const ClauseKey> keys,
                             const std::string& person) {
  return unwrap(stanza, keys, person, Compared::whole_capsule);
}

std::optional<Secret> unwrap_without_rows(const Stanza& stanza,
                                          std::span<const ClauseKey> masters) {
  return unwrap(stanza, masters, {}, Compared::first_elements);
}

}  // namespace cpabe::format
