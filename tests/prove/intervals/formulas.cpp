// Runs one curve's formulas over intervals, from arguments that may be any elements.
//
// Each result must again consist of elements, so the formulas can be combined in any way. The input
// is the kernels' statements. The output is the first violation, or else how often each kernel was
// called.
#include "bounded.hpp"
#include "built_curve_types.hpp"
#include "engine/curve/affine_sums.hpp"
#include "engine/pairing/merged_lines.hpp"
#include "engine/pairing/spread_pairing.hpp"
#include "engine/pairing/symmetric.hpp"

namespace cpabe {

// No value here is a secret.
void wipe(void* /*data*/, std::size_t /*size*/) {}

namespace intervals {
namespace {

std::size_t formula_count = 0;

template <class T>
Operand elements_in() {
  const std::string form = is_over_lanes<T> ? "lanes" : is_over_digits<T> ? "digits" : "words";
  Operand all = statements.at(form + ".element").result;
  all.numbers = sizeof(T) / sizeof(Limb) / all.size();
  return all;
}

template <class T>
T any() {
  T value;
  elements_in<T>().fill(reinterpret_cast<Limb*>(&value));
  return value;
}

template <class T>
void expect_elements(const T& value) {
  if (!elements_in<T>().admits(reinterpret_cast<const Limb*>(&value))) {
    violation("the result may be too large");
  }
}

void expect_elements(Choice /*verdict*/) {}

#define CHECK(...) (current_formula = #__VA_ARGS__, expect_elements((__VA_ARGS__)), ++formula_count)

template <class F>
void check_field() {
  F a = any<F>();
  const F b = any<F>();
  CHECK(a + b - twice(half(-a)));
  CHECK(a * b);
  CHECK(a *= b);
  CHECK(a * any<typename F::Prime>());
  CHECK(square(a));
  CHECK(times_xi(a));
  CHECK(reduce(times_xi(mul_wide(a, b) + square_wide(a)) - square_wide(b)));
  CHECK(inverse(a));
  CHECK(frobenius(a));
  CHECK(other_conjugates(a));
  CHECK(sqrt(a).value);
}

template <class F>
void check_point_formulas() {
  const auto p = any<Jacobian<F>>(), q = any<Jacobian<F>>();
  CHECK(twice(p));
  CHECK(p + q);
  CHECK(p - q);
  CHECK(p + any<Affine<F>>());
  CHECK(rescale(p.x, p.y, p.z));
}

template <class Curve, class Group>
void check_group() {
  using F = typename Group::Field;
  using Map = typename Curve::template Map<typename Group::Constants>;
  const auto p = any<Jacobian<F>>();
  const auto affine = any<Affine<F>>();
  check_point_formulas<F>();
  CHECK(Group::generator());
  CHECK(Group::endomorphism(p));
  CHECK(is_on_curve(p, Group::Constants::b));
  CHECK(y_squared(p.x, Group::Constants::b));
  CHECK(to_affine<F>(std::array{p, p})[1]);
  CHECK(Curve::clear_cofactor(Group(), p));
  CHECK(Curve::has_order_r(p));
  CHECK(Map::map(any<F>(), inverse(Map::denominator(any<F>()))));
  std::array<Affine<F>, 4> multiples;
  CHECK(Group::restore(p, Group::odd_multiples(p, multiples)));
  for (const auto& multiple : multiples) CHECK(multiple);
  AffineSums<F> sums({affine, affine});
  CHECK(sums.add(std::array{affine, affine}), sums[1]);
  CHECK(sums.double_all(), sums[1]);
}

template <class Curve>
void check_target_field() {
  using Fk = typename Curve::Fk;
  const auto f = any<Fk>(), g = any<Fk>();
  const auto a = any<typename Curve::Target>();
  CHECK(f * g);
  CHECK(square(f));
  CHECK(inverse(f));
  CHECK(cyclotomic_square(f));
  CHECK(Curve::psi(a));
  CHECK(Curve::is_cyclotomic(a));
  CHECK(Curve::has_order_r(a));
  CHECK(Miller<Curve>::final_exponentiation(f));
  if constexpr (Curve::Constants::sextic_twist) CHECK(chung_hasan_square(f));
}

template <class Curve>
void check_lines() {
  using Loop = Miller<Curve>;
  using Prime = typename Loop::Prime;
  using Fq = typename Loop::Fq;
  constexpr bool m_twist = Curve::Constants::m_twist;
  const std::array ps{any<Affine<Prime>>()};
  const std::array qs{any<Affine<Fq>>()};
  const auto f = any<typename Loop::Fk>();
  const auto line = any<Line<Fq>>();
  const auto unit_line = any<UnitLine<Fq>>();
  const auto unit_point = any<UnitPoint<Prime>>();
  CHECK(times_line<m_twist>(f, line, ps[0]));
  CHECK(times_line<m_twist>(f, unit_line, unit_point));
  if constexpr (Curve::Constants::sextic_twist) {
    CHECK(line_times_line<m_twist>(line, line, ps[0]));
    CHECK(line_times_line<m_twist>(unit_line, unit_line, unit_point));
  }
  const auto lines = std::make_unique<typename Loop::Lines>();
  Choice in_group = Choice::yes();
  CHECK(Loop::precompute(qs[0], *lines, in_group), lines->back());
  const std::array<const typename Loop::Lines*, 1> fixed_lines{lines.get()};
  typename Loop::ProjectivePairs projective(ps, qs);
  typename Loop::AffinePairs affine(ps, qs);
  typename Loop::FixedPairs fixed(ps, fixed_lines);
  CHECK(Loop::loop(projective, affine, fixed));
  CHECK(projective.ended_in_group() & affine.ended_in_group());
  CHECK(MergedLines<Curve>(*lines).loop(ps[0]));
}

template <class Curve>
void check_curve() {
  using Fq = typename Curve::G2::Field;
  if constexpr (Fq::degree > 1) check_field<Fq>();
  check_group<Curve, typename Curve::G1>();
  check_group<Curve, typename Curve::G2>();
  check_target_field<Curve>();
  check_lines<Curve>();
}

template <class M>
void check_one_at_a_time(bool two_way) {
  using Curve = CURVE::Curve<M>;
  using Prime = Fp<M>;
  kernels<M> = checking_kernels<M>(two_way);
  std::array<std::uint8_t, 3 * sizeof(typename Prime::Integer) - 1> largest_bytes;
  largest_bytes.fill(0xff);
  CHECK(Prime::from_bytes(largest_bytes));
  CHECK(Prime::from_integer(any<Prime>().to_integer()));
  check_curve<Curve>();
  if constexpr (Curve::Constants::sextic_twist) {
    check_point_formulas<Coordinate<typename Curve::G2::Field>>();
  }
}

template <class M>
void check_every_form() {
  using Curve = CURVE::Curve<M>;
  check_one_at_a_time<M>(/*two_way=*/false);
  if constexpr (M::has_all_kernels) {
    check_one_at_a_time<M>(/*two_way=*/true);
    check_one_at_a_time<Digits<M>>(/*two_way=*/true);
    static const std::array tables{checking_lanes(/*two_way=*/false),
                                   checking_lanes(/*two_way=*/true)};
    for (const LaneKernels& table : tables) {
      install_lanes<M>(&table);
      check_curve<CURVE::Curve<Lanes<M>>>();
    }
  }
  if constexpr (can_spread<Curve>) {
    // A full pass of the lanes, and one pair by itself.
    const std::vector ps(lane_count + 1, any<Affine<Fp<M>>>());
    const std::vector qs(lane_count + 1, any<Affine<Fp2<M>>>());
    Choice in_group = Choice::yes();
    CHECK(SpreadPairing<Curve>::product(ps, qs, in_group));
    CHECK(SpreadPairing<Curve>::final_exponentiation(any<typename Curve::Fk>()));
    CHECK(SpreadPairing<Curve>::has_order_r(any<typename Curve::Target>()));
  }
}

template <class T>
T read() {
  T value{};
  std::cin >> value;
  return value;
}

Operand read_operand() {
  Operand operand{read<std::size_t>(), read<std::size_t>(), std::vector<Limb>(read<std::size_t>())};
  for (Limb& digit : operand.largest) digit = read<Limb>();
  return operand;
}

void read_statements() {
  for (std::string name; std::cin >> name;) {
    Statement& statement = statements[name];
    for (auto count = read<int>(); count > 0; --count) statement.aliasings.insert(read<unsigned>());
    statement.result = read_operand();
    for (auto count = read<int>(); count > 0; --count) statement.operands.push_back(read_operand());
  }
}

}  // namespace
}  // namespace intervals
}  // namespace cpabe

int main() {
  using namespace cpabe;
  using namespace cpabe::intervals;
  read_statements();
  check_every_form<Bounded>();
  std::cout << "formulas " << formula_count << '\n';
  for (const auto& [name, statement] : statements) {
    std::cout << name << ' ' << statement.calls << '\n';
  }
}
