// Engine for one curve. Only that curve's own unit includes this.
#pragma once

#include "field/backend_kernels.hpp"
#include "pairing/groups_of.hpp"
#include "pairing/miller.hpp"
#include "pairing/registry.hpp"
#include "pairing/symmetric.hpp"
#include "pairing/techniques.hpp"

namespace cpabe {

template <class Curve>
class EngineOf final : public Engine {
  using Modulus = typename Curve::G1::Field::Modulus;
  using Loop = Miller<Curve>;
  using Lines = typename Loop::Lines;

 public:
  EngineOf() { kernels<Modulus> = kernels_for<Modulus>(active_backend()); }

  const ScalarField& scalars() const override { return scalars_; }
  const SourceGroup& g1() const override { return g1_; }
  const SourceGroup& g2() const override { return g2_; }
  const Group& gt() const override { return gt_; }
  const SymmetricPairing& symmetric() const override { return symmetric_; }

  Elements precompute_lines(const Elements& q, Choice& valid) const override {
    SecretVector<Lines> lines(1);
    Loop::precompute(on_twist(q, valid)[0], lines[0], valid);
    return Elements(lines);
  }

  Elements pair(const Pairs& pairs, Choice& valid) const override {
    Elements all_p = pairs.p;
    all_p.append(pairs.fixed_p);
    const auto affine_p = to_affine(all_p.as<typename Curve::Point1>());
    const std::span ps(affine_p);
    std::vector<const Lines*> lines;
    lines.reserve(pairs.lines.size());
    for (const Elements* one : pairs.lines) lines.push_back(one->as<Lines>().data());
    const auto f = Loop::product(ps.first(pairs.p.size()), on_twist(pairs.q, valid),
                                 ps.subspan(pairs.p.size()), lines, valid);
    return Elements(SecretVector<typename Curve::Target>{Loop::final_exponentiation(f)});
  }

  std::vector<Technique> techniques() const override { return techniques_of<Curve>(); }

 private:
  // The Miller loop's group check holds only for points of the twist. The identity becomes (0, 0),
  // which is not one.
  static auto on_twist(const Elements& points, Choice& valid) {
    auto affine = to_affine(points.as<typename Curve::Point2>());
    for (const auto& [x, y] : affine) {
      valid &= equal(square(y), square(x) * x + Curve::Constants::G2::b);
    }
    return affine;
  }

  ScalarFieldOf<typename Curve::Fr> scalars_;
  SourceGroupOf<Curve, typename Curve::G1> g1_;
  SourceGroupOf<Curve, typename Curve::G2> g2_;
  TargetGroupOf<Curve> gt_;
  SymmetricPairingOf<Curve> symmetric_{*this};
};

template <class Curve>
const Engine& engine_of() {
  static const EngineOf<Curve> engine;
  return engine;
}

}  // namespace cpabe
