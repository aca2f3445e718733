// Lets the Python tests call the engine: a request to a line, and its answer on the next.
//
// usage: probe CURVE
// Elements are in hex, as the format encodes them. A point is x and y, or "infinity".
// After "batch N", an operand of G1 or G2 is worked among N - 1 others, in a new place each time.
#include <sodium.h>

#include <iostream>
#include <sstream>

#include "base/text.hpp"
#include "built_curve_types.hpp"
#include "chosen_backend.hpp"
#include "engine/field/backend_kernels.hpp"
#include "engine/pairing/merged_lines.hpp"
#include "engine/pairing/registry.hpp"
#include "engine/pairing/source_group_of.hpp"
#include "engine/pairing/spread_pairing.hpp"

namespace {

using namespace cpabe;

struct Refused {};

template <class Curve>
class Probe {
  using Prime = typename Curve::G1::Field;
  using Modulus = typename Prime::Modulus;
  using Fq = typename Curve::G2::Field;
  using Fk = typename Curve::Fk;

 public:
  explicit Probe(const Engine& engine) : engine_(engine) {}

  std::string answer(const std::string& line) {
    words_ = std::istringstream(line);
    const std::string subject = word(), verb = word();
    if (subject == "batch") return std::to_string(std::exchange(wanted_batch_, std::stoul(verb)));
    batch_ = subject == "gt" ? 1 : wanted_batch_;
    place_ = ++turn_ % batch_;
    if constexpr (has_lanes<Modulus>) {
      if (subject == "lanes") return lane_kernel(verb);
    }
    if constexpr (can_spread<Curve>) {
      if (subject == "spread") return spread(verb);
    }
    if (subject == "backend") return std::string(name_of(active_backend()));
    if (subject == "digits") return digits();
    if (subject == "kernel") return kernel(verb);
    if (subject == "expand") return expand(std::stoul(verb));
    if (subject == "fp") return field<Prime>(verb);
    if (subject == "fq") return field<Fq>(verb);
    if (subject == "fk") return field<Fk>(verb);
    if (subject == "g1") return points<1>(verb, engine_.g1());
    if (subject == "g2") return points<2>(verb, engine_.g2());
    if (subject == "gt") {
      return group(
          verb, engine_.gt(), {}, [&] { return target(); }, show_target);
    }
    if (subject == "lines") return lines(verb);
    if (subject == "merged") return pair_by_merged_lines();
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
    if (is_identity(point).reveal()) return "infinity";
    const Affine<F> affine = to_affine<F>({&point, 1})[0];
    return show(affine.x) + " " + show(affine.y);
  }

  // With a Z other than 1, which would hide mistakes.
  template <class G>
  Elements point() {
    using F = typename G::Field;
    if ((words_ >> std::ws).peek() == 'i') {
      word();
      return Elements(std::vector{Jacobian<F>::identity()});
    }
    const F x = element<F>(), y = element<F>(),
            z = G::generator().x + F::one() + F::one() + F::one();
    const Affine<F> scaled = rescale(x, y, z);
    const Jacobian<F> read{scaled.x, scaled.y, z};
    require(is_on_curve(read, G::Constants::b));
    return Elements(std::vector{read});
  }

  Elements target() { return Elements(std::vector{typename Curve::Target{element<Fk>()}}); }
  static std::string show_target(const Elements& one) { return show(one.as<Fk>()[0]); }

