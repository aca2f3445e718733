// Requests, and attacks on sealed keys past every check that the commands make.
#include "format/keys/sealed_key.hpp"

#include "format/keys/key_making.hpp"
#include "testing.hpp"

namespace cpabe::testing {
namespace {

using format::Request;
using format::RequestKey;

TEST_CASE("no request survives a slip of one character") {
  const Request request = RequestKey::generate().request;
  const std::string text = request.text();
  CHECK(Request::parse(text) == request);
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (const char other : std::string_view("qpzry9x8gf2tvdw0s3jn54khce6mua7l1bio")) {
      std::string slipped = text;
      slipped[at] = other;
      if (complaint_of([&] { Request::parse(slipped); }).empty()) CHECK(slipped == text);
    }
    CHECK_FALSE(complaint_of([&] { Request::parse(std::string(text).erase(at, 1)); }).empty());
  }
}

TEST_CASE("a request has one spelling, and is no point of small order") {
  const auto is_refused = [](const Request& request) {
    return mentions(complaint_of([&] { Request::parse(request.text()); }), "no usable");
  };
  Request request = RequestKey::generate().request;
  CHECK_FALSE(is_refused(request));
  request.public_key.back() |= 0x80;
  CHECK(is_refused(request));
  CHECK(is_refused({{0}}));
  CHECK(is_refused({{1}}));
  CHECK_FALSE(is_refused({{9}}));
  request.public_key.fill(0xff);
  request.public_key.back() = 0x7f;
  for (const int low : {0xec, 0xed, 0xed + 9}) {  // p - 1, p, and the base point again
    request.public_key.front() = static_cast<std::uint8_t>(low);
    CHECK(is_refused(request));
  }
}

TEST_CASE("a sealed key opens only with its request's key, and only as its own authority's") {
  const auto new_master = [] {
    return format::make_master_key(*abe::all_schemes()[0], all_curves()[0], policy::Case::folded);
  };
  const format::SecretKey master = new_master();
  const format::SecretKey key = format::KeyMaker(master).issue({"ana", {attributes_of({"x"}), 1}});
  const RequestKey own = RequestKey::generate(), stolen = RequestKey::generate();
  const auto seal = [&](const format::SecretKey& content, const Secret& seed) {
    return format::read_sealed_key(write_sealed_key(content, own.request, seed));
  };
  const format::SealedKey sealed = seal(key, master.signing_seed());
  CHECK(sealed.open(own).secret == key.secret);
  CHECK(mentions(complaint_of([&] { sealed.open(stolen); }), "does not open"));

  format::SealedKey changed = sealed;
  changed.request = stolen.request;
  CHECK(mentions(complaint_of([&] { changed.open(stolen); }), "does not open"));
  changed = sealed;
  changed.box.back() ^= 1;
  CHECK(mentions(complaint_of([&] { changed.open(own); }), "does not open"));
  changed = sealed;
  changed.serial = 2;
  CHECK(mentions(complaint_of([&] { changed.open(own); }), "another serial"));
  changed = sealed;
  changed.parameters = new_master().parameters;
  CHECK(mentions(complaint_of([&] { changed.open(own); }), "authority that signed"));

  CHECK(mentions(complaint_of([&] { seal(key, random_secret()); }), "signature"));
}

}  // namespace
}  // namespace cpabe::testing
