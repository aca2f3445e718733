// Fields whose values are intervals. Fp over Bounded, Lanes<Bounded> or Digits<Bounded> has the
// usual layout, but a number in it stands for every number from zero up to it.
//
// Their kernels compute nothing. Each checks its operands against the kernel's statement, and gives
// the largest result that the statement allows. It is compiled with CURVE as the curve.
#pragma once

#include <cstdlib>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "built_curves.hpp"
#include "engine/field/backend_kernels.hpp"

namespace cpabe {

struct Bounded : CURVE::BaseModulus {};

namespace intervals {

inline std::string current_formula;

[[noreturn]] inline void violation(const std::string& what) {
  std::cout << "violation in " << current_formula << ": " << what << '\n' << std::flush;
  std::_Exit(0);
}

// Compares two numbers, whose digits lie `a_step` and `b_step` limbs apart.
inline bool exceeds(const Limb* a, std::size_t a_step, const Limb* b, std::size_t b_step,
                    std::size_t digits) {
  while (digits-- > 0) {
    if (a[digits * a_step] != b[digits * b_step]) return a[digits * a_step] > b[digits * b_step];
  }
  return false;
}

struct Operand {
  std::size_t lanes = 0, numbers = 0;
  std::vector<Limb> largest;  // the digits of one number

  std::size_t size() const { return lanes * numbers * largest.size(); }

  bool admits(const Limb* limbs) const {
    for (std::size_t at = 0; at < size(); at += lanes * largest.size()) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        if (exceeds(limbs + at + lane, lanes, largest.data(), 1, largest.size())) return false;
      }
    }
    return true;
  }

  void fill(Limb* limbs) const {
    for (std::size_t i = 0; i < size(); ++i) limbs[i] = largest[i / lanes % largest.size()];
  }
};

struct Statement {
  std::set<unsigned> aliasings;  // each has a bit for every operand at the result's address
  Operand result;
  std::vector<Operand> operands;
  std::size_t calls = 0;
};

inline std::map<std::string, Statement> statements;

inline void apply(const std::string& kernel, Limb* out, const std::vector<const Limb*>& operands) {
  if (!statements.contains(kernel)) violation(kernel + " has no statement");
  Statement& statement = statements[kernel];
  unsigned aliasing = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Operand& stated = statement.operands.at(i);
    if (!stated.admits(operands[i])) violation("an operand of " + kernel + " may be too large");
    if (operands[i] == out) {
      aliasing |= 1U << i;
    } else if (std::less()(operands[i], out + statement.result.size()) &&
               std::less()(out, operands[i] + stated.size())) {
      violation("an operand of " + kernel + " overlaps its result");
    }
  }
  if (!statement.aliasings.contains(aliasing))
    violation(kernel + " is not proved to work in place");
  statement.result.fill(out);
  ++statement.calls;
}

template <class M>
std::string named(const std::string& kernel) {
  return (InLanes<M> ? "lanes." : InDigits<M> ? "digits." : "words.") + kernel;
}

#define CPABE_Unary(name) [](Limb* out, const Limb* a) { apply(named<M>(#name), out, {a}); }
#define CPABE_Binary(name) \
  [](Limb* out, const Limb* a, const Limb* b) { apply(named<M>(#name), out, {a, b}); }
#define CPABE_TwoWay(name)                                                    \
  [](Limb* out, const Limb* a, const Limb* b, const Limb* c, const Limb* d) { \
    apply(named<M>(#name), out, {a, b, c, d});                                \
  }
#define CPABE_Repeated(name)                                   \
  [](Limb* out, const Limb* a, std::size_t times) {            \
    if (times == 0) violation(#name " is given a count of 0"); \
    apply(named<M>(#name), out, {a});                          \
  }
#define CPABE_CHECKING(with, shape, name) CPABE_##shape(name),

template <class M>
Kernels checking_kernels(bool two_way) {
  Kernels table = {CPABE_FOR_EACH_KERNEL(CPABE_CHECKING, )};
  if (two_way) {
    table.mul_two = CPABE_TwoWay(mul_two);
    table.mul_two_wide = CPABE_TwoWay(mul_two_wide);
  }
  return table;
}

// A selection may give either side, so it gives the larger of each pair of numbers.
inline void join(Limb* out, const Limb* a, const Limb* b, std::size_t size, std::size_t lanes,
                 std::size_t digits) {
  for (std::size_t at = 0; at < size; at += lanes * digits) {
    for (std::size_t first = at; first < at + lanes; ++first) {
      const Limb* const larger = exceeds(a + first, lanes, b + first, lanes, digits) ? a : b;
      for (std::size_t i = 0; i < digits; ++i) out[first + i * lanes] = larger[first + i * lanes];
    }
  }
}

inline std::size_t source_of(LaneBytes from, std::size_t lane) {
  const std::size_t source = from >> 8 * lane & 0xff;
  if (source >= 2 * lane_count) violation("a lane is taken from beyond its pool");
  return source;
}

inline void checking_dot(Limb* out, LanePool a, const Limb* b, const DotTerm* terms,
                         std::size_t count) {
  for (std::size_t i = 0; i < count * lane_count; ++i) {
    source_of(terms[i / lane_count].a | terms[i / lane_count].b, i % lane_count);
  }
  // Each factor is some lane of one of these, and all factors have the same bound.
  const std::string kernel = "lanes.fp2_dot/" + std::to_string(count);
  apply(kernel, out, {a.low, b});
  apply(kernel, out, {a.high, b});
}

inline LaneKernels checking_lanes(bool two_way) {
  using M = Lanes<Bounded>;
  LaneKernels table{checking_kernels<M>(two_way), CPABE_Unary(from_words),  CPABE_Unary(to_words),
                    CPABE_Unary(square_loosely),  CPABE_Unary(reduce_once), checking_dot};
  table.moves.select = [](Limb* out, const Limb* a, const Limb* b, std::size_t vectors, unsigned) {
    join(out, a, b, vectors * lane_count, lane_count, M::vectors);
  };
  // The answer only ever goes to a selection, which ignores it.
  table.moves.zero_lanes = [](const Limb*, std::size_t) { return 0U; };
  table.moves.gather = [](Limb* out, LanePool pool, std::size_t vectors, LaneBytes from) {
    for (std::size_t i = 0; i < vectors * lane_count; ++i) {
      const std::size_t lane = i % lane_count, source = source_of(from, lane);
      out[i] = (source < lane_count ? pool.low : pool.high)[i - lane + source % lane_count];
    }
  };
  return table;
}

template <class T>
inline constexpr bool is_over_bounded = std::is_same_v<T, Bounded>;
template <template <class> class Outer, class Inner>
inline constexpr bool is_over_bounded<Outer<Inner>> = is_over_bounded<Inner>;

}  // namespace intervals

template <MadeOfLimbs T>
requires intervals::is_over_bounded<T> T select(Choice /*choice*/, const T& a, const T& b) {
  T joined;
  using Prime = Fp<std::conditional_t<is_over_digits<T>, Digits<Bounded>, Bounded>>;
  intervals::join(limbs_of(joined), limbs_of(a), limbs_of(b), limbs_in<T>, 1, Prime::limb_count);
  return joined;
}

// The divsteps are not proved. They are trusted to take an element, and to give a wide value.
inline Fp<Bounded> inverse(const Fp<Bounded>& a) {
  Fp<Bounded>::Wide quotient;
  intervals::apply("words.divsteps", limbs_of(quotient), {limbs_of(a)});
  const Fp<Bounded> magnitude = reduce(quotient);
  return select(Choice::yes(), -magnitude, magnitude);
}

}  // namespace cpabe
