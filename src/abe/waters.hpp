// Waters, "Ciphertext-policy attribute-based encryption" (PKC 2011), on an asymmetric pairing as in
// Zavattoni et al., Algorithms 7 to 11.
//
// P generates the group of the attributes, H hashes into it, and Q generates the other.
//   parameters  A = [a]P, Y = e(P, Q)^alpha              master  [alpha]P
//   key         K = [alpha]P + [t]A, L = [t]Q, K_x = [t]H(x)
//   capsule     C' = [s]Q, C_i = [lambda_i]A - [r_i]H(rho(i)), D_i = [r_i]Q;  Z = Y^s
//
// FABEO (Riepel and Wee, CCS 2022) is the same but for its randomness: the j-th row that names an
// attribute takes r_j, whichever the attribute, and the capsule has one D_j for each j.
#pragma once

#include "abe/scheme.hpp"

namespace cpabe::abe {

class Waters final : public Scheme {
 public:
  enum ParameterStrip { A, Y };
  enum KeyStrip { K, L, K_x };
  enum CapsuleStrip { C_prime, C_i, D_i };

  constexpr Waters(std::string_view name, GroupName attribute_group)
      : name_(name),
        p_(attribute_group),
        q_(attribute_group == GroupName::g1 ? GroupName::g2 : GroupName::g1) {}

  // The same as `independent`, which must outlive it, but with shared randomness.
  static constexpr Waters sharing(const Waters& independent) {
    Waters scheme = independent;
    scheme.twin_ = &independent;
    return scheme;
  }

  std::string_view name() const override { return name_; }

  bool opens_without_encrypting() const override { return true; }

  const Scheme& with_independent_rows() const override { return twin_ != nullptr ? *twin_ : *this; }

  Pairings pairings_for(std::size_t rows) const override {
    if (shares_randomness()) return {3, 1};
    return {rows + 2, p_ == GroupName::g1 ? 1 : rows + 1};
  }

  Shape parameters_shape() const override { return {{p_, 1}, {GroupName::gt, 1}}; }
  Shape master_shape() const override { return {{p_, 1}}; }
  Shape key_shape(std::size_t parts) const override { return {{p_, 1}, {q_, 1}, {p_, parts}}; }
  Shape capsule_shape(const policy::Lsss& lsss) const override;

  AuthorityMaterial setup(const Engine& engine, const Coins& coins) const override;
  std::unique_ptr<Kem> bind(const CurveInfo& curve, Material parameters) const override;
  // The same, with this domain tag for H.
  std::unique_ptr<Kem> bind_in(const CurveInfo& curve, Material& parameters,
                               std::string domain) const;

  // The secret s of the capsule that these coins give.
  static Scalars secret_of(const Coins& coins) { return coins.draw("column"); }

 private:
  class Instance;

  bool shares_randomness() const { return twin_ != nullptr; }
  // For each row, the index of the random scalar r that it uses.
  std::vector<std::size_t> randomness_of(const policy::Lsss& lsss) const;

  std::string_view name_;
  const Waters* twin_ = nullptr;
  GroupName p_, q_;  // the groups of P and Q
};

}  // namespace cpabe::abe
