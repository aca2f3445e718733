// Many unrelated products of pairings, with one whole product in each SIMD lane.
//
// MillerProduct spreads one product's pairs over the lanes, which leaves most of them idle for a
// short policy, and all but one during the final exponentiation. Here the lanes never mix, except
// to share an inversion, in which a zero does not affect the others.
#pragma once

#include <numeric>

#include "engine/pairing/product.hpp"

namespace cpabe {

template <class Curve>
class SeparateProducts {
  using Batch = BatchOf<Curve>;
  using Product = MillerProduct<Curve>;
  using Fk = typename Curve::Fk;
  using Target = typename Curve::Target;

 public:
  // Clears valid[i] unless each q of products[i] generates G2.
  static Elements of(std::span<const Pairs> products, std::span<Choice> valid) {
    const auto exponentiate = []<class Chosen>(Chosen, auto results, Choice&, auto values) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        results[i] = Miller<typename Chosen::Curve>::final_exponentiation(values[i]);
      }
    };
    const auto slice = [&](std::size_t first, std::span<Target> results, Choice& unused) {
      // The final exponentiation goes deeper than any other SIMD code. tests/unit/stack_test.cpp
      // checks that this is enough.
      const StackWiper wiper = Batch::wiper_for_lanes(96);
      const SecretVector<Fk> values = miller_values(products.subspan(first, results.size()),
                                                    valid.subspan(first, results.size()));
      Batch::each(results, unused, exponentiate, std::span<const Fk>(values));
    };
    Choice unused = Choice::yes();
    const double cost = Batch::template microseconds<typename Curve::G2::Field>(8000);
    return Batch::template list<Target>(products.size(), cost, unused, slice);
  }

 private:
  // Products with as many pairs of each kind take the same steps, and so can share a pass.
  static SecretVector<Fk> miller_values(std::span<const Pairs> products, std::span<Choice> valid) {
    const auto shape = [&](std::size_t i) {
      return std::pair(products[i].p.size(), products[i].lines.size());
    };
    std::vector<std::size_t> order(products.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return shape(a) < shape(b); });

    SecretVector<Fk> values(products.size());
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
      while (end < order.size() && shape(order[end]) == shape(order[first])) ++end;
      if constexpr (has_lanes<typename Fk::Prime::Modulus>) {
        const std::size_t laned = Batch::in_lanes(end - first);
        SideBySide(products).run(std::span(order).subspan(first, laned), values, valid);
        first += laned;
      }
      for (const std::size_t i : std::span(order).subspan(first, end - first)) {
        values[i] = Product::of(products[i], valid[i]);
      }
    }
    return values;
  }

  class SideBySide {
    using Loop = Miller<Packed<Curve>>;
    using Prepared = typename Product::Prepared;
    using Pass = std::array<const Pairs*, lane_count>;

   public:
    explicit SideBySide(std::span<const Pairs> products) : products_(products) {}

    // The chosen products have one shape. Unused lanes repeat the last of them.
    [[gnu::noinline]] void run(std::span<const std::size_t> chosen, std::span<Fk> values,
                               std::span<Choice> valid) {
      for (std::size_t first = 0; first < chosen.size(); first += lane_count) {
        const auto own = chosen.subspan(first, std::min(lane_count, chosen.size() - first));
        Pass pass;
        for (std::size_t lane = 0; lane < lane_count; ++lane) {
          pass[lane] = &products_[own[std::min(lane, own.size() - 1)]];
        }
        Choice lanes_valid = Choice::yes();
        const auto qs = MillerProduct<Packed<Curve>>::on_twist(
            points_of<typename Curve::Point2>(pass, &Pairs::q), lanes_valid);
        auto ps = points_of<typename Curve::Point1>(pass, &Pairs::p);
        const auto fixed = points_of<typename Curve::Point1>(pass, &Pairs::fixed_p);
        ps.insert(ps.end(), fixed.begin(), fixed.end());
        const auto affine = to_affine<typename Loop::Prime>(ps);

        std::array<Fk, lane_count> made;
        unpack<Fk>(Loop::product(std::span(affine).first(qs.size()), qs,
                                 std::span(affine).subspan(qs.size()), lines_of(pass), lanes_valid),
                   made);
        for (std::size_t lane = 0; lane < own.size(); ++lane) {
          values[own[lane]] = made[lane];
          valid[own[lane]] &= Batch::in_lane(lanes_valid, lane);
        }
      }
    }

   private:
    template <class Point>
    static SecretVector<Packed<Point>> points_of(const Pass& pass, Elements Pairs::*list) {
      SecretVector<Packed<Point>> packed((pass[0]->*list).size());
      for (std::size_t i = 0; i < packed.size(); ++i) {
        std::array<const Point*, lane_count> each;
        for (std::size_t lane = 0; lane < lane_count; ++lane) {
          each[lane] = &(pass[lane]->*list).template as<Point>()[i];
        }
        packed[i] = pack(each);
      }
      return packed;
    }

    // Products under one key have the same lines, which are then packed only once.
    std::vector<const typename Loop::Lines*> lines_of(const Pass& pass) {
      lines_.resize(pass[0]->lines.size());
      sources_.resize(lines_.size());
      std::vector<const typename Loop::Lines*> pointers;
      for (std::size_t i = 0; i < lines_.size(); ++i) {
        pointers.push_back(&lines_[i]);
        std::array<const Prepared*, lane_count> sources;
        for (std::size_t lane = 0; lane < lane_count; ++lane) {
          sources[lane] = pass[lane]->lines[i]->template as<Prepared>().data();
        }
        if (std::exchange(sources_[i], sources) == sources) continue;
        for (std::size_t step = 0; step < Loop::steps.size(); ++step) {
          std::array<const UnitLine<typename Curve::G2::Field>*, lane_count> each;
          for (std::size_t lane = 0; lane < lane_count; ++lane) {
            each[lane] = &sources[lane]->lines[step];
          }
          lines_[i][step] = pack(each);
        }
      }
      return pointers;
    }

    std::span<const Pairs> products_;
    SecretVector<typename Loop::Lines> lines_;
    std::vector<std::array<const Prepared*, lane_count>> sources_;
  };
};

}  // namespace cpabe
