#include "format/keys/request.hpp"

#include <sodium/crypto_scalarmult_curve25519.h>

#include <set>

#include "base/bech32.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/transcript.hpp"
#include "format/file_kind.hpp"

namespace cpabe::format {
namespace {

// Bech32 puts its separator, the last character here, after the prefix.
constexpr std::string_view request_prefix = request_start.substr(0, request_start.size() - 1);

bool is_line_spacing(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// X25519 ignores the top bit and reduces modulo 2^255 - 19. A ledger that bars a request compares
// bytes, so only the reduced form is accepted.
bool is_reduced(const std::array<std::uint8_t, 32>& little_endian) {
  std::array<std::uint8_t, 32> modulus;
  modulus.fill(0xff);
  modulus.front() = 0xed;
  modulus.back() = 0x7f;
  return std::lexicographical_compare(little_endian.rbegin(), little_endian.rend(),
                                      modulus.rbegin(), modulus.rend());
}

std::optional<Request> decode_request(std::string_view text) {
  const auto bytes = from_bech32(request_prefix, text);
  Request request;
  if (!bytes || bytes->size() != request.public_key.size()) return std::nullopt;
  std::copy(bytes->begin(), bytes->end(), request.public_key.begin());
  return request;
}

// Anyone could open what is sealed to such a point. Every X25519 scalar is a multiple of the
// cofactor, so any one finds it.
bool has_small_order(const Request& request) {
  std::array<std::uint8_t, 32> scalar{}, product;
  return crypto_scalarmult_curve25519(product.data(), scalar.data(), request.public_key.data()) !=
         0;
}

}  // namespace

Request Request::parse(std::string_view text) {
  std::string compact = ascii_lower(text);
  std::erase_if(compact, is_line_spacing);
  // What is no request may be a secret in the wrong place, so it is not shown.
  if (!compact.starts_with(request_start)) {
    throw Error(Reason::not_a_request,
                "is not a request, which begins with " + in_quotes(request_start));
  }
  const auto request = decode_request(compact);
  if (!request) {
    throw Error(Reason::not_a_request,
                "the request is mistyped or cut short, or other text follows it: its checksum does "
                "not match");
  }
  if (!is_reduced(request->public_key) || has_small_order(*request)) {
    throw Error(Reason::not_a_request, "the request holds no usable public key");
  }
  return *request;
}

Request Request::find_in(std::string_view text) {
  const std::string lower = ascii_lower(text);
  const std::size_t size = Request().text().size();
  std::set<std::string> found;
  for (std::size_t at = lower.find(request_start); at != lower.npos && found.size() < 2;
       at = lower.find(request_start, at)) {
    std::string compact;
    for (; at < lower.size() && compact.size() < size; ++at) {
      // A reply may have quoted each of its lines.
      if (!is_line_spacing(lower[at]) && lower[at] != '>') compact += lower[at];
    }
    found.insert(std::move(compact));
  }
  if (found.size() == 1) return parse(*found.begin());
  throw Error(Reason::not_a_request,
              found.empty() ? "holds no request, which begins with " + in_quotes(request_start)
                            : "holds several requests, and a key is sealed to one");
}

bool Request::is_in(std::string_view text) {
  return ascii_lower(text).find(request_start) != std::string::npos;
}

Request Request::read(std::string_view text) {
  const auto request = text.starts_with(request_start) ? decode_request(text) : std::nullopt;
  if (!request || !is_reduced(request->public_key)) throw malformed("its request is not valid");
  return *request;
}

std::string Request::text() const {
  return std::string(text_of(to_bech32(request_prefix, public_key)));
}

std::string Request::check_code() const {
  const Digest digest = Transcript("request-check").bytes(public_key).digest();
  std::vector<std::string> groups;
  for (std::size_t i = 0; i < 5; ++i) {
    const std::uint64_t group = load_big_endian(ByteView(digest).subspan(6 * i, 6)) % 100'000;
    groups.push_back(std::to_string(100'000 + group).substr(1));
  }
  return joined(groups, " ");
}

}  // namespace cpabe::format
