// The intrinsics of NEON that neon/ uses, on symbolic vectors.
#pragma once

#include <cstring>

#include "vector.hpp"

using int32x2_t = symbolic::Vector<std::int32_t, 2>;
using int64x2_t = symbolic::Vector<std::int64_t, 2>;
using uint32x2_t = symbolic::Vector<std::uint32_t, 2>;
using uint32x4_t = symbolic::Vector<std::uint32_t, 4>;
using uint64x2_t = symbolic::Vector<std::uint64_t, 2>;

template <class Two>
struct Transposed {
  Transposed(Two a, Two b) : val{a, b} {
    val[0][1] = b[0];
    val[1][0] = a[1];
  }
  Two val[2];
};
using int32x2x2_t = Transposed<int32x2_t>;
using uint32x2x2_t = Transposed<uint32x2_t>;

template <class Vector>
Vector loaded(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Two>
Two duplicated(Two a, int lane) {
  a[1 - lane] = a[lane];
  return a;
}

// Moves

inline uint32x2_t vld1_u32(const std::uint32_t* from) { return loaded<uint32x2_t>(from); }
inline int64x2_t vld1q_s64(const std::int64_t* from) { return loaded<int64x2_t>(from); }
inline void vst1_u32(std::uint32_t* to, uint32x2_t a) { std::memcpy(to, &a, sizeof a); }
inline void vst1q_s64(std::int64_t* to, int64x2_t a) { std::memcpy(to, &a, sizeof a); }
inline int32x2x2_t vtrn_s32(int32x2_t a, int32x2_t b) { return {a, b}; }
inline uint32x2x2_t vtrn_u32(uint32x2_t a, uint32x2_t b) { return {a, b}; }
inline uint32x2_t vdup_lane_u32(uint32x2_t a, int lane) { return duplicated(a, lane); }
inline int32x2_t vmovn_s64(int64x2_t a) { return int32x2_t(a); }
inline uint32x2_t vmovn_u64(uint64x2_t a) { return uint32x2_t(a); }
inline uint64x2_t vmovl_u32(uint32x2_t a) { return uint64x2_t(a); }

inline int32x2_t vbsl_s32(uint32x2_t mask, int32x2_t if_set, int32x2_t if_clear) {
  return (if_set & int32x2_t(mask)) | (if_clear & ~int32x2_t(mask));
}

// Shifts

inline int32x2_t vshr_n_s32(int32x2_t a, int bits) { return a >> bits; }
inline int32x2_t vshrn_n_s64(int64x2_t a, int bits) { return int32x2_t(a >> bits); }
inline int32x2_t vsra_n_s32(int32x2_t sum, int32x2_t a, int bits) { return sum + (a >> bits); }
inline int64x2_t vsraq_n_s64(int64x2_t sum, int64x2_t a, int bits) { return sum + (a >> bits); }
inline uint64x2_t vsraq_n_u64(uint64x2_t sum, uint64x2_t a, int bits) { return sum + (a >> bits); }

// Products

inline uint32x2_t vmul_u32(uint32x2_t a, uint32x2_t b) {
  return symbolic::products<std::uint32_t>(a, b);
}

inline int32x2_t vmul_n_s32(int32x2_t a, std::int32_t factor) {
  const int32x2_t in_each_lane(uint32x2_t{} + static_cast<std::uint32_t>(factor));
  return symbolic::products<std::int32_t>(a, in_each_lane);
}

inline uint64x2_t vmlal_u32(uint64x2_t sum, uint32x2_t a, uint32x2_t b) {
  return sum + symbolic::products<std::uint64_t>(a, b);
}

inline int64x2_t vmull_s32(int32x2_t a, int32x2_t b) {
  return symbolic::products<std::int64_t>(a, b);
}

inline int64x2_t vmlal_s32(int64x2_t sum, int32x2_t a, int32x2_t b) {
  return sum + vmull_s32(a, b);
}

inline int64x2_t vmull_lane_s32(int32x2_t a, int32x2_t b, int lane) {
  return vmull_s32(a, duplicated(b, lane));
}

inline int64x2_t vmlal_lane_s32(int64x2_t sum, int32x2_t a, int32x2_t b, int lane) {
  return sum + vmull_lane_s32(a, b, lane);
}

// Only the table look-up uses these. It is not traced, and the linker drops it.

uint32x4_t vld1q_u32(const std::uint32_t* from);
void vst1q_u32(std::uint32_t* to, uint32x4_t a);
uint32x4_t vdupq_n_u32(std::uint32_t a);
uint32x4_t vceqq_u32(uint32x4_t a, uint32x4_t b);
uint32x4_t vbslq_u32(uint32x4_t mask, uint32x4_t if_set, uint32x4_t if_clear);
