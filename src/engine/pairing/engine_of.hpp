// Implements Engine for one curve. Only that curve's own source file includes this.
#pragma once

#include "engine/field/backend_kernels.hpp"
#include "engine/pairing/product.hpp"
#include "engine/pairing/registry.hpp"
#include "engine/pairing/separate_products.hpp"
#include "engine/pairing/source_group_of.hpp"
#include "engine/pairing/symmetric.hpp"
#include "engine/pairing/target_group_of.hpp"

namespace cpabe {

template <class Curve>
class EngineOf final : public Engine {
  using Modulus = typename Curve::G1::Field::Modulus;
  using Loop = Miller<Curve>;
  using Product = MillerProduct<Curve>;

 public:
  EngineOf() {
    if constexpr (InDigits<Modulus>) {
      kernels<Modulus> = digit_kernels<typename Modulus::Plain>();
    } else {
      kernels<Modulus> = kernels_for<Modulus>(active_backend());
      install_lanes<Modulus>(lanes_for<Modulus>(active_backend()));
    }
  }

  const ScalarField& scalars() const override { return scalars_; }
  const SourceGroup& g1() const override { return g1_; }
  const SourceGroup& g2() const override { return g2_; }
  const Group& gt() const override { return gt_; }

  const SymmetricPairing* symmetric() const override {
    if constexpr (Curve::Constants::sextic_twist) {
      static const SymmetricPairingOf<Curve> pairing(*this);
      return &pairing;
    }
    return nullptr;
  }

  Elements precompute_lines(const Elements& q, Choice& valid) const override {
    CPABE_EXPECT(q.size() == 1);
    Elements one = Elements::blank<typename Product::Prepared>(1);
    auto& prepared = one.as<typename Product::Prepared>()[0];
    prepared.q = Product::on_twist(q.as<typename Curve::Point2>(), valid)[0];
    Loop::precompute(prepared.q, prepared.lines, valid);
    return one;
  }

  Elements pair(const Pairs& pairs, Choice& valid) const override {
    CPABE_EXPECT(pairs.p.size() == pairs.q.size() && pairs.fixed_p.size() == pairs.lines.size());
    const auto value = Product::final_exponentiation(Product::of(pairs, valid));
    return Elements(SecretVector<typename Curve::Target>{value});
  }

  Elements pair_each(std::span<const Pairs> products, std::span<Choice> valid) const override {
    CPABE_EXPECT(products.size() == valid.size());
    return SeparateProducts<Curve>::of(products, valid);
  }

 private:
  ScalarFieldOf<typename Curve::Fr> scalars_;
  SourceGroupOf<Curve, 1> g1_;
  SourceGroupOf<Curve, 2> g2_;
  TargetGroupOf<Curve> gt_;
};

template <class Curve>
const Engine& engine_of() {
  return in_active_form(std::type_identity<Curve>(), [](auto form) -> const Engine& {
    static const EngineOf<typename decltype(form)::type> engine;
    return engine;
  });
}

}  // namespace cpabe
