// Runs an operation on a batch of items. The batch is divided into slices for threads, and within a
// slice SIMD handles eight items in each pass, one in each lane.
#pragma once

#include <cmath>

#include "base/threads.hpp"
#include "engine/field/packing.hpp"
#include "engine/pairing/engine.hpp"

namespace cpabe {

// Slices start at multiples of lane_count, so first / lane_count is a unique index for each.
static_assert(slice_granule % lane_count == 0);

// A tag that tells an operation whether it gets single items (Curve<M>) or SIMD ones
// (Curve<Lanes<M>>).
template <class CurveType>
struct Form {
  using Curve = CurveType;
};

template <class Curve>
class BatchOf {
  using Modulus = typename Curve::G1::Field::Modulus;
  using Fr = typename Curve::Fr;

 public:
  // How many of these items to process with SIMD. A remainder is left out if it is faster to
  // process those items one by one.
  static std::size_t in_lanes(std::size_t items) {
    if (lane_kernels<Modulus> == nullptr) return 0;
    const std::size_t rest = items % lane_count;
    return static_cast<double>(rest) > lane_kernels<Modulus>->cost ? items : items - rest;
  }

  // The cost of this many items, in units of one item processed alone.
  static double effort(std::size_t items) {
    const std::size_t laned = in_lanes(items), passes = passes_for(laned);
    return static_cast<double>(items - laned) +
           (passes == 0 ? 0 : static_cast<double>(passes) * lane_kernels<Modulus>->cost);
  }

  // A rough time for an item that takes this many products in F. It is used only to decide whether
  // to start threads.
  template <class F>
  static constexpr double microseconds(std::size_t products) {
    constexpr std::size_t words = sizeof(typename F::Prime) / 8;
    constexpr std::size_t in_fp = F::degree * (F::degree + 1) / 2;
    return static_cast<double>(products * in_fp * words * words) / 1000;
  }

  // Calls work(first, size, valid) for slices of the items, on threads. Clears `valid` if any does.
  template <class Work>
  static void in_slices(std::size_t items, double microseconds, Choice& valid, Work work) {
    SecretVector<Choice> verdicts(passes_for(items), Choice::yes());
    for_each_slice(items, microseconds, [&](std::size_t first, std::size_t size) {
      work(first, size, verdicts[first / lane_count]);
    });
    for (const Choice verdict : verdicts) valid &= verdict;
  }

  // The same for work that calls `each` to fill its slice of the resulting list.
  template <class Result, class Work>
  static Elements list(std::size_t items, double microseconds, Choice& valid, Work work) {
    Elements results = Elements::blank<Result>(items);
    const double share = items == 0 ? 1 : effort(items) / static_cast<double>(items);
    in_slices(items, microseconds * share, valid,
              [&](std::size_t first, std::size_t size, Choice& ok) {
                work(first, results.as<Result>().subspan(first, size), ok);
              });
    return results;
  }

  // Calls work(Form, results, valid, inputs...) on the items that use SIMD, and then on the rest.
  template <class Result, class Work, class... Input>
  static void each(std::span<Result> results, Choice& valid, Work work,
                   std::span<const Input>... inputs) {
    std::size_t laned = 0;
    if constexpr (has_lanes<Modulus>) {
      laned = in_lanes(results.size());
      if (laned != 0) {
        const StackWiper wiper = wiper_for_work_on<Result, Input...>();
        valid &= each_in_lanes(results.first(laned), work, packed(inputs.first(laned))...)
                     .in_all_lanes();
      }
    }
    if (laned == results.size()) return;
    work(Form<Curve>(), results.subspan(laned), valid, inputs.subspan(laned)...);
  }

  // The same with a verdict for each item.
  template <class Result, class Work, class... Input>
  static void each_apart(std::span<Result> results, std::span<Choice> valid, Work work,
                         std::span<const Input>... inputs) {
    std::size_t done = 0;
    if constexpr (has_lanes<Modulus>) {
      for (const std::size_t laned = in_lanes(results.size()); done < laned;) {
        const StackWiper wiper = wiper_for_work_on<Result, Input...>();
        const std::size_t size = std::min(lane_count, laned - done);
        const Choice lanes =
            each_in_lanes(results.subspan(done, size), work, packed(inputs.subspan(done, size))...);
        for (std::size_t lane = 0; lane < size; ++lane) valid[done++] &= in_lane(lanes, lane);
      }
    }
    for (; done < results.size(); ++done) {
      work(Form<Curve>(), results.subspan(done, 1), valid[done], inputs.subspan(done, 1)...);
    }
  }

  static Choice in_lane(Choice lanes, std::size_t lane) {
    return Choice::from_bit(lanes.lanes() >> lane & 1);
  }

  // SIMD code uses ten times as much stack as the ordinary entry points wipe. This depth was
  // measured, and tests/unit/stack_test.cpp checks that it is enough.
  static StackWiper wiper_for_lanes([[maybe_unused]] std::size_t target_elements = 24) {
    if constexpr (has_lanes<Modulus>) return {target_elements * sizeof(Packed<typename Curve::Fk>)};
    return {};
  }

 private:
  // The first touch of a page of the stack is slow, so work on small values wipes less of it. Up to
  // Fp12, none was measured to need over 30 times its largest operand. Larger towers go deeper.
  template <class... Value>
  static StackWiper wiper_for_work_on() {
    if constexpr (Curve::Fk::degree > 12) return wiper_for_lanes();
    constexpr std::size_t elements = std::max({sizeof(Value)...}) / sizeof(Fp<Modulus>);
    return {(32 * elements + 32) * sizeof(Fp<Lanes<Modulus>>)};
  }

  // Returns the verdict of each lane, over all passes.
  template <class Result, class Work, class... List>
  [[gnu::noinline]] static Choice each_in_lanes(std::span<Result> results, Work work,
                                                const List&... inputs) {
    SecretVector<Packed<Result>> made(passes_for(results.size()));
    Choice lanes_valid = Choice::yes();
    work(Form<Packed<Curve>>(), std::span(made), lanes_valid, std::span(inputs)...);
    for (std::size_t i = 0; i < made.size(); ++i) unpack(made[i], results.subspan(i * lane_count));
    return lanes_valid;
  }

  template <class Input>
  static auto packed(std::span<const Input> values) {
    if constexpr (std::is_same_v<Input, Fr>) {  // scalars are recoded one by one
      SecretVector<std::array<Fr, lane_count>> groups(passes_for(values.size()));
      for (std::size_t i = 0; i < groups.size() * lane_count; ++i) {
        groups[i / lane_count][i % lane_count] = values[std::min(i, values.size() - 1)];
      }
      return groups;
    } else {
      return pack_all(values);
    }
  }
};

}  // namespace cpabe
