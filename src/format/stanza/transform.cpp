#include "format/stanza/transform.hpp"

#include <sodium/crypto_aead_chacha20poly1305.h>
#include <sodium/crypto_stream_chacha20.h>

#include <stdexcept>

#include "abe/joint.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format::transform {
namespace {

// Each wrapping key is used once.
constexpr std::array<std::uint8_t, crypto_aead_chacha20poly1305_ietf_NPUBBYTES> zero_nonce{};
constexpr std::size_t tag_size = crypto_aead_chacha20poly1305_ietf_ABYTES;

}  // namespace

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

abe::Coins coins_from(const Engine& engine, const Secret& seed, const Digest& context,
                      std::optional<std::size_t> clause) {
  Transcript transcript(clause ? "clause-coins" : "coins");
  transcript.bytes(seed).bytes(context);
  if (clause) transcript.number(*clause);
  return {engine, transcript.secret()};
}

Secret masked(ByteView value, ByteView encoded_z, const Digest& context) {
  Secret result = Transcript("mask").bytes(encoded_z).bytes(context).secret();
  for (std::size_t i = 0; i < result.size(); ++i) result[i] ^= value[i];
  return result;
}

Secret wrapping_key(const Secret& seed, const Digest& context, ByteView capsule, ByteView masked) {
  return Transcript("wrap").bytes(seed).bytes(context).bytes(capsule).bytes(masked).secret();
}

void wrap_file_key(const Secret& key, const Secret& file_key, MutableBytes wrapped) {
  crypto_aead_chacha20poly1305_ietf_encrypt(wrapped.data(), nullptr, file_key.data(),
                                            wrapped.size() - tag_size, nullptr, 0, nullptr,
                                            zero_nonce.data(), key.data());
}

// libsodium's own decryption branches on the tag, which would tell a wrong tag from a wrong
// capsule.
Secret unwrap_file_key(const Secret& key, ByteView wrapped, Choice& valid) {
  constexpr std::uint32_t first_block = 1;  // RFC 8439, section 2.8
  Secret file_key{};
  crypto_stream_chacha20_ietf_xor_ic(file_key.data(), wrapped.data(), wrapped.size() - tag_size,
                                     zero_nonce.data(), first_block, key.data());
  SecretBytes again(wrapped.size());
  wrap_file_key(key, file_key, again);
  valid &= same_bytes(again, wrapped);
  return file_key;
}

void accumulate(const Group& group, Elements& sum, Elements term) {
  sum = sum.size() == 0 ? std::move(term) : group.add(sum, term);
}

void HonestCapsule::add(abe::Kem& kem, const policy::Lsss& lsss) {
  abe::PersonBinding* const binding = kem.binding();
  const abe::Coins coins = coins_from(
      engine_, seed_, context_, binding != nullptr ? std::optional(clauses_++) : std::nullopt);
  abe::Encapsulation made = kem.encapsulate(lsss, coins);
  append(bytes_, abe::encode(made.capsule));
  accumulate(engine_.gt(), z_, std::move(made.z));
  if (binding != nullptr) accumulate(engine_.g2(), e_, binding->term_of_e(coins));
}

SecretBytes HonestCapsule::finish() {
  if (e_.size() != 0) append(bytes_, engine_.g2().encode(e_));
  return std::move(bytes_);
}

HonestCapsules::HonestCapsules(Wrapper& wrapper) : wrapper_(wrapper) {
  if (wrapper.kem().binding() != nullptr) throw std::logic_error("a batch of joint stanzas");
}

void HonestCapsules::add(const policy::Lsss& lsss, const Secret& seed, const Digest& context) {
  orders_.push_back({lsss, coins_from(wrapper_.parameters().engine(), seed, context)});
}

std::vector<SecretBytes> HonestCapsules::finish() {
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

}  // namespace cpabe::format::transform
