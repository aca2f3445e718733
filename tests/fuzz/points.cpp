// An element of a group. The first byte chooses the curve and the group.
#include "abe/material.hpp"
#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {

void fuzz_points(ByteView input) {
  if (input.empty()) return;
  constexpr std::array curves = {"bls12-381", "bn254",     "bls12-461", "bls24-509", "kss18-638",
                                 "kss18-511", "bls24-637", "cp-80",     "mnt-80",    "type-a"};
  const CurveInfo* const curve = find_curve(curves[input[0] / 3 % curves.size()]);
  if (curve == nullptr) return;  // a build for tests may leave it out
  const Engine& engine = curve->engine();
  const auto name = static_cast<abe::GroupName>(input[0] % 3);
  const Group& group = group_of(engine, name);
  SecretBytes bytes(input.begin() + 1, input.end());
  bytes.resize(group.encoded_size());

  Choice valid = Choice::yes();
  const Elements one = group.decode(bytes, valid);
  if (!valid.reveal()) return;
  promise(group.encode(one) == bytes, "an element has one encoding");
  const bool member = group.are_generators(one).reveal();

  if (name == abe::GroupName::g2) {
    engine.pair({engine.g1().generator(), one, {}, {}}, valid);
    promise(valid.reveal() == member, "the Miller loop's check agrees");
  }
  if (name != abe::GroupName::gt && bytes.back() % 8 == 0) {
    SecretBytes eight;
    for (int i = 0; i < 8; ++i) append(eight, bytes);
    Choice all = Choice::yes();
    const Elements in_lanes = group.decode(eight, all);
    promise(all.reveal() && group.encode(in_lanes) == eight, "lanes decode the same");
    promise(group.are_generators(in_lanes).reveal() == member, "lanes check the same");
  }
  if (!member) return;
  // Outside the group, the endomorphism that multiplies would give something else.
  const Scalar k = engine.scalars().from_bytes(bytes), back = engine.scalars().invert(k);
  promise(group.encode(group.multiply(group.multiply(one, {&k, 1}), {&back, 1})) == bytes,
          "a member has the group's order");
}

}  // namespace cpabe::fuzz
