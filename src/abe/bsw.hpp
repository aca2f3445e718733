// Bethencourt, Sahai and Waters, "Ciphertext-policy attribute-based encryption" (S&P 2007), on an
// asymmetric pairing. P generates G1, H hashes into it, and Q generates G2.
//   parameters  h = [beta]P, f = [1 / beta]Q, Y = e(P, Q)^alpha          master  [alpha / beta]Q
//   key         D = [(alpha + t) / beta]Q, D_x = [t]P + [t_x]H(x), D'_x = [t_x]Q
//   capsule     C = [s]h, C_i = [lambda_i]Q, C'_i = [lambda_i]H(rho(i));  Z = Y^s
#pragma once

#include "abe/scheme.hpp"

namespace cpabe::abe {

class Bsw final : public Scheme {
 public:
  enum ParameterStrip { h, f, Y };
  enum KeyStrip { D, D_x, D_prime_x };
  enum CapsuleStrip { C, C_i, C_prime_i };

  std::string_view name() const override { return "bsw"; }

  Pairings pairings_for(std::size_t rows) const override { return {2 * rows + 1, rows + 1}; }

  Shape parameters_shape() const override { return {{g1, 1}, {g2, 1}, {gt, 1}}; }
  Shape master_shape() const override { return {{g2, 1}}; }
  Shape key_shape(std::size_t parts) const override { return {{g2, 1}, {g1, parts}, {g2, parts}}; }
  Shape capsule_shape(const policy::Lsss& lsss) const override {
    return {{g1, 1}, {g2, lsss.rows()}, {g1, lsss.rows()}};
  }

  AuthorityMaterial setup(const Engine& engine, const Coins& coins) const override;
  std::unique_ptr<Kem> bind(const CurveInfo& curve, Material parameters) const override;

 private:
  static constexpr GroupName g1 = GroupName::g1, g2 = GroupName::g2, gt = GroupName::gt;
  class Instance;
};

}  // namespace cpabe::abe
