// Implements SourceGroup for one curve. The costly operations are written once, as templates that
// work both on single items and on SIMD lanes.
#pragma once

#include "engine/curve/maps.hpp"
#include "engine/pairing/group_of.hpp"

namespace cpabe {

// G1 if `number` is 1, and otherwise G2.
template <class Curve, int number>
using SourceIn = std::conditional_t<number == 1, typename Curve::G1, typename Curve::G2>;

template <class Curve, int number>
class SourceGroupOf final : public GroupOf<Curve, SourceIn<Curve, number>, SourceGroup> {
  using G = SourceIn<Curve, number>;
  using Base = GroupOf<Curve, G, SourceGroup>;
  using Base::cost, Base::view;
  using F = typename G::Field;
  using Point = typename G::Element;
  using Points = std::span<Point>;
  using Fr = typename Curve::Fr;
  using Flags = typename Curve::Flags;
  using Batch = BatchOf<Curve>;
  static constexpr std::size_t size = encoded_point_size<Flags, F>, bits = F::Prime::Modulus::bits;

  // This group, in the Form that BatchOf has chosen.
  template <class Chosen>
  using In = SourceIn<typename Chosen::Curve, number>;

  struct Roots {
    template <class Chosen>
    void operator()(Chosen /*form*/, auto ys, Choice& ok, auto xs) const {
      for (std::size_t i = 0; i < xs.size(); ++i) {
        ys[i] = either_y(xs[i], In<Chosen>::Constants::b, ok);
      }
    }
  };

  struct Check {
    template <class Chosen>
    void operator()(Chosen /*form*/, auto /*nothing*/, Choice& ok, auto points) const {
      for (const auto& point : points) {
        ok &= ~is_identity(point) & is_on_curve(point, In<Chosen>::Constants::b) &
              Chosen::Curve::has_order_r(point);
      }
    }
  };

 public:
  std::size_t encoded_size() const override { return size; }
  double effort(std::size_t count) const override { return Batch::effort(count); }

  SecretBytes encode(const Elements& elements) const override {
    SecretBytes bytes(elements.size() * size);
    for_each_slice(elements.size(), cost(15), [&](std::size_t first, std::size_t count) {
      const auto points = to_affine(view(elements).subspan(first, count));
      for (std::size_t i = 0; i < count; ++i) {
        encode_point<Flags>(points[i], MutableBytes(bytes).subspan((first + i) * size, size));
      }
    });
    return bytes;
  }

  Elements decode_uncompressed(ByteView bytes, Choice& valid) const override {
    constexpr std::size_t each = encoded_size_of<F>;
    if (bytes.size() % (2 * each) != 0) valid = Choice::no();
    return tabulated(bytes.size() / (2 * each), 0, [&](std::size_t i) {
      const F x = decode_element<F>(bytes.subspan(2 * i * each, each), valid);
      const F y = decode_element<F>(bytes.subspan((2 * i + 1) * each, each), valid);
      valid &= equal(square(y), y_squared(x, G::Constants::b));
      return G::lift({x, y});
    });
  }

  Choice are_generators(const Elements& elements) const override {
    const auto slice = [&](std::size_t first, std::span<typename F::Prime> nothing, Choice& ok) {
      Batch::each(nothing, ok, Check(), view(elements).subspan(first, nothing.size()));
    };
    Choice all = Choice::yes();
    Batch::template list<typename F::Prime>(elements.size(), cost(8 * G::Lattice::bits), all,
                                            slice);
    return all;
  }

  Elements decode_each(ByteView bytes, std::span<Choice> valid) const override {
    CPABE_EXPECT(bytes.size() == valid.size() * size);
    const auto slice = [&](std::size_t first, Points points, Choice& /*all*/) {
      const auto encoded = [&](std::size_t i) { return bytes.subspan((first + i) * size, size); };
      const std::span<Choice> ok = valid.subspan(first, points.size());
      SecretVector<F> xs(points.size()), ys(points.size());
      for (std::size_t i = 0; i < xs.size(); ++i) xs[i] = decode_x<Flags, F>(encoded(i), ok[i]);
      Batch::each_apart(std::span(ys), ok, Roots(), std::span<const F>(xs));
      for (std::size_t i = 0; i < xs.size(); ++i) {
        points[i] = G::lift({xs[i], with_encoded_sign<Flags>(encoded(i), ys[i])});
      }
    };
    Choice unused = Choice::yes();
    return Batch::template list<Point>(valid.size(), cost(bits), unused, slice);
  }