  template <std::size_t size>
  static void call(const Kernels& table, const std::string& name, Limbs<size>& out,
                   const Limbs<size>& a, const Limbs<size>& b, std::size_t times) {
    const auto run = [&]<class Kernel>(Kernel* kernel) {
      if (kernel == nullptr) throw Refused();
      if constexpr (std::is_same_v<Kernel, UnaryKernel>) kernel(&out[0], &a[0]);
      if constexpr (std::is_same_v<Kernel, BinaryKernel>) kernel(&out[0], &a[0], &b[0]);
      if constexpr (std::is_same_v<Kernel, RepeatedKernel>) kernel(&out[0], &a[0], times);
      if constexpr (std::is_same_v<Kernel, TwoWayKernel>) {
        kernel(&out[0], &a[0], &b[0], &a[size / 4], &b[size / 4]);
      }
    };
#define RUN_IF_NAMED(with, shape, member) \
  if (name == #member) run(table.member);
    CPABE_FOR_EACH_KERNEL(RUN_IF_NAMED, )
    RUN_IF_NAMED(, , mul_two)
    RUN_IF_NAMED(, , mul_two_wide)
  }

  // The width and number of the digits in an element, where the backend stores it so.
  static std::string digits() {
    if (!InDigits<Modulus>) throw Refused();
    return std::to_string(Modulus::digit_bits) + " " + std::to_string(Modulus::digit_count);
  }

  // Operands and result are raw limbs: four elements' worth, as one big-endian number.
  std::string kernel(const std::string& name) {
    constexpr std::size_t size = 4 * Prime::limb_count;
    const Limbs<size> a = limbs_from_bytes<size>(bytes()), b = limbs_from_bytes<size>(bytes());
    Limbs<size> out{};
    call(kernels<Modulus>, name, out, a, b, b[0]);
    Bytes result(sizeof out);
    limbs_to_bytes(out, result);
    return to_hex(result);
  }

  // The same with a 64-bit word for each vector of one lane. In the other lanes, a and b change
  // places.
  std::string lane_kernel(const std::string& name) {
    constexpr std::size_t vectors = 4 * Lanes<Modulus>::vectors;
    using Operand = std::array<std::array<std::uint64_t, lane_count>, vectors>;
    const Bytes first = bytes(), second = bytes();
    const std::size_t lane = turn_ % lane_count;
    Operand a, b;
    for (std::size_t vector = 0; vector < vectors; ++vector) {
      const std::size_t at = 8 * (vectors - 1 - vector);
      b[vector].fill(load_big_endian(ByteView(first).subspan(at, 8)));
      a[vector].fill(load_big_endian(ByteView(second).subspan(at, 8)));
      std::swap(a[vector][lane], b[vector][lane]);
    }
    using Flat = Limbs<vectors * limbs_in_vector>;
    Flat out{};
    call(kernels<Lanes<Modulus>>, name, out, std::bit_cast<Flat>(a), std::bit_cast<Flat>(b),
         second.back());
    const auto results = std::bit_cast<Operand>(out);
    Bytes result(8 * vectors);
    for (std::size_t vector = 0; vector < vectors; ++vector) {
      store_big_endian(MutableBytes(result).subspan(8 * (vectors - 1 - vector), 8),
                       results[vector][lane]);
    }
    return to_hex(result);
  }

  // A batch with the operand at `place_`, and the filler everywhere else.
  template <class List>
  List batch_of(const List& operand, const List& filler) const {
    List all;
    for (std::size_t i = 0; i < batch_; ++i) {
      const List& next = i == place_ ? operand : filler;
      if constexpr (std::is_same_v<List, Elements>) {
        all.append(next);
      } else {
        all.insert(all.end(), next.begin(), next.end());
      }
    }
    return all;
  }

  Scalars scalars() {
    const ScalarField& field = engine_.scalars();
    return batch_of(Scalars{field.from_bytes(bytes())}, Scalars{field.from_integer_vartime(-7)});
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
      if constexpr (Curve::Constants::sextic_twist) {
        if (verb == "chung_hasan") return show(chung_hasan_square(a));
      }
    } else if (verb == "sqrt") {
      const Root<F> root = sqrt(a);
      require(root.exists);
      return show(root.value);
    }
    throw std::invalid_argument(verb);
  }

  template <class Read, class Show>
  std::string group(const std::string& verb, const Group& in, const Elements& filler, Read read,
                    Show show_one) {
    const auto show_own = [&](const Elements& all) { return show_one(all.at(place_)); };
    if (verb == "decode") {
      const Bytes encoded = bytes();
      const SecretBytes all =
          batch_of(SecretBytes(encoded.begin(), encoded.end()), in.encode(filler));
      Choice valid = Choice::yes();
      const Elements decoded = in.decode(all, valid);
      require(valid);
      if (decoded.size() != batch_) throw Refused();
      return show_own(decoded);
    }
    const Elements a = read();
    if (verb == "encode") return to_hex(in.encode(a));
    if (verb == "check") return in.are_generators(batch_of(a, filler)).reveal() ? "yes" : "no";
    if (verb == "add") return show_one(in.add(a, read()));
    if (verb == "short") {
      return show_one(
          in.multiply_short_vartime(a, std::array<std::int64_t, 1>{std::stoll(word())}));
    }
    const Scalars ks = scalars();
    if (verb == "mul") return show_own(in.multiply(batch_of(a, filler), ks));
    if (verb == "comb") return show_own(in.multiply(in.tabulate(a, std::stod(word())), ks));
    throw std::invalid_argument(verb);
  }

