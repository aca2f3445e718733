// Cyclic convolutions with one public sequence, by the number-theoretic transform. The field must
// have a root of unity of order 2^16. Constant-time in the values.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "engine/field/fp.hpp"

namespace cpabe {

template <class F>
class Convolution {
 public:
  // The sequence's length is a power of two, from 2 to 2^16.
  explicit Convolution(std::vector<F> sequence) : spectrum_(std::move(sequence)), roots_{F::one()} {
    const std::size_t size = spectrum_.size();
    CPABE_EXPECT(std::has_single_bit(size) && size >= 2 && size <= 1 << 16);
    F root = F::constant(F::Modulus::root_of_unity), over_size = F::one();
    for (std::size_t order = 1 << 16; order > size; order /= 2) root = square(root);
    while (roots_.size() <= size / 2) roots_.push_back(roots_.back() * root);
    for (std::size_t part = 1; part < size; part *= 2) over_size = half(over_size);
    forward(spectrum_);
    for (F& value : spectrum_) value *= over_size;
  }

  // Replaces values[k] by the sum of values[i] sequence[k - i], with indices modulo the length.
  void apply(std::span<F> values) const {
    CPABE_EXPECT(values.size() == spectrum_.size());
    forward(values);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= spectrum_[i];
    backward(values);
  }

 private:
  // Gentleman and Sande's butterflies, which leave the indices bit-reversed.
  void forward(std::span<F> values) const {
    const std::size_t middle = values.size() / 2;
    if (middle == 0) return;
    const std::size_t stride = spectrum_.size() / values.size();
    for (std::size_t i = 0; i < middle; ++i) {
      const F difference = values[i] - values[middle + i];
      values[i] = values[i] + values[middle + i];
      values[middle + i] = i == 0 ? difference : difference * roots_[i * stride];
    }
    forward(values.first(middle));
    forward(values.last(middle));
  }

  // Undoes that, but for a factor of the length. The inverse of a root is minus its mirror image.
  void backward(std::span<F> values) const {
    const std::size_t middle = values.size() / 2;
    if (middle == 0) return;
    backward(values.first(middle));
    backward(values.last(middle));
    const std::size_t stride = spectrum_.size() / values.size();
    for (std::size_t i = 0; i < middle; ++i) {
      const F negated =
          i == 0 ? -values[middle] : values[middle + i] * roots_[(middle - i) * stride];
      values[middle + i] = values[i] + negated;
      values[i] = values[i] - negated;
    }
  }

  std::vector<F> spectrum_;
  std::vector<F> roots_;  // the powers of a root whose order is the length, from 1 to -1
};

}  // namespace cpabe