  void check_each(const Elements& elements, std::span<Choice> valid) const override {
    CPABE_EXPECT(elements.size() == valid.size());
    const auto slice = [&](std::size_t first, std::span<typename F::Prime> nothing, Choice&) {
      Batch::each_apart(nothing, valid.subspan(first, nothing.size()), Check(),
                        view(elements).subspan(first, nothing.size()));
    };
    Choice unused = Choice::yes();
    Batch::template list<typename F::Prime>(valid.size(), cost(8 * G::Lattice::bits), unused,
                                            slice);
  }

  Elements multiply(const Elements& bases, std::span<const Scalar> scalars) const override {
    CPABE_EXPECT(bases.size() == scalars.size());
    const auto windows = []<class Chosen>(Chosen, auto products, Choice&, auto points, auto ks) {
      for (std::size_t i = 0; i < ks.size(); ++i) {
        products[i] = multiply_by_windows<In<Chosen>>(points[i], ks[i]);
      }
    };
    return with_scalars(
        scalars, 6 * Fr::Modulus::bits,
        [&](std::size_t first, Points products, Choice& ok, std::span<const Fr> ks) {
          Batch::each(products, ok, windows, view(bases).subspan(first, ks.size()), ks);
        });
  }

  Elements multiply(const Table& base, std::span<const Scalar> scalars) const override {
    CPABE_EXPECT(base.entries.size() != 0);
    return multiply_by_comb(base.entries.as<Affine<F>>().data(), base.layout, scalars);
  }

  Elements generator() const override { return Elements(std::vector{G::generator()}); }

  Elements multiply_generator(std::span<const Scalar> scalars) const override {
    using Constants = typename G::Constants;
    constexpr const Limb* table =
        is_over_digits<F> ? Constants::generator_digits : Constants::generator_table;
    return multiply_by_comb(reinterpret_cast<const Affine<F>*>(table), Constants::generator_comb,
                            scalars);
  }

  Elements hash(std::span<const std::string> messages, std::string_view domain) const override {
    const auto map = []<class Chosen>(Chosen, auto points, Choice&, auto inputs) {
      using Map = typename Curve::template Map<typename In<Chosen>::Constants>;
      map_to_curve<Map>(inputs, points);
      for (auto& point : points) point = Chosen::Curve::clear_cofactor(In<Chosen>(), point);
    };
    const auto slice = [&](std::size_t first, Points points, Choice& ok) {
      std::vector<std::array<F, 2>> inputs;
      for (const std::string& message : messages.subspan(first, points.size())) {
        inputs.push_back(hash_to_field<F, Curve::Constants::hash_security>(message, domain));
      }
      Batch::each(points, ok, map, std::span<const std::array<F, 2>>(inputs));
    };
    Choice unused = Choice::yes();
    return Batch::template list<Point>(messages.size(), cost(4 * bits), unused, slice);
  }

 private:
  template <class Work>
  static Elements with_scalars(std::span<const Scalar> scalars, std::size_t products, Work work) {
    const auto slice = [&](std::size_t first, Points points, Choice& ok) {
      SecretVector<Fr> ks(points.size());
      for (std::size_t i = 0; i < ks.size(); ++i) ks[i] = Base::unwrap(scalars[first + i]);
      work(first, points, ok, ks);
    };
    Choice unused = Choice::yes();
    return Batch::template list<Point>(scalars.size(), cost(products), unused, slice);
  }

  static Elements multiply_by_comb(const Affine<F>* table, const CombLayout& layout,
                                   std::span<const Scalar> scalars) {
    const auto comb = [&]<class Chosen>(Chosen, auto products, Choice&, auto ks) {
      Comb<In<Chosen>>::multiply(table, layout, ks, products);
    };
    return with_scalars(scalars, 2 * Fr::Modulus::bits,
                        [&](std::size_t /*first*/, Points products, Choice& ok,
                            std::span<const Fr> ks) { Batch::each(products, ok, comb, ks); });
  }
};

}  // namespace cpabe
