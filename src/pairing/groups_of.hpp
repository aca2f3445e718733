// Group and SourceGroup for one curve: each method applies an algorithm of curve/ to a batch.
#pragma once

#include "curve/comb.hpp"
#include "curve/encoding.hpp"
#include "curve/maps.hpp"
#include "curve/window.hpp"
#include "curve/wnaf.hpp"
#include "pairing/scalar_field_of.hpp"

namespace cpabe {

// The list of make(0), ..., make(count - 1).
template <class Make>
Elements tabulated(std::size_t count, Make make) {
  SecretVector<decltype(make(count))> values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) values.push_back(make(i));
  return Elements(values);
}

// What the three groups share.
template <class Curve, class G, class Interface>
class GroupOf : public Interface {
 public:
  using Element = typename G::Element;
  using Entry = typename G::Entry;

  Elements add(const Elements& a, const Elements& b) const override {
    return tabulated(a.size(), [&](std::size_t i) { return view(a)[i] + view(b)[i]; });
  }

  Elements negate(const Elements& elements) const override {
    return tabulated(elements.size(), [&](std::size_t i) { return -view(elements)[i]; });
  }

  Elements sum(const Elements& elements) const override {
    Element total = elements.size() == 0 ? Element::identity() : view(elements)[0];
    for (std::size_t i = 1; i < elements.size(); ++i) total = total + view(elements)[i];
    return Elements(SecretVector<Element>{total});
  }

  Elements multiply(const Elements& bases, std::span<const Scalar> scalars) const override {
    return tabulated(scalars.size(), [&](std::size_t i) {
      return multiply_by_windows<G>(view(bases)[i], unwrap(scalars[i]));
    });
  }

  Elements multiply_short_vartime(const Elements& bases,
                                  std::span<const std::int64_t> factors) const override {
    return tabulated(factors.size(), [&](std::size_t i) {
      return multiply_by_wnaf_vartime(view(bases)[i], factors[i]);
    });
  }

  Table tabulate(const Elements& base, std::size_t uses) const override {
    const CombLayout layout = Comb<G>::layout_for(uses);
    if (layout.strands == 0) return {};
    return {layout, Elements(Comb<G>::build(view(base)[0], layout))};
  }

  Elements multiply(const Table& base, std::span<const Scalar> scalars) const override {
    return multiply_by_comb(base.entries.as<Entry>().data(), base.layout, scalars);
  }

 protected:
  ~GroupOf() = default;

  static constexpr auto unwrap = ScalarFieldOf<typename Curve::Fr>::unwrap;

  static std::span<const Element> view(const Elements& elements) { return elements.as<Element>(); }

  static Elements multiply_by_comb(const Entry* table, const CombLayout& layout,
                                   std::span<const Scalar> scalars) {
    return tabulated(scalars.size(), [&](std::size_t i) {
      return Comb<G>::multiply(table, layout, unwrap(scalars[i]));
    });
  }
};

template <class Curve, class G>
class SourceGroupOf final : public GroupOf<Curve, G, SourceGroup> {
  using Base = GroupOf<Curve, G, SourceGroup>;
  using Base::view;
  using Constants = typename G::Constants;
  using Flags = typename Curve::Flags;
  static constexpr std::size_t size = encoded_size_of<typename G::Field>;

 public:
  std::size_t encoded_size() const override { return size; }

  SecretBytes encode(const Elements& elements) const override {
    const auto points = to_affine(view(elements));
    SecretBytes bytes(points.size() * size);
    for (std::size_t i = 0; i < points.size(); ++i) {
      encode_point<Flags>(points[i], MutableBytes(bytes).subspan(i * size, size));
    }
    return bytes;
  }

  Elements decode(ByteView bytes, Choice& valid) const override {
    if (bytes.size() % size != 0) valid = Choice::no();
    return tabulated(bytes.size() / size, [&](std::size_t i) {
      return G::lift(decode_point<Flags>(bytes.subspan(i * size, size), Constants::b, valid));
    });
  }

  Choice are_generators(const Elements& elements) const override {
    Choice all = Choice::yes();
    for (const auto& point : view(elements)) {
      all &= ~is_identity(point) & is_on_curve(point, Constants::b) & Curve::has_order_r(point);
    }
    return all;
  }

  Elements generator() const override { return Elements(std::vector{G::generator()}); }

  Elements multiply_generator(std::span<const Scalar> scalars) const override {
    const auto* const table =
        reinterpret_cast<const typename G::Entry*>(Constants::generator_table);
    return Base::multiply_by_comb(table, {G::Lattice::bits, 1, Constants::generator_teeth},
                                  scalars);
  }

  Elements hash(std::span<const std::string> messages, std::string_view domain) const override {
    const auto points =
        hash_to_curve<typename Curve::template Map<Constants>, Curve::Constants::hash_security>(
            messages, domain);
    return tabulated(points.size(),
                     [&](std::size_t i) { return Curve::clear_cofactor(points[i]); });
  }
};

template <class Curve>
class TargetGroupOf final : public GroupOf<Curve, typename Curve::Gt, Group> {
  using Base = GroupOf<Curve, typename Curve::Gt, Group>;
  using Base::view;
  using Fk = typename Curve::Fk;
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

  Elements decode(ByteView bytes, Choice& valid) const override {
    if (bytes.size() % size != 0) valid = Choice::no();
    return tabulated(bytes.size() / size, [&](std::size_t i) {
      return typename Curve::Target{decode_element<Fk>(bytes.subspan(i * size, size), valid)};
    });
  }

  Choice are_generators(const Elements& elements) const override {
    Choice all = Choice::yes();
    for (const auto& a : view(elements)) {
      all &= ~is_identity(a) & Curve::is_cyclotomic(a) & Curve::has_order_r(a);
    }
    return all;
  }
};

}  // namespace cpabe
