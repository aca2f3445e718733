// Implements Group for one curve: each method applies an algorithm of curve/ to a batch.
#pragma once

#include "engine/curve/comb.hpp"
#include "engine/curve/encoding.hpp"
#include "engine/curve/window.hpp"
#include "engine/curve/wnaf.hpp"
#include "engine/pairing/batch.hpp"
#include "engine/pairing/scalar_field_of.hpp"

namespace cpabe {

// The list of make(0), ..., make(count - 1).
template <class Make>
Elements tabulated(std::size_t count, double microseconds, Make make) {
  using Value = decltype(make(count));
  Elements values = Elements::blank<Value>(count);
  for_each_slice(count, microseconds, [&](std::size_t first, std::size_t size) {
    for (std::size_t i = first; i < first + size; ++i) values.as<Value>()[i] = make(i);
  });
  return values;
}

// What the three groups share.
template <class Curve, class G, class Interface>
class GroupOf : public Interface {
 public:
  using Element = typename G::Element;
  using Entry = typename G::Entry;

  Elements add(const Elements& a, const Elements& b) const override {
    CPABE_EXPECT(a.size() == b.size());
    return tabulated(a.size(), cost(20), [&](std::size_t i) { return view(a)[i] + view(b)[i]; });
  }

  Elements negate(const Elements& elements) const override {
    return tabulated(elements.size(), 0, [&](std::size_t i) { return -view(elements)[i]; });
  }

  Elements sum(const Elements& elements) const override {
    Element total = elements.size() == 0 ? Element::identity() : view(elements)[0];
    for (std::size_t i = 1; i < elements.size(); ++i) total = total + view(elements)[i];
    return Elements(SecretVector<Element>{total});
  }

  Elements multiply_short_vartime(const Elements& bases,
                                  std::span<const std::int64_t> factors) const override {
    CPABE_EXPECT(bases.size() == factors.size());
    std::uint64_t any = 0;
    for (const std::int64_t factor : factors) any |= factor < 0 ? ~factor : factor;
    return tabulated(factors.size(), cost(10 * std::bit_width(any / 2)), [&](std::size_t i) {
      return multiply_by_wnaf_vartime(view(bases)[i], factors[i]);
    });
  }

  Table tabulate(const Elements& base, double effort) const override {
    CPABE_EXPECT(base.size() == 1);
    const CombLayout layout = Comb<G>::layout_for(effort);
    if (layout.strands == 0) return {};
    return {layout, Elements(Comb<G>::build(view(base)[0], layout))};
  }

 protected:
  ~GroupOf() = default;

  static constexpr auto unwrap = ScalarFieldOf<typename Curve::Fr>::unwrap;
  static constexpr auto cost = BatchOf<Curve>::template microseconds<typename G::Field>;

  static std::span<const Element> view(const Elements& elements) { return elements.as<Element>(); }
};

}  // namespace cpabe
