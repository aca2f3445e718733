// Lets the Python tests call the engine: a request to a line, and its answer on the next.
//
// usage: probe (CURVE | curves)
// Elements are in hex, as the format encodes them. A point is x and y, both zero at infinity.
#include <sodium.h>

#include <iostream>
#include <sstream>

#include "base/text.hpp"
#include "built_curve_types.hpp"
#include "field/backend.hpp"
#include "pairing/lines.hpp"
#include "pairing/registry.hpp"

namespace {

using namespace cpabe;

struct Refused {};

template <class Curve>
class Probe {
  using Prime = typename Curve::G1::Field;
  using Fq = typename Curve::G2::Field;
  using Fk = typename Curve::Fk;

 public:
  explicit Probe(const Engine& engine) : engine_(engine) {}

  std::string answer(const std::string& line) {
    words_ = std::istringstream(line);
    const std::string subject = word(), verb = word();
    if (subject == "backend") return std::string(name_of(active_backend()));
    if (subject == "kernel") return kernel(verb);
    if (subject == "expand") return expand(std::stoul(verb));
    if (subject == "fp") return field<Prime>(verb);
    if (subject == "fq") return field<Fq>(verb);
    if (subject == "fk") return field<Fk>(verb);
    if (subject == "g1") return points<typename Curve::G1>(verb, engine_.g1());
    if (subject == "g2") return points<typename Curve::G2>(verb, engine_.g2());
    if (subject == "gt") {
      return group(
          verb, engine_.gt(), [&] { return target(); }, show_target);
    }
    if (subject == "lines") return lines(verb);
    if (subject == "pair") return pair(std::stoul(verb));
    throw std::invalid_argument(line);
  }

 private:
  std::string word() {
    std::string next;
    words_ >> next;
    return next;
  }

  bool has_more() { return !(words_ >> std::ws).eof(); }

  // "-" is the empty string.
  Bytes bytes() {
    const std::string hex = word();
    Bytes value(hex.size() / 2);
    for (std::size_t i = 0; i < value.size(); ++i) {
      value[i] = std::stoi(hex.substr(2 * i, 2), nullptr, 16);
    }
    return value;
  }

  std::string text() { return std::string(text_of(bytes())); }

  static void require(Choice valid) {
    if (!valid.reveal()) throw Refused();
  }

  template <class F>
  F element() {
    Choice valid = Choice::yes();
    const F value = decode_element<F>(bytes(), valid);
    require(valid);
    return value;
  }

  template <class F>
  static std::string show(const F& value) {
    Bytes encoded(encoded_size_of<F>);
    encode_element(value, encoded);
    return to_hex(encoded);
  }

  template <class F>
  static std::string show(const Jacobian<F>& point) {
    const Affine<F> affine = to_affine<F>({&point, 1})[0];
    return show(affine.x) + " " + show(affine.y);
  }

  // With a Z other than 1, which would hide mistakes.
  template <class G>
  Elements point() {
    using F = typename G::Field;
    const F x = element<F>(), y = element<F>(),
            z = G::generator().x + F::one() + F::one() + F::one();
    const Affine<F> scaled = rescale(x, y, z);
    const Jacobian<F> read =
        is_zero(scaled).reveal() ? Jacobian<F>::identity() : Jacobian<F>{scaled.x, scaled.y, z};
    require(is_on_curve(read, G::Constants::b));
    return Elements(std::vector{read});
  }

  Elements target() { return Elements(std::vector{typename Curve::Target{element<Fk>()}}); }
  static std::string show_target(const Elements& one) { return show(one.as<Fk>()[0]); }

