#include "format/stanza/stanza.hpp"

#include <sodium/crypto_aead_chacha20poly1305.h>

#include "base/text.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

constexpr std::size_t wrapped_size(Container container) {
  return file_key_size(container) + crypto_aead_chacha20poly1305_ietf_ABYTES;
}

// Each wrapping key is used once.
constexpr std::array<std::uint8_t, crypto_aead_chacha20poly1305_ietf_NPUBBYTES> zero_nonce{};

template <class View>
struct Body {
  Body(View all, Container container)
      : capsule(all.first(all.size() - sizeof(Secret) - wrapped_size(container))),
        masked(all.subspan(capsule.size(), sizeof(Secret))),
        wrapped(all.last(wrapped_size(container))) {}

  View capsule, masked, wrapped;
};

Digest context_of(const Stanza& stanza) {
  const policy::Access& access = stanza.access.value();
  Transcript transcript("context");
  transcript.text(stanza.container == Container::age ? "age" : "cpabe").bytes(stanza.authority);
  absorb(transcript, to_json(access.policy));
  absorb(transcript, to_json(access.revoked));
  return absorb(transcript, date_to_json(access.date)).digest();
}

Secret wrapping_key(const Secret& seed, const Digest& context, ByteView capsule, ByteView masked) {
  return Transcript("wrap").bytes(seed).bytes(context).bytes(capsule).bytes(masked).secret();
}

}  // namespace

std::string access_in_words(const Stanza& stanza) {
  const auto& access = stanza.access;
  std::string words = (access ? printable(to_string(access->policy)) : "unknown") +
                      "  (authority " + to_hex(ByteView(stanza.authority).first(8));
  if (access && !access->revoked.empty()) words += "; revoked " + to_string(access->revoked);
  if (access && access->date) words += "; dated " + policy::format_date(*access->date);
  return words + ")";
}

std::size_t body_size(const abe::Scheme& scheme, const CurveInfo& curve, const policy::Lsss& lsss,
                      Container container) {
  return abe::encoded_size(curve.engine(), scheme.capsule_shape(lsss)) + sizeof(Secret) +
         wrapped_size(container);
}

Wrapper::Wrapper(const Parameters& parameters) : parameters_(parameters), kem_(parameters.bind()) {}

Stanza Wrapper::blank(const Parameters& parameters, std::uint64_t revision, policy::Access access,
                      Container container) {
  const std::size_t size =
      body_size(*parameters.scheme, *parameters.curve, policy::Lsss(access.whole()), container);
  return {parameters.id(),
          std::string(parameters.scheme->name()),
          std::string(parameters.curve->name),
          revision,
          std::move(access),
          Bytes(size),
          container};
}

abe::Encapsulation Wrapper::encapsulate(const policy::Lsss& lsss, const Secret& seed,
                                        const Digest& context) {
  const Secret coins = Transcript("coins").bytes(seed).bytes(context).secret();
  return kem_->encapsulate(lsss, {parameters_.engine(), coins});
}

Secret Wrapper::masked(ByteView value, const Elements& z, const Digest& context) const {
  Secret result =
      Transcript("mask").bytes(parameters_.engine().gt().encode(z)).bytes(context).secret();
  for (std::size_t i = 0; i < result.size(); ++i) result[i] ^= value[i];
  return result;
}

void Wrapper::fill(Stanza& stanza, const Secret& file_key) {
  const StackWiper wiper;
  const Digest context = context_of(stanza);
  const Secret seed = random_secret();
  const abe::Encapsulation made =
      encapsulate(policy::Lsss(stanza.access.value().whole()), seed, context);

  const Body<MutableBytes> body(stanza.body, stanza.container);
  std::copy_n(abe::encode(made.capsule).begin(), body.capsule.size(), body.capsule.begin());
  std::copy_n(masked(seed, made.z, context).begin(), body.masked.size(), body.masked.begin());
  crypto_aead_chacha20poly1305_ietf_encrypt(
      body.wrapped.data(), nullptr, file_key.data(), file_key_size(stanza.container), nullptr, 0,
      nullptr, zero_nonce.data(), wrapping_key(seed, context, body.capsule, body.masked).data());
  mark_public(stanza.body);
}

std::optional<Secret> Wrapper::unwrap(const Stanza& stanza, const policy::Lsss& lsss,
                                      Compared compared, const Decapsulate& decapsulate) {
  const StackWiper wiper;
  const abe::Scheme& scheme = *parameters_.scheme;
  if (stanza.scheme != scheme.name() || stanza.curve != parameters_.curve->name ||
      stanza.body.size() != body_size(scheme, *parameters_.curve, lsss, stanza.container)) {
    return std::nullopt;
  }
  const Digest context = context_of(stanza);
  const Body<ByteView> body(stanza.body, stanza.container);
  abe::Material capsule =
      abe::split(parameters_.engine(), scheme.capsule_shape(lsss), body.capsule);

  // Nothing may stop early from here to the verdict: which step failed would be an oracle.
  Choice valid = Choice::yes();
  const Secret seed = masked(body.masked, decapsulate(capsule, valid), context);
  const SecretBytes honest = abe::encode(encapsulate(lsss, seed, context).capsule);
  const std::size_t size =
      compared == Compared::whole_capsule ? honest.size() : capsule[0].group().encoded_size();
  valid &= same_bytes(ByteView(honest).first(size), body.capsule.first(size));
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

std::optional<Secret> Wrapper::open(const Stanza& stanza, const policy::Lsss& lsss,
                                    abe::Material& key, const abe::Recombination& recombination) {
  return unwrap(stanza, lsss, Compared::whole_capsule, [&](abe::Material& capsule, Choice& valid) {
    return kem_->decapsulate(key, capsule, recombination, valid);
  });
}

std::optional<Secret> Wrapper::recover(const Stanza& stanza, const policy::Lsss& lsss,
                                       abe::Material& master) {
  return unwrap(stanza, lsss, Compared::whole_capsule, [&](abe::Material& capsule, Choice& valid) {
    return kem_->recover(master, capsule, valid);
  });
}

std::optional<Secret> Wrapper::recover_without_rows(const Stanza& stanza, const policy::Lsss& lsss,
                                                    abe::Material& master) {
  return unwrap(stanza, lsss, Compared::first_element, [&](abe::Material& capsule, Choice& valid) {
    return kem_->recover(master, capsule, valid);
  });
}

}  // namespace cpabe::format
