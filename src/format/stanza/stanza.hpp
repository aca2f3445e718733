// One authority's way into a file: the file key, wrapped under the Fujisaki-Okamoto transform.
//
//   capsule, Z = encapsulate(policy, F(coins, seed, context))
//   body       = capsule, seed xor F(mask, Z, context), AEAD(F(wrap, seed, ...), file key)
#pragma once

#include "format/keys/secret_key.hpp"

namespace cpabe::format {

// What holds the stanza. An age file's key is shorter, and fills the start of a Secret.
enum class Container { cpabe, age };

constexpr std::size_t file_key_size(Container container) {
  return container == Container::age ? 16 : sizeof(Secret);
}

struct Stanza {
  Digest authority{};
  std::string scheme, curve;
  std::uint64_t revision = 0;
  // None for a scheme or a curve that this version does not know.
  std::optional<policy::Access> access;
  Bytes body;
  Container container = Container::cpabe;
};

// Its policy, authority, revocations and date, on one line that is ready to print.
std::string access_in_words(const Stanza& stanza);

std::size_t body_size(const abe::Scheme& scheme, const CurveInfo& curve, const policy::Lsss& lsss,
                      Container container = Container::cpabe);

// The transform under one authority's parameters. One thread at a time.
class Wrapper {
 public:
  explicit Wrapper(const Parameters& parameters);

  // With a body of the right size, but all zeros.
  static Stanza blank(const Parameters& parameters, std::uint64_t revision, policy::Access access,
                      Container container = Container::cpabe);

  void fill(Stanza& stanza, const Secret& file_key);

  // These give nothing, and no reason, unless every byte of the body is as `fill` would have made
  // it. The stanza must be this authority's.
  std::optional<Secret> open(const Stanza& stanza, const policy::Lsss& lsss, abe::Material& key,
                             const abe::Recombination& recombination);
  std::optional<Secret> recover(const Stanza& stanza, const policy::Lsss& lsss,
                                abe::Material& master);
  // For salvage: the same, whatever has become of the rows. A master key finds the seed from the
  // capsule's first element, and only that element is compared with the one that the seed gives.
  std::optional<Secret> recover_without_rows(const Stanza& stanza, const policy::Lsss& lsss,
                                             abe::Material& master);

 private:
  enum class Compared { whole_capsule, first_element };
  using Decapsulate = std::function<Elements(abe::Material& capsule, Choice& valid)>;

  std::optional<Secret> unwrap(const Stanza& stanza, const policy::Lsss& lsss, Compared compared,
                               const Decapsulate& decapsulate);
  abe::Encapsulation encapsulate(const policy::Lsss& lsss, const Secret& seed,
                                 const Digest& context);
  Secret masked(ByteView value, const Elements& z, const Digest& context) const;

  Parameters parameters_;
  std::unique_ptr<abe::Kem> kem_;
};

}  // namespace cpabe::format