  template <int number>
  std::string points(const std::string& verb, const SourceGroup& in) {
    using G = SourceIn<Curve, number>;
    using F = typename G::Field;
    const auto show_one = [](const Elements& one) { return show(one.as<Jacobian<F>>()[0]); };
    if (verb == "generator") return show_one(in.multiply_generator(scalars()).at(place_));
    if (verb == "uncompressed") {
      Choice valid = Choice::yes();
      const Elements decoded = in.decode_uncompressed(bytes(), valid);
      require(valid);
      return show_one(decoded);
    }
    if (verb == "map") {
      const auto map = []<class Chosen>(Chosen, auto points, Choice&, auto us) {
        using Map = typename Curve::template Map<
            typename SourceIn<typename Chosen::Curve, number>::Constants>;
        for (std::size_t i = 0; i < us.size(); ++i) {
          points[i] = Map::map(us[i], inverse(Map::denominator(us[i])));
        }
      };
      const std::vector<F> us = batch_of(std::vector{element<F>()}, {F::one()});
      std::vector<Jacobian<F>> mapped(batch_);
      Choice unused = Choice::yes();
      BatchOf<Curve>::each(std::span(mapped), unused, map, std::span(us));
      return show(mapped[place_]);
    }
    if (verb != "hash" && verb != "hash_to_field") {
      return group(
          verb, in, in.generator(), [&] { return point<G>(); }, show_one);
    }
    const std::string message = text(), domain = text();
    if (verb == "hash") {
      return show_one(in.hash(batch_of(std::vector{message}, {"filler"}), domain).at(place_));
    }
    const auto [first, second] = hash_to_field<F, Curve::Constants::hash_security>(message, domain);
    return show(first) + " " + show(second);
  }

  // Two lines at a point, multiplied in one of four ways.
  std::string lines(const std::string& way) {
    constexpr bool m_twist = Curve::Constants::m_twist;
    const Affine<Prime> p{element<Prime>(), element<Prime>()};
    const auto line = [&] { return Line<Fq>{element<Fq>(), element<Fq>(), element<Fq>()}; };
    const Line<Fq> a = line(), b = line();
    const auto unit = [](const Line<Fq>& one) {
      const Fq scale = inverse(one.by_y);
      return UnitLine<Fq>{-one.by_x * scale, one.constant * scale};
    };
    const UnitPoint<Prime> unit_point = to_unit_points<Prime>({&p, 1})[0];
    if constexpr (Curve::Constants::sextic_twist) {
      if (way == "sparser") return show(line_times_line<m_twist>(a, b, p));
      if (way == "units") return show(line_times_line<m_twist>(unit(a), unit(b), unit_point));
    }
    const Fk first = times_line<m_twist>(Fk::one(), a, p);
    if (way == "sparse") return show(times_line<m_twist>(first, b, p));
    return show(times_line<m_twist>(first, unit(b), unit_point));
  }

  std::string pair_by_merged_lines() {
    const Elements p = point<typename Curve::G1>(), q = point<typename Curve::G2>();
    typename Miller<Curve>::Lines lines;
    Choice valid = Choice::yes();
    Miller<Curve>::precompute(to_affine(q.as<Jacobian<Fq>>())[0], lines, valid);
    const Fk f = MergedLines<Curve>(lines).loop(to_affine(p.as<Jacobian<Prime>>())[0]);
    return show(Miller<Curve>::final_exponentiation(f).value);
  }

  // Whether or not the backend would choose it.
  std::string spread(const std::string& verb) {
    using Spreading = SpreadPairing<Curve>;
    if (verb == "power") {
      const typename Curve::Target base{element<Fk>()};
      return show(Spreading::power(base, Curve::Fr::from_bytes(bytes())).value);
    }
    Elements ps, qs;
    while (has_more()) {
      ps.append(point<typename Curve::G1>());
      qs.append(point<typename Curve::G2>());
    }
    Choice valid = Choice::yes();
    const Fk f = Spreading::product(to_affine<Prime>(ps.as<Jacobian<Prime>>()),
                                    to_affine<Fq>(qs.as<Jacobian<Fq>>()), valid);
    require(valid);
    return show(Spreading::final_exponentiation(f).value);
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
  std::size_t wanted_batch_ = 1, batch_ = 1, place_ = 0, turn_ = 0;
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

template <class Curve>
void serve_in_active_form(const Engine& engine) {
  in_active_form(std::type_identity<Curve>(),
                 [&](auto form) { serve<typename decltype(form)::type>(engine); });
}

}  // namespace

int main(int argc, char** argv) try {
  testing::use_backend_from_environment();
  const CurveInfo* const curve = argc == 2 ? find_curve(argv[1]) : nullptr;
  if (curve == nullptr || sodium_init() < 0) return 2;
#define SERVER(name) serve_in_active_form<name::Curve<>>,
  const std::array servers = {CPABE_FOR_EACH_CURVE(SERVER)};
  servers.at(curve - all_curves().data())(curve->engine());
  return 0;
} catch (const std::exception& error) {
  std::cerr << "probe: " << error.what() << '\n';
  return 1;
}
