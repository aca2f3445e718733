// The optimal ate or the Tate pairing, as a product over many pairs that share their squarings.
//
// Each class of pairs multiplies one step's lines into f. The loop leaves [ate](Q) behind, and
// comparing that with the point that Q would give in G2 is a complete group check.
#pragma once

#include "engine/pairing/lines.hpp"
#include "engine/pairing/miller_step.hpp"

namespace cpabe {

template <class Curve>
struct Miller {
  using Constants = typename Curve::Constants;
  using Prime = typename Curve::G1::Field;
  using Fq = typename Curve::G2::Field;
  using Fk = typename Curve::Fk;
  using Points1 = std::span<const Affine<Prime>>;
  using Points2 = std::span<const Affine<Fq>>;
  static constexpr auto& steps = Constants::miller_steps;

  // All that the loop needs of a fixed Q (Costello and Stebila, Latincrypt 2010).
  using Lines = std::array<UnitLine<Fq>, steps.size()>;

  // The affine loop is faster from this many pairs on. It takes more of them with SIMD, where an
  // inversion costs about twice as much relative to the products.
  static constexpr std::size_t least_affine_pairs =
      Curve::least_affine_pairs * (HoldsLanes<Fq> ? 2 : 1);

  static Affine<Fq> addend(const MillerStep& step, Affine<Fq> q) {
    for (unsigned i = 0; i < step.frobenius; ++i) q = Curve::G2::endomorphism(q);
    return step.sign < 0 ? -q : q;
  }

  class Walk {
   public:
    explicit Walk(const Affine<Fq>& q) : q_(q) {
      const Affine<Fq> start = addend(Constants::miller_start, q);
      t_ = {start.x, start.y, Fq::one()};
    }

    Line<Fq> advance(const MillerStep& step) {
      if (step.sign != 0) return t_.add_in_place(addend(step, q_));
      if constexpr (curve_a<Fq> == 0) {
        return t_.double_in_place(Curve::times_3_twist_b);
      } else {
        return t_.double_in_place();
      }
    }

    Choice ended_in_group() const { return t_.is(addend(Constants::miller_end, q_)); }

   private:
    Affine<Fq> q_;
    Homogeneous<Fq> t_;
  };

  // Clears `in_group` unless q lies in G2.
  static void precompute(const Affine<Fq>& q, Lines& lines, Choice& in_group) {
    Walk walk(q);
    SecretVector<Fq> scales;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Line<Fq> line = walk.advance(steps[i]);
      lines[i] = {-line.by_x, line.constant};
      scales.push_back(line.by_y);
    }
    invert_all<Fq>(scales);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      lines[i].slope *= scales[i];
      lines[i].constant *= scales[i];
    }
    in_group &= walk.ended_in_group();
  }

  class ProjectivePairs {
   public:
    ProjectivePairs(Points1 ps, Points2 qs) : ps_(ps), walks_(qs.begin(), qs.end()) {}

    void multiply(Fk& f, std::size_t step) {
      for (std::size_t i = 0; i < walks_.size(); ++i) {
        f = times_line<Constants::m_twist>(f, walks_[i].advance(steps[step]), ps_[i]);
      }
    }

    Choice ended_in_group() const {
      Choice all = Choice::yes();
      for (const Walk& walk : walks_) all &= walk.ended_in_group();
      return all;
    }

   private:
    Points1 ps_;
    SecretVector<Walk> walks_;
  };

  // One inversion a step serves all pairs (Lauter, Montgomery and Naehrig, Pairing 2010). A step is
  // then 2 M + 2 S and a share of it, and its line is a unit one.
  class AffinePairs {
   public:
    AffinePairs(Points1 ps, Points2 qs) : ps_(to_unit_points(ps)), qs_(qs), runs_(qs.size()) {
      for (const Affine<Fq>& q : qs) ts_.push_back(addend(Constants::miller_start, q));
      addends_ = ts_;
    }

    void multiply(Fk& f, std::size_t step) {
      const bool doubling = steps[step].sign == 0;
      for (std::size_t i = 0; i < ts_.size(); ++i) {
        if (!doubling) addends_[i] = addend(steps[step], qs_[i]);
        runs_[i] = doubling ? twice(ts_[i].y) : addends_[i].x - ts_[i].x;
      }
      regular_ &= inverter_.invert(runs_);
      for (std::size_t i = 0; i < ts_.size(); ++i) {
        Affine<Fq>& t = ts_[i];
        const Affine<Fq>& other = doubling ? t : addends_[i];
        const Fq slope = (doubling ? tangent_rise(t.x) : other.y - t.y) * runs_[i];
        const UnitLine<Fq> line{slope, slope * t.x - t.y};
        t.x = square(slope) - t.x - other.x;
        t.y = line.constant - slope * t.x;
        f = times_line<Constants::m_twist>(f, line, ps_[i]);
      }
    }

    Choice ended_in_group() const {
      Choice all = regular_;
      for (std::size_t i = 0; i < ts_.size(); ++i) {
        const Affine<Fq> end = addend(Constants::miller_end, qs_[i]);
        all &= equal(ts_[i].x, end.x) & equal(ts_[i].y, end.y);
      }
      return all;
    }

   private:
    SecretVector<UnitPoint<Prime>> ps_;
    Points2 qs_;
    SecretVector<Affine<Fq>> ts_, addends_;
    SecretVector<Fq> runs_;
    BatchInverter<Fq> inverter_;
    Choice regular_ = Choice::yes();  // no step has divided by zero
  };

  class FixedPairs {
   public:
    FixedPairs(Points1 ps, std::span<const Lines* const> lines)
        : ps_(to_unit_points(ps)), lines_(lines) {}

    void multiply(Fk& f, std::size_t step) const {
      for (std::size_t i = 0; i < lines_.size(); ++i) {
        f = times_line<Constants::m_twist>(f, (*lines_[i])[step], ps_[i]);
      }
    }

   private:
    SecretVector<UnitPoint<Prime>> ps_;
    std::span<const Lines* const> lines_;
  };

  template <class... Pairs>
  static Fk loop(Pairs&... pairs) {
    Fk f = Fk::one();
    for (std::size_t step = 0; step < steps.size(); ++step) {
      if (step > 0 && steps[step].sign == 0) f = square(f);
      (pairs.multiply(f, step), ...);
    }
    return f;
  }

  static typename Curve::Target final_exponentiation(const Fk& f) {
    return Curve::hard_part(Curve::easy_part(f));
  }

  // The Miller value of all pairs. Clears `in_group` unless every one of `qs` lies in G2. A P may
  // be the identity, whose lines lie in a subfield.
  static Fk product(Points1 ps, Points2 qs, Points1 fixed_ps, std::span<const Lines* const> lines,
                    Choice& in_group) {
    FixedPairs fixed(fixed_ps, lines);
    const auto with = [&](auto pairs) {
      const Fk f = loop(pairs, fixed);
      in_group &= pairs.ended_in_group();
      return f;
    };
    return qs.size() >= least_affine_pairs ? with(AffinePairs(ps, qs))
                                           : with(ProjectivePairs(ps, qs));
  }
};

}  // namespace cpabe
