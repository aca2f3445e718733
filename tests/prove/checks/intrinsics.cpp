// Applies each vector operation that the templates use, in one of two builds.
//
// With SYMBOLIC, it prints the program that the stand-ins record for each. Without, it uses the
// real instructions: it reads a line of lanes for all the operands, and prints each operation's
// result.
#include <cstdint>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#ifdef NEON
#include <arm_neon.h>
#else
#include "asm/x86_64/vector_unit.hpp"
#endif

namespace {

constexpr std::size_t most_lanes = 8;
std::vector<std::uint64_t> given;  // lane i of operand j is at most_lanes j + i

template <class Vector>
using LaneOf = std::remove_cvref_t<decltype(std::declval<Vector&>()[0])>;

template <class Vector>
constexpr std::size_t width = sizeof(Vector) / sizeof(LaneOf<Vector>);

template <class Vector>
Vector operand(std::size_t position) {
  using Lane = LaneOf<Vector>;
  Vector vector{};
  for (std::size_t i = 0; i < width<Vector>; ++i) {
#ifdef SYMBOLIC
    const auto input = symbolic::record({"input", {}, {}, most_lanes * position + i});
    vector[i] = symbolic::to_cell<Lane>(symbolic::wrapped<Lane>(input));
#else
    vector[i] = static_cast<Lane>(given.at(most_lanes * position + i));
#endif
  }
  return vector;
}

template <class Vector>
void show([[maybe_unused]] const char* name, Vector result) {
#ifdef SYMBOLIC
  std::vector<symbolic::Value> lanes;
  for (std::size_t i = 0; i < width<Vector>; ++i) lanes.push_back(result.lane(i));
  symbolic::print(std::cout, lanes);
#else
  std::cout << name << ':';
  for (std::size_t i = 0; i < width<Vector>; ++i) std::cout << ' ' << result[i];
  std::cout << '\n';
#endif
}

#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)

template <class Vector>
void show_operators() {
  const auto a = operand<Vector>(0), b = operand<Vector>(1);
  SHOW(a + b);
  SHOW(a - b);
  SHOW(-a);
  SHOW(a & b);
  SHOW(a | b);
  SHOW(a ^ b);
  SHOW(~a);
  SHOW(a << 5);
  SHOW(a >> 5);
  SHOW(a & 0x1fffffff);
}

#ifdef NEON
void show_all() {
  show_operators<int32x2_t>();
  show_operators<uint32x2_t>();
  show_operators<uint64x2_t>();
  const auto a = operand<int32x2_t>(0), b = operand<int32x2_t>(1);
  const auto x = operand<uint32x2_t>(0), y = operand<uint32x2_t>(1), z = operand<uint32x2_t>(2);
  const auto sum = operand<int64x2_t>(2), other = operand<int64x2_t>(0);
  const auto total = operand<uint64x2_t>(2), another = operand<uint64x2_t>(0);
  std::uint32_t halves[2];
  std::int64_t words[2];
  SHOW((vst1_u32(halves, x), vld1_u32(halves)));
  SHOW((vst1q_s64(words, sum), vld1q_s64(words)));
  for (const int i : {0, 1}) {
    SHOW(vtrn_s32(a, b).val[i]);
    SHOW(vtrn_u32(x, y).val[i]);
  }
  SHOW(vdup_lane_u32(x, 0));
  SHOW(vdup_lane_u32(x, 1));
  SHOW(uint32x2_t(a));
  SHOW(vmovn_s64(sum));
  SHOW(vmovn_u64(total));
  SHOW(vmovl_u32(x));
  SHOW(vbsl_s32(z, a, b));
  SHOW(vshr_n_s32(a, 31));
  SHOW(vshrn_n_s64(sum, 28));
  SHOW(vsra_n_s32(a, b, 28));
  SHOW(vsraq_n_s64(sum, other, 28));
  SHOW(vsraq_n_u64(total, another, 29));
  SHOW(vmul_u32(x, y));
  SHOW(vmul_n_s32(a, -0x30030));
  SHOW(vmlal_u32(total, x, y));
  SHOW(vmull_s32(a, b));
  SHOW(vmlal_s32(sum, a, b));
  SHOW(vmull_lane_s32(a, b, 0));
  SHOW(vmull_lane_s32(a, b, 1));
  SHOW(vmlal_lane_s32(sum, a, b, 0));
  SHOW(vmlal_lane_s32(sum, a, b, 1));
}
#else
void show_all() {
  using Unit = cpabe::VectorUnit;
  using Vector = Unit::Vector;
  show_operators<Vector>();
  const auto a = operand<Vector>(0), b = operand<Vector>(1), sum = operand<Vector>(2);
  Vector from{};
  for (std::size_t i = 0; i < width<Vector>; ++i) from[i] = (5 * i + 3) % 16;
  SHOW(a >> from);
  SHOW(Unit::multiply_add(sum, a, b));
#ifdef __AVX512F__
  SHOW(Unit::permute(a, b, from));
#endif
#ifdef __AVX512IFMA__
  SHOW(Vector(_mm512_madd52lo_epu64(__m512i(sum), __m512i(a), __m512i(b))));
  SHOW(Vector(_mm512_madd52hi_epu64(__m512i(sum), __m512i(a), __m512i(b))));
#endif
}
#endif

}  // namespace

int main() {
#ifdef SYMBOLIC
  show_all();
#else
  for (std::string line; std::getline(std::cin, line); given.clear()) {
    std::istringstream words(line);
    for (std::uint64_t word = 0; words >> word;) given.push_back(word);
    show_all();
  }
#endif
}
