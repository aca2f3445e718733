#include "format/stanza/wrapping.hpp"

#include <sodium/crypto_aead_chacha20poly1305.h>

#include <stdexcept>

#include "abe/joint.hpp"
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
    Transcript transcript(binding != nullptr ? "clause-coins" : "coins");
    transcript.bytes(seed_).bytes(context_);
    if (binding != nullptr) transcript.number(clauses_++);
    const abe::Coins coins(engine_, transcript.secret());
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
    accumulate(engine.gt(), z, open_clause(keys[i], (*capsules)[i], person, valid));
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

  // The capsule is honest, so its maker knows this key, and libsodium may branch on the tag.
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

  const Body<MutableBytes> body(stanza.body, stanza.container);
  std::copy_n(made.finish().begin(), body.capsule.size(), body.capsule.begin());
  std::copy_n(masked(engine, seed, made.z(), context).begin(), body.masked.size(),
              body.masked.begin());
  crypto_aead_chacha20poly1305_ietf_encrypt(
      body.wrapped.data(), nullptr, file_key.data(), file_key_size(stanza.container), nullptr, 0,
      nullptr, zero_nonce.data(), wrapping_key(seed, context, body.capsule, body.masked).data());
  mark_public(stanza.body);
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
