// GT for one curve.
#pragma once

#include "engine/pairing/group_of.hpp"
#include "engine/pairing/spread_pairing.hpp"

namespace cpabe {

// A capsule involves only one element of GT. So only a table's powers, which many capsules need at
// once, take a lane each and use threads.
template <class Curve>
class TargetGroupOf final : public GroupOf<Curve, typename Curve::Gt, Group> {
  using Base = GroupOf<Curve, typename Curve::Gt, Group>;
  using Base::view;
  using Gt = typename Curve::Gt;
  using Target = typename Curve::Target;
  using Fk = typename Curve::Fk;
  using Fr = typename Curve::Fr;
  using Batch = BatchOf<Curve>;
  static constexpr std::size_t size = encoded_size_of<Fk>;

 public:
  std::size_t encoded_size() const override { return size; }

  SecretBytes encode(const Elements& elements) const override {
    SecretBytes bytes(elements.size() * size);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      encode_element(view(elements)[i].value, MutableBytes(bytes).subspan(i * size, size));
    }
    return bytes;
  }

  Elements decode_each(ByteView bytes, std::span<Choice> valid) const override {
    CPABE_EXPECT(bytes.size() == valid.size() * size);
    return tabulated(valid.size(), 0, [&](std::size_t i) {
      return Target{decode_element<Fk>(bytes.subspan(i * size, size), valid[i])};
    });
  }

  double effort(std::size_t count) const override { return static_cast<double>(count); }

  Elements multiply(const Elements& bases, std::span<const Scalar> scalars) const override {
    CPABE_EXPECT(bases.size() == scalars.size());
    return tabulated(scalars.size(), 0, [&](std::size_t i) {
      const Fr exponent = Base::unwrap(scalars[i]);
      if constexpr (can_spread<Curve>) {
        if (spreading_pays<Curve>()) return SpreadPairing<Curve>::power(view(bases)[i], exponent);
      }
      return multiply_by_windows<Gt>(view(bases)[i], exponent);
    });
  }

  Elements multiply(const Table& base, std::span<const Scalar> scalars) const override {
    CPABE_EXPECT(base.entries.size() != 0);
    const auto comb = [&]<class Chosen>(Chosen, auto powers, Choice&, auto ks) {
      Comb<typename Chosen::Curve::Gt>::multiply(base.entries.as<Target>().data(), base.layout, ks,
                                                 powers);
    };
    const auto slice = [&](std::size_t first, std::span<Target> powers, Choice& ok) {
      SecretVector<Fr> ks(powers.size());
      for (std::size_t i = 0; i < ks.size(); ++i) ks[i] = Base::unwrap(scalars[first + i]);
      Batch::each(powers, ok, comb, std::span<const Fr>(ks));
    };
    Choice unused = Choice::yes();
    return Batch::template list<Target>(scalars.size(), Base::cost(4 * Fr::Modulus::bits), unused,
                                        slice);
  }

  Choice are_generators(const Elements& elements) const override {
    Choice all = Choice::yes();
    for (const auto& a : view(elements)) {
      all &= ~is_identity(a) & Curve::is_cyclotomic(a) & has_order_r(a);
    }
    return all;
  }

 private:
  static Choice has_order_r(const Target& a) {
    if constexpr (can_spread<Curve>) {
      if (spreading_pays<Curve>()) return SpreadPairing<Curve>::has_order_r(a);
    }
    return Curve::has_order_r(a);
  }
};

}  // namespace cpabe
