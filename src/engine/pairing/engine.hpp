// A curve as the schemes see it: batches of opaque elements behind one plain interface.
//
// Everything runs in constant time, except where the name says vartime. Sizes are public.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/choice.hpp"
#include "engine/curve/comb_layout.hpp"
#include "engine/field/limbs.hpp"

namespace cpabe {

// An element of Fr, in the internal representation of the engine that made it.
struct Scalar {
  Words<8> limbs{};
};
using Scalars = SecretVector<Scalar>;

// A list of elements of one group, or of points of G2 with their precomputed lines.
class Elements {
 public:
  Elements() = default;

  template <MadeOfLimbs T, class Allocator>
  explicit Elements(const std::vector<T, Allocator>& values) : stride_(limbs_in<T>) {
    const auto* const first = reinterpret_cast<const Limb*>(values.data());
    limbs_.assign(first, first + values.size() * stride_);
  }

  std::size_t size() const { return limbs_.empty() ? 0 : limbs_.size() / stride_; }
  std::size_t size_in_bytes() const { return limbs_.size() * sizeof(Limb); }

  void push_back(const Elements& from, std::size_t index) {
    CPABE_EXPECT(index < from.size() && can_hold(from.stride_));
    stride_ = from.stride_;
    const Limb* const first = &from.limbs_[index * stride_];
    limbs_.insert(limbs_.end(), first, first + stride_);
  }

  void append(const Elements& more) {
    CPABE_EXPECT(more.size() == 0 || can_hold(more.stride_));
    if (more.size() != 0) stride_ = more.stride_;
    limbs_.insert(limbs_.end(), more.limbs_.begin(), more.limbs_.end());
  }

  Elements pick(std::span<const std::size_t> indices) const {
    Elements picked;
    picked.limbs_.reserve(indices.size() * stride_);
    for (const std::size_t index : indices) picked.push_back(*this, index);
    return picked;
  }

  // The list must have one element. Returns a list of that many copies of it.
  Elements repeated(std::size_t times) const {
    CPABE_EXPECT(size() == 1 || times == 0);
    return pick(std::vector<std::size_t>(times, 0));
  }

  Elements at(std::size_t index) const { return pick({&index, 1}); }

  // Removes the last `count` elements, and returns them.
  Elements split_off(std::size_t count) {
    Elements tail;
    for (std::size_t i = size() - count; i < size(); ++i) tail.push_back(*this, i);
    limbs_.resize(limbs_.size() - tail.limbs_.size());
    return tail;
  }

  // For the engine, which knows the type.
  template <MadeOfLimbs T>
  static Elements blank(std::size_t count) {
    Elements zeros;
    zeros.stride_ = limbs_in<T>;
    zeros.limbs_.resize(count * limbs_in<T>);
    return zeros;
  }
  template <MadeOfLimbs T>
  std::span<T> as() {
    CPABE_EXPECT(can_hold(limbs_in<T>));
    return {reinterpret_cast<T*>(limbs_.data()), size()};
  }
  template <MadeOfLimbs T>
  std::span<const T> as() const {
    CPABE_EXPECT(can_hold(limbs_in<T>));
    return {reinterpret_cast<const T*>(limbs_.data()), size()};
  }

 private:
  bool can_hold(std::size_t stride) const { return limbs_.empty() || stride == stride_; }

  std::size_t stride_ = 0;
  SecretVector<Limb> limbs_;
};

// A precomputed table for a base that will be multiplied many times.
struct Table {
  CombLayout layout;
  Elements entries;
};

class ScalarField {
 public:
  using Element = Scalar;
  using Vector = Scalars;

  virtual std::size_t bits() const = 0;
  virtual Scalar from_bytes(ByteView big_endian) const = 0;  // of any length, modulo r
  virtual Scalar from_integer_vartime(std::int64_t value) const = 0;
  virtual Scalar add(const Scalar& a, const Scalar& b) const = 0;
  virtual Scalar subtract(const Scalar& a, const Scalar& b) const = 0;
  virtual Scalar multiply(const Scalar& a, const Scalar& b) const = 0;
  virtual Scalar invert(const Scalar& a) const = 0;

  // The values at 1, 2, ..., count of the polynomial with these coefficients, lowest first.
  virtual Scalars evaluate(std::span<const Scalar> coefficients, std::size_t count) const = 0;
  // The weights that give a polynomial's value at 0 from those at these points, which are public,
  // ascending, and between 1 and 65,535.
  virtual Scalars lagrange_vartime(std::span<const std::uint32_t> points) const = 0;

