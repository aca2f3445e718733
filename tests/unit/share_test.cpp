// Attacks on shares of a master key, past every check that the commands make.
#include "format/keys/share.hpp"

#include "format/keys/key_making.hpp"
#include "format/keys/shamir.hpp"
#include "testing.hpp"

namespace cpabe::testing {
namespace {

using format::Share;
using format::SharingPoint;

Secret small_scalar(std::uint8_t value) {
  Secret scalar{};
  scalar[0] = value;
  return scalar;
}

TEST_CASE("interpolation finds the constant term") {
  // 7 + 3x + 2x^2
  const std::vector<SharingPoint> points = {
      {5, small_scalar(72)}, {1, small_scalar(12)}, {2, small_scalar(21)}};
  CHECK(format::interpolate_at_zero(points) == small_scalar(7));
}

TEST_CASE("exactly the sets that reach the threshold give the shared value") {
  constexpr std::size_t count = 6;
  for (std::size_t threshold = 2; threshold <= count; ++threshold) {
    const std::vector<Secret> values = format::random_sharing(threshold, count);
    CHECK(values[0] != format::random_sharing(threshold, count)[0]);
    for (unsigned set = 1; set < 1U << count; ++set) {
      std::vector<SharingPoint> points;
      for (std::size_t x = 1; x <= count; ++x) {
        if ((set >> (x - 1) & 1) != 0) points.push_back({x, values[x]});
      }
      CHECK((format::interpolate_at_zero(points) == values[0]) == (points.size() >= threshold));
    }
  }
}

TEST_CASE("too few, mixed, repeated or altered shares give no master key") {
  const format::SecretKey master =
      format::make_master_key(*abe::all_schemes()[0], all_curves()[0], policy::Case::folded);
  const std::vector<Share> ours = split_into_shares(master, 3, 5),
                           theirs = split_into_shares(master, 3, 5);
  // The attacker makes the box end with the hash of whatever they have found, so the decryption
  // goes ahead, and only the mathematics is left.
  const auto recovers = [&](std::vector<Share> shares) {
    std::vector<SharingPoint> points;
    for (const Share& share : shares) {
      std::ranges::copy(share.secret,
                        points.emplace_back(SharingPoint{share.number, {}}).y.begin());
    }
    format::ShareSet& set = shares[0].set;
    const Digest hash = Transcript("share")
                            .bytes(set.id)
                            .number(0)
                            .bytes(format::interpolate_at_zero(points))
                            .digest();
    std::ranges::copy(hash, MutableBytes(set.box).last(hash.size()).begin());
    const format::SecretKey found = combine_shares(shares);
    const bool is_master = found.secret == master.secret;
    CHECK(complaint_of([&] { check_in_full(found); }).empty() == is_master);
    return is_master;
  };
  Share renumbered = ours[0], altered = ours[2];
  renumbered.number = 3;
  altered.secret[0] ^= 1;

  CHECK(recovers({ours[0], ours[1], ours[2]}));
  CHECK(recovers({theirs[4], theirs[1], theirs[2]}));
  CHECK_FALSE(recovers({ours[0], ours[1]}));
  CHECK_FALSE(recovers({ours[0], ours[1], theirs[2]}));
  CHECK_FALSE(recovers({ours[0], ours[1], theirs[2], theirs[3]}));
  CHECK_FALSE(recovers({ours[0], ours[1], ours[0]}));
  CHECK_FALSE(recovers({ours[0], ours[1], renumbered}));
  CHECK_FALSE(recovers({ours[0], ours[1], altered}));
  CHECK(
      mentions(complaint_of([&] { combine_shares(std::span(ours).first(2)); }), "do not combine"));

  const std::vector<Share> most = split_into_shares(master, 255, 255);
  CHECK(combine_shares(most).secret == master.secret);
}

}  // namespace
}  // namespace cpabe::testing
