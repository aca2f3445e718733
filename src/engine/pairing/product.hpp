// The Miller value of many pairs, divided among threads, with one pair in each SIMD lane.
#pragma once

#include <optional>

#include "engine/pairing/batch.hpp"
#include "engine/pairing/spread_pairing.hpp"

namespace cpabe {

template <class Curve>
class MillerProduct {
  using Loop = Miller<Curve>;
  using Prime = typename Loop::Prime;
  using Fq = typename Loop::Fq;
  using Fk = typename Loop::Fk;
  using Lines = typename Loop::Lines;
  using Batch = BatchOf<Curve>;

 public:
  // A point of G2 that is paired many times.
  struct Prepared {
    Affine<Fq> q;
    Lines lines;
  };

  // Clears `valid` unless each q generates G2.
  static Fk of(const Pairs& pairs, Choice& valid) {
    const std::size_t variable = pairs.p.size(), all = variable + pairs.lines.size();
    const double cost = Batch::template microseconds<Fq>(20 * Loop::steps.size());
    SecretVector<std::optional<Fk>> values(passes_for(all));
    const auto slice = [&](std::size_t first, std::size_t size, Choice& ok) {
      SecretVector<typename Curve::Point1> ps;
      std::vector<const Prepared*> prepared;
      for (std::size_t i = first; i < first + size; ++i) {
        const bool fixed = i >= variable;
        ps.push_back((fixed ? pairs.fixed_p : pairs.p)
                         .template as<typename Curve::Point1>()[fixed ? i - variable : i]);
        if (fixed) prepared.push_back(pairs.lines[i - variable]->template as<Prepared>().data());
      }
      const auto qs = pairs.q.as<typename Curve::Point2>();
      values[first / lane_count] =
          of_slice(to_affine<Prime>(ps),
                   on_twist(qs.subspan(std::min(first, variable), size - prepared.size()), ok),
                   prepared, ok);
    };
    Batch::in_slices(all, all == 0 ? 0 : cost * Batch::effort(all) / static_cast<double>(all),
                     valid, slice);
    Fk f = all == 0 ? Fk::one() : *values[0];
    for (std::size_t i = 1; i < values.size(); ++i) {
      if (values[i]) f = f * *values[i];
    }
    return f;
  }

  static typename Curve::Target final_exponentiation(const Fk& f) {
    if constexpr (can_spread<Curve>) {
      if (spreading_pays<Curve>()) return SpreadPairing<Curve>::final_exponentiation(f);
    }
    return Loop::final_exponentiation(f);
  }

  // The Miller loop's subgroup check is valid only for points on the twist, so check that first.
  // The identity becomes (0, 0), which fails here, or in the loop if the curve has that point.
  static SecretVector<Affine<Fq>> on_twist(std::span<const typename Curve::Point2> points,
                                           Choice& valid) {
    auto affine = to_affine(points);
    for (const auto& [x, y] : affine) {
      valid &= equal(square(y), y_squared(x, Curve::Constants::G2::b));
    }
    return affine;
  }

 private:
  // The first of `ps` are paired with `qs`, and the rest with `prepared`.
  static Fk of_slice(SecretVector<Affine<Prime>> ps, SecretVector<Affine<Fq>> qs,
                     std::span<const Prepared* const> prepared, Choice& valid) {
    if constexpr (can_spread<Curve>) {
      // Longer products take less time with a Miller value in each lane. So do shorter ones with
      // two passes of precomputed lines, which a spread value has no use for.
      constexpr std::size_t most_spread_pairs = 8 * lane_count;
      if (ps.size() <= most_spread_pairs && prepared.size() < 2 * lane_count &&
          spreading_pays<Curve>()) {
        for (const Prepared* one : prepared) qs.push_back(one->q);
        return SpreadPairing<Curve>::product(ps, qs, valid);
      }
    }
    if constexpr (has_lanes<typename Prime::Modulus>) {
      if (Batch::in_lanes(ps.size()) != 0) {
        // Precomputed lines are used only in full groups of lane_count. The remaining points go
        // through the ordinary Miller loop.
        for (; prepared.size() % lane_count != 0; prepared = prepared.subspan(1)) {
          qs.push_back(prepared[0]->q);
        }
        const std::size_t alone = qs.size() - Batch::in_lanes(qs.size());
        const StackWiper wiper = Batch::wiper_for_lanes();
        const Fk f =
            in_lanes(std::span(ps).subspan(alone), std::span(qs).subspan(alone), prepared, valid);
        if (alone == 0) return f;
        return f *
               Loop::product(std::span(ps).first(alone), std::span(qs).first(alone), {}, {}, valid);
      }
    }
    // Two loops repeat the squarings, so a second thread is faster only from this many pairs on.
    constexpr std::size_t fewest_to_halve = 4;
    if (prepared.empty() && qs.size() >= fewest_to_halve && qs.size() <= slice_granule &&
        has_spare_thread()) {
      return in_halves(ps, qs, valid);
    }
    std::vector<const Lines*> lines;
    for (const Prepared* one : prepared) lines.push_back(&one->lines);
    return Loop::product(std::span(ps).first(qs.size()), qs, std::span(ps).subspan(qs.size()),
                         lines, valid);
  }

  static Fk in_halves(std::span<const Affine<Prime>> ps, std::span<const Affine<Fq>> qs,
                      Choice& valid) {
    const std::size_t half = qs.size() / 2;
    Fk first, second;
    Choice second_valid = Choice::yes();
    side_by_side(
        half,
        {[&] { first = Loop::product(ps.subspan(half), qs.subspan(half), {}, {}, valid); },
         [&] { second = Loop::product(ps.first(half), qs.first(half), {}, {}, second_valid); }});
    valid &= second_valid;
    return first * second;
  }

  // Each lane computes a separate Miller value. Unused lanes get the identity as their P.
  [[gnu::noinline]] static Fk in_lanes(std::span<const Affine<Prime>> ps,
                                       std::span<const Affine<Fq>> qs,
                                       std::span<const Prepared* const> prepared, Choice& valid) {
    SecretVector<Affine<Prime>> padded(ps.begin(),
                                       ps.begin() + static_cast<std::ptrdiff_t>(qs.size()));
    padded.resize(passes_for(qs.size()) * lane_count);
    SecretVector<Packed<Lines>> lines(prepared.size() / lane_count);
    std::vector<const Packed<Lines>*> pointers;
    for (std::size_t pass = 0; pass < lines.size(); ++pass) {
      for (std::size_t step = 0; step < Loop::steps.size(); ++step) {
        std::array<const UnitLine<Fq>*, lane_count> each;
        for (std::size_t i = 0; i < lane_count; ++i) {
          each[i] = &prepared[pass * lane_count + i]->lines[step];
        }
        lines[pass][step] = pack(each);
      }
      pointers.push_back(&lines[pass]);
    }
    Choice lanes_valid = Choice::yes();
    std::array<Fk, lane_count> values;
    unpack<Fk>(
        Miller<Packed<Curve>>::product(pack_all<Affine<Prime>>(padded), pack_all(qs),
                                       pack_all(ps.subspan(qs.size())), pointers, lanes_valid),
        values);
    valid &= lanes_valid.in_all_lanes();
    Fk f = values[0];
    for (std::size_t i = 1; i < std::min(ps.size(), lane_count); ++i) f = f * values[i];
    return f;
  }
};

}  // namespace cpabe