 protected:
  ~ScalarField() = default;
};

// G1, G2 or GT, all written additively. Operations on two lists go element by element.
class Group {
 public:
  virtual std::size_t encoded_size() const = 0;
  virtual SecretBytes encode(const Elements& elements) const = 0;
  // Clears valid[i] unless element i is the canonical encoding of a finite point of the curve, or
  // of an element of the target field. That does not yet make it a member of the group. A bad one
  // has no effect on the others.
  virtual Elements decode_each(ByteView bytes, std::span<Choice> valid) const = 0;
  // The same with one verdict for all, which also fails if bytes are left over.
  Elements decode(ByteView bytes, Choice& valid) const {
    SecretVector<Choice> each(bytes.size() / encoded_size(), Choice::yes());
    if (bytes.size() % encoded_size() != 0) valid = Choice::no();
    Elements decoded = decode_each(bytes.first(each.size() * encoded_size()), each);
    for (const Choice verdict : each) valid &= verdict;
    return decoded;
  }
  // Whether each lies in the group and is not the identity.
  virtual Choice are_generators(const Elements& elements) const = 0;

  virtual Elements add(const Elements& a, const Elements& b) const = 0;
  virtual Elements negate(const Elements& elements) const = 0;
  virtual Elements sum(const Elements& elements) const = 0;

  // A base outside the group gives a meaningless result, perhaps off the curve.
  virtual Elements multiply(const Elements& bases, std::span<const Scalar> scalars) const = 0;
  // The time depends on the factors, never on the bases.
  virtual Elements multiply_short_vartime(const Elements& bases,
                                          std::span<const std::int64_t> factors) const = 0;

  // The cost of this many multiplications as one batch, in units of a single one. With SIMD it is
  // less than `count`.
  virtual double effort(std::size_t count) const = 0;

  // Builds the table for one base that is best for this much future work, as `effort` measures it.
  // If no table is worth building, the result is empty and must not be used.
  virtual Table tabulate(const Elements& base, double effort) const = 0;
  virtual Elements multiply(const Table& base, std::span<const Scalar> scalars) const = 0;

 protected:
  ~Group() = default;
};

// G1 or G2.
class SourceGroup : public Group {
 public:
  virtual Elements generator() const = 0;
  virtual Elements multiply_generator(std::span<const Scalar> scalars) const = 0;
  virtual Elements hash(std::span<const std::string> messages, std::string_view domain) const = 0;

  // As `decode`, for points that are stored as x and then y, with no flags.
  virtual Elements decode_uncompressed(ByteView bytes, Choice& valid) const = 0;

  // As `are_generators`, with a verdict for each.
  virtual void check_each(const Elements& elements, std::span<Choice> valid) const = 0;

 protected:
  ~SourceGroup() = default;
};

// The factors of a product of pairings: e(p[i], q[i]), and e(fixed_p[i], the point of lines[i]).
struct Pairs {
  Elements p, q;
  Elements fixed_p;
  std::vector<const Elements*> lines;
};

// Shirase's symmetric pairing, as Anh et al. use it, on the r-torsion of the curve over the target
// field. That holds G1 and G2, and is symmetric on the multiples of g = P + Q. Each argument is one
// element. No scheme's files use it: it gives the same values at a higher cost.
class SymmetricPairing {
 public:
  virtual Elements generator() const = 0;
  virtual Elements from_g1(const Elements& point) const = 0;
  virtual Elements add(const Elements& a, const Elements& b) const = 0;
  virtual Elements multiply(const Elements& point, const Scalar& scalar) const = 0;

  // A point's components in G1 and in G2.
  virtual Elements ext1(const Elements& point) const = 0;
  virtual Elements ext2(const Elements& point) const = 0;

  // e(ext1(a), ext2(b)). Clears `valid` if b has no component in G2.
  virtual Elements pair(const Elements& a, const Elements& b, Choice& valid) const = 0;

 protected:
  ~SymmetricPairing() = default;
};

class Engine {
 public:
  virtual const ScalarField& scalars() const = 0;
  virtual const SourceGroup& g1() const = 0;
  virtual const SourceGroup& g2() const = 0;
  virtual const Group& gt() const = 0;
  virtual const SymmetricPairing* symmetric() const = 0;  // null unless the twist is sextic

  // For one point of G2 that is paired many times. Clears `valid` unless it generates G2.
  virtual Elements precompute_lines(const Elements& q, Choice& valid) const = 0;

  // Clears `valid` unless each q generates G2, which the Miller loop checks at no extra cost. The
  // caller must ensure that each p lies in G1; it may be the identity.
  virtual Elements pair(const Pairs& pairs, Choice& valid) const = 0;
  // The same for many unrelated products, each with a verdict of its own.
  virtual Elements pair_each(std::span<const Pairs> products, std::span<Choice> valid) const = 0;

 protected:
  ~Engine() = default;
};

}  // namespace cpabe
