// Waters' scheme for several authorities at once, with Lewko and Waters' binding to a global
// identity (Eurocrypt 2011) applied once to each authority's key.
//
// G hashes a person's id to G1, and is the same for every authority. H binds the authority's id.
//   parameters  A and Y as in waters.hpp, B = [y]Q        master  [alpha]P, and U, which gives y
//   key         K = [alpha]P + [t]A + [y]G(person); L and K_x as in waters.hpp
//   capsule     a Waters capsule for each authority j, with its own s_j; then E = sum of [s_j]B_j
//   Z           = prod Y_j^s_j = (product of what the keys decapsulate) / e(G(person), E)
//
// Binding each attribute instead would let a demoted person join the attributes of a revoked key to
// the serial of a new one.
#pragma once

#include "abe/bases.hpp"
#include "abe/waters.hpp"

namespace cpabe::abe {

// What one authority adds to Waters' scheme.
class PersonBinding {
 public:
  PersonBinding(const CurveInfo& curve, Strip& b);

  // [alpha]P + [y]G(person): a master key that issues, and recovers, for this person alone.
  Material master_for(Material& master, const std::string& person, Choice& valid);

  // [s]B, for the capsule that these coins give.
  Elements term_of_e(const Coins& coins);
  // z / e(G(person), E). Clears `valid` unless E generates G2.
  Elements unbind(const Elements& z, const std::string& person, const Elements& e, Choice& valid);

 private:
  const Elements& point_of(const std::string& person);

  const Engine& engine_;
  std::string domain_;
  Base b_;
  std::string last_person_;
  Elements last_point_;
};

// Its Kem makes and opens one clause. It issues only from what `master_for` gives.
class Joint final : public Scheme {
 public:
  enum ParameterStrip { A, Y, B };
  enum MasterStrip { alpha_P, U };

  std::string_view name() const override { return waters_.name(); }
  bool is_joint() const override { return true; }

  Pairings pairings_for(std::size_t rows) const override { return {rows + 3, 1}; }

  Shape parameters_shape() const override {
    return {{GroupName::g1, 1}, {GroupName::gt, 1}, {GroupName::g2, 1}};
  }
  Shape master_shape() const override { return {{GroupName::g1, 1}, {GroupName::g1, 1}}; }
  Shape key_shape(std::size_t parts) const override { return waters_.key_shape(parts); }
  // Of one clause. E follows the last.
  Shape capsule_shape(const policy::Lsss& lsss) const override {
    return waters_.capsule_shape(lsss);
  }

  AuthorityMaterial setup(const Engine& engine, const Coins& coins) const override;
  std::unique_ptr<Kem> bind(const CurveInfo& curve, Material parameters) const override {
    return bind_for(curve, std::move(parameters), {});
  }
  std::unique_ptr<Kem> bind_for(const CurveInfo& curve, Material parameters,
                                ByteView authority) const override;

 private:
  Waters waters_{"joint", GroupName::g1};
};

// A key from `master`, which is bound to the person if the scheme is joint.
Material issue_to(const std::string& person, Kem& kem, Material& master, Labels labels,
                  const Coins& coins, Choice& valid);

}  // namespace cpabe::abe
