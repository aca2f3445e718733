// A stand-in for the compilers' vector types, which records each operation instead of doing it.
//
// Every addition carries the duty to prove that it does not overflow, and so does every signed
// operation. Unsigned subtractions and left shifts wrap round, which is how masks are made.
#pragma once

#include <concepts>
#include <cstddef>

#include "graph.hpp"

namespace symbolic {

inline Value constant(std::uint64_t number) { return record({"constant", {}, {}, number}); }

template <class Lane>
Value wrapped(Value x) {
  return record({std::is_signed_v<Lane> ? "signed_low" : "low", x, {}, 8 * sizeof(Lane)});
}

template <class Lane>
Value without_overflow(Value x) {
  return record({std::is_signed_v<Lane> ? "signed_fits" : "fits", x, {}, 8 * sizeof(Lane)});
}

template <class Lane>
Value wrapped_if_unsigned(Value x) {
  return std::is_signed_v<Lane> ? without_overflow<Lane>(x) : wrapped<Lane>(x);
}

template <class Lane, std::size_t width>
struct Vector {
  Lane cells[width];

  Vector() = default;

  // Changes the width or the sign of each lane, and keeps the low bits.
  template <class Other>
  explicit Vector(const Vector<Other, width>& other)
      : Vector(of([&](std::size_t i) { return wrapped<Lane>(other.lane(i)); })) {}

  template <class Make>
  static Vector of(Make make) {
    Vector made;
    for (std::size_t i = 0; i < width; ++i) made.cells[i] = to_cell<Lane>(make(i));
    return made;
  }

  Lane& operator[](std::size_t i) { return cells[i]; }
  Value lane(std::size_t i) const { return from_cell(cells[i]); }

  // For the numbers of lanes, which must be public.
  Lane known(std::size_t i) const {
    if (!is_constant(cells[i])) fail("a lane's number or a shift depends on data");
    return cells[i];
  }

  // A vector, or a scalar constant that stands for itself in every lane.
  struct Operand;

  friend Vector operator+(Vector a, Operand b) {
    if (a.is_zero()) return b;
    return of([&](std::size_t i) {
      return without_overflow<Lane>(record({"add", a.lane(i), b.lane(i)}));
    });
  }

  friend Vector operator-(Vector a, Operand b) {
    return of([&](std::size_t i) {
      return wrapped_if_unsigned<Lane>(record({"sub", a.lane(i), b.lane(i)}));
    });
  }

  friend Vector operator&(Vector a, Operand b) {
    for (std::size_t i = 0; i < width; ++i) {
      const bool known = is_constant(a[i]) && is_constant(b[i]);
      a[i] = known ? a[i] & b[i] : to_cell<Lane>(record({"bit_and", a.lane(i), b.lane(i)}));
    }
    return a;
  }

  friend Vector operator|(Vector a, Operand b) {
    return of([&](std::size_t i) { return record({"bit_or", a.lane(i), b.lane(i)}); });
  }

  friend Vector operator^(Vector a, Operand b) {
    return of([&](std::size_t i) { return record({"bit_xor", a.lane(i), b.lane(i)}); });
  }

  friend Vector operator<<(Vector a, Operand bits) {
    return of([&](std::size_t i) {
      return wrapped_if_unsigned<Lane>(record({"shl", a.lane(i), {}, bits.shift(i)}));
    });
  }

  friend Vector operator>>(Vector a, Operand bits) {
    for (std::size_t i = 0; i < width; ++i) {
      const std::uint64_t by = bits.shift(i);
      a[i] = is_constant(a[i]) ? a[i] >> by : to_cell<Lane>(record({"shr", a.lane(i), {}, by}));
    }
    return a;
  }

  friend Vector operator-(Vector a) { return Vector{} - a; }

  friend Vector operator~(Vector a) {
    return of([&](std::size_t i) {
      const Value minus_one = record({"sub", constant(0), constant(1)});
      return record({"sub", wrapped<Lane>(minus_one), a.lane(i)});
    });
  }

  Vector& operator+=(Operand b) { return *this = *this + b; }
  Vector& operator-=(Operand b) { return *this = *this - b; }
  Vector& operator&=(Operand b) { return *this = *this & b; }
  Vector& operator|=(Operand b) { return *this = *this | b; }

  bool is_zero() const {
    for (const Lane cell : cells) {
      if (cell != 0) return false;
    }
    return true;
  }

  std::uint64_t shift(std::size_t i) const {
    if (static_cast<std::size_t>(known(i)) >= 8 * sizeof(Lane)) fail("a shift is too long");
    return known(i);
  }
};

template <class Lane, std::size_t width>
struct Vector<Lane, width>::Operand : Vector {
  Operand(const Vector& vector) : Vector(vector) {}
  Operand(std::integral auto scalar) {
    const auto number = static_cast<Lane>(scalar);
    if (number < 0) fail("a constant is negative");
    for (Lane& cell : this->cells) {
      cell = is_constant(number) ? number : to_cell<Lane>(constant(number));
    }
  }
};

// The products of the lanes, cut to a Result.
template <class Result, class Lane, std::size_t width>
Vector<Result, width> products(Vector<Lane, width> a, Vector<Lane, width> b) {
  return Vector<Result, width>::of([&](std::size_t i) {
    return wrapped<Result>(record({"mul", a.lane(i), b.lane(i)}));
  });
}

}  // namespace symbolic
