// Many running sums in affine coordinates, which share one inversion at each step. An addition then
// costs 2 M + 2 S and its share of the inversion, against 7 M + 5 S in Jacobian coordinates. It is
// correct for all inputs, including equal and opposite points.
#pragma once

#include "engine/curve/point.hpp"

namespace cpabe {

template <class F>
class AffineSums {
 public:
  // The points, here and below, have odd order and are not the identity.
  explicit AffineSums(SecretVector<Affine<F>> first)
      : sums_(std::move(first)),
        at_infinity_(sums_.size(), Choice::no()),
        same_x_(at_infinity_),
        runs_(sums_.size()) {}

  void add(std::span<const Affine<F>> terms) {
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const F run = terms[i].x - sums_[i].x;
      same_x_[i] = is_zero(run);
      runs_[i] = select(same_x_[i], twice(sums_[i].y), run);
    }
    inverter_.invert(runs_);
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      Affine<F>& sum = sums_[i];
      const F rise = terms[i].y - sum.y;
      const F slope = select(same_x_[i], tangent_rise(sum.x), rise) * runs_[i];
      sum = select(at_infinity_[i], terms[i], third_point(sum, terms[i].x, slope));
      at_infinity_[i] = ~at_infinity_[i] & same_x_[i] & ~is_zero(rise);
    }
  }

  void double_all() {
    for (std::size_t i = 0; i < sums_.size(); ++i) runs_[i] = twice(sums_[i].y);
    inverter_.invert(runs_);
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      Affine<F>& sum = sums_[i];
      sum = third_point(sum, sum.x, tangent_rise(sum.x) * runs_[i]);
    }
  }

  Jacobian<F> operator[](std::size_t i) const {
    return select(at_infinity_[i], Jacobian<F>::identity(), Jacobian<F>::from(sums_[i]));
  }

 private:
  static Affine<F> third_point(const Affine<F>& p, const F& other_x, const F& slope) {
    const F x = square(slope) - p.x - other_x;
    return {x, slope * (p.x - x) - p.y};
  }

  SecretVector<Affine<F>> sums_;  // of no meaning at infinity
  SecretVector<Choice> at_infinity_, same_x_;
  SecretVector<F> runs_;
  BatchInverter<F> inverter_;
};

}  // namespace cpabe