  // Operands and result are raw limbs: four elements' worth, as one big-endian number.
  std::string kernel(const std::string& name) {
    constexpr std::size_t size = 4 * Prime::limb_count;
    const Limbs<size> a = limbs_from_bytes<size>(bytes()), b = limbs_from_bytes<size>(bytes());
    Limbs<size> out{};
    const auto call = [&](auto* function) {
      if constexpr (std::is_same_v<decltype(function), UnaryKernel*>) {
        function(out.data(), a.data());
      }
      if constexpr (std::is_same_v<decltype(function), BinaryKernel*>) {
        function(out.data(), a.data(), b.data());
      }
      if constexpr (std::is_same_v<decltype(function), RepeatedKernel*>) {
        function(out.data(), a.data(), b[0]);
      }
    };
#define CALL_IF_NAMED(with, shape, member) \
  if (name == #member) call(kernels<typename Prime::Modulus>.member);
    CPABE_FOR_EACH_KERNEL(CALL_IF_NAMED, )
    if (name.starts_with("mul_two")) {
      const Kernels& table = kernels<typename Prime::Modulus>;
      TwoWayKernel* const two_way = name == "mul_two" ? table.mul_two : table.mul_two_wide;
      if (two_way == nullptr) throw Refused();
      two_way(out.data(), a.data(), b.data(), &a[Prime::limb_count], &b[Prime::limb_count]);
    }
    Bytes result(sizeof out);
    limbs_to_bytes(out, result);
    return to_hex(result);
  }

  std::string expand(std::size_t size) {
    const std::string message = text(), domain = text();
    Bytes uniform(size);
    expand_message(Sha::sha256, message, domain, uniform);
    return to_hex(uniform);
  }

  template <class F>
  std::string field(const std::string& verb) {
    const F a = element<F>();
    if (verb == "mul") return show(a * element<F>());
    if (verb == "square") return show(square(a));
    if (verb == "inverse") return show(inverse(a));
    if constexpr (std::is_same_v<F, Fk>) {
      if (verb == "frobenius") return show(frobenius(a, Curve::Constants::frobenius_factors));
    } else if (verb == "sqrt") {
      const Root<F> root = sqrt(a);
      require(root.exists);
      return show(root.value);
    }
    throw std::invalid_argument(verb);
  }

  template <class Read, class Show>
  std::string group(const std::string& verb, const Group& in, Read read, Show show_one) {
    if (verb == "decode") {
      Choice valid = Choice::yes();
      const Elements decoded = in.decode(bytes(), valid);
      require(valid);
      if (decoded.size() != 1) throw Refused();
      return show_one(decoded);
    }
    const Elements a = read();
    if (verb == "encode") return to_hex(in.encode(a));
    if (verb == "check") return in.are_generators(a).reveal() ? "yes" : "no";
    if (verb == "add") return show_one(in.add(a, read()));
    if (verb == "short") {
      return show_one(
          in.multiply_short_vartime(a, std::array<std::int64_t, 1>{std::stoll(word())}));
    }
    const Scalars scalar{engine_.scalars().from_bytes(bytes())};
    if (verb == "mul") return show_one(in.multiply(a, scalar));
    if (verb == "comb") return show_one(in.multiply(in.tabulate(a, std::stoul(word())), scalar));
    throw std::invalid_argument(verb);
  }

  template <class G>
  std::string points(const std::string& verb, const SourceGroup& in) {
    using F = typename G::Field;
    using Map = typename Curve::template Map<typename G::Constants>;
    const auto show_one = [](const Elements& one) { return show(one.as<Jacobian<F>>()[0]); };
    if (verb == "generator") {
      return show_one(in.multiply_generator(Scalars{engine_.scalars().from_bytes(bytes())}));
    }
    if (verb == "map") {
      const F u = element<F>();
      return show(Map::map(u, inverse(Map::denominator(u))));
    }
    if (verb != "hash" && verb != "hash_to_field") {
      return group(
          verb, in, [&] { return point<G>(); }, show_one);
    }
    const std::string message = text(), domain = text();
    if (verb == "hash") return show_one(in.hash({&message, 1}, domain));
    const auto [first, second] = hash_to_field<F, Curve::Constants::hash_security>(message, domain);
    return show(first) + " " + show(second);
  }

  // Two lines at a point, multiplied in one of the three ways.
  std::string lines(const std::string& way) {
    constexpr bool m_twist = Curve::Constants::m_twist;
    const Affine<Prime> p{element<Prime>(), element<Prime>()};
    const auto line = [&] { return Line<Fq>{element<Fq>(), element<Fq>(), element<Fq>()}; };
    const Line<Fq> a = line(), b = line();
    if (way == "sparser") return show(line_times_line<m_twist>(a, b, p));
    const Fk first = times_line<m_twist>(Fk::one(), a, p);
    if (way == "sparse") return show(times_line<m_twist>(first, b, p));
    const Fq scale = inverse(b.by_y);
    const UnitLine<Fq> unit{-b.by_x * scale, b.constant * scale};
    return show(times_line<m_twist>(first, unit, to_unit_points<Prime>({&p, 1})[0]));
  }

  // The first `fixed` pairs go through precomputed lines.
  std::string pair(std::size_t fixed) {
    Pairs pairs;
    std::vector<Elements> kept(fixed);
    Choice valid = Choice::yes();
    for (Elements& precomputed : kept) {
      pairs.fixed_p.append(point<typename Curve::G1>());
      precomputed = engine_.precompute_lines(point<typename Curve::G2>(), valid);
      pairs.lines.push_back(&precomputed);
    }
    while (has_more()) {
      pairs.p.append(point<typename Curve::G1>());
      pairs.q.append(point<typename Curve::G2>());
    }
    const Elements product = engine_.pair(pairs, valid);
    require(valid);
    return show_target(product);
  }

  const Engine& engine_;
  std::istringstream words_;
};

template <class Curve>
void serve(const Engine& engine) {
  Probe<Curve> probe(engine);
  for (std::string line; std::getline(std::cin, line);) {
    try {
      std::cout << probe.answer(line) << std::endl;
    } catch (const Refused&) {
      std::cout << "refused" << std::endl;
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 2 && std::string_view(argv[1]) == "curves") {
    for (const CurveInfo& curve : all_curves()) std::cout << curve.name << '\n';
    return 0;
  }
  const CurveInfo* const curve = argc == 2 ? find_curve(argv[1]) : nullptr;
  if (curve == nullptr || sodium_init() < 0) return 2;
#define SERVER(name) serve<name::Curve<>>,
  const std::array servers = {CPABE_FOR_EACH_CURVE(SERVER)};
  servers.at(curve - all_curves().data())(curve->engine());
  return 0;
} catch (const std::exception& error) {
  std::cerr << "probe: " << error.what() << '\n';
  return 1;
}
