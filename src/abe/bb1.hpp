// Boneh and Boyen's first identity-based scheme (Eurocrypt 2004), with the roles that Scott gives
// the groups (section 5): the key lies in G2, so its Miller lines can be kept.
//
// P generates G1 and Q generates G2, and x is an identity hashed to Fr.
//   parameters  P_a = [alpha]P, P_d = [delta]P, Y = e(P, Q)^(alpha beta)
//   master      M = [alpha beta]Q, Q_a = [alpha]Q, Q_d = [delta]Q
//   key         D0_x = M + [w_x x]Q_a + [w_x]Q_d, D1_x = [w_x]Q, for each identity that it holds
//   capsule     C1 = [s]P, C2 = [s x]P_a + [s]P_d;  Z = Y^s
#pragma once

#include "abe/scheme.hpp"

namespace cpabe::abe {

class Bb1 final : public Scheme {
 public:
  enum ParameterStrip { P_a, P_d, Y };
  enum MasterStrip { M, Q_a, Q_d };
  enum KeyStrip { D0_x, D1_x };
  enum CapsuleStrip { C1, C2 };

  std::string_view name() const override { return "bb1"; }
  bool is_identity_based() const override { return true; }

  Pairings pairings_for(std::size_t /*rows*/) const override { return {2, 2}; }

  Shape parameters_shape() const override { return {{g1, 1}, {g1, 1}, {gt, 1}}; }
  Shape master_shape() const override { return {{g2, 1}, {g2, 1}, {g2, 1}}; }
  Shape key_shape(std::size_t parts) const override { return {{g2, parts}, {g2, parts}}; }
  Shape capsule_shape(const policy::Lsss& /*lsss*/) const override { return {{g1, 1}, {g1, 1}}; }

  AuthorityMaterial setup(const Engine& engine, const Coins& coins) const override;
  std::unique_ptr<Kem> bind(const CurveInfo& curve, Material parameters) const override;

 private:
  static constexpr GroupName g1 = GroupName::g1, g2 = GroupName::g2, gt = GroupName::gt;
  class Instance;
};

}  // namespace cpabe::abe
