#include "format/keys/share.hpp"

#include <sodium/crypto_stream_chacha20.h>

#include <stdexcept>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "format/keys/secret_document.hpp"
#include "format/keys/shamir.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

Digest hash_of_share(const ShareSet& set, std::size_t number, ByteView value) {
  const Digest hash = Transcript("share").bytes(set.id).number(number).bytes(value).digest();
  mark_public(hash);
  return hash;
}

// The box is signed, and the hash of f(0) that ends it tells a wrong key, so a stream cipher is
// enough. Its key serves once.
SecretBytes with_key_stream(const ShareSet& set, const Secret& shared, ByteView text) {
  const Secret key = Transcript("share-key").bytes(set.id).bytes(shared).secret();
  const std::array<std::uint8_t, crypto_stream_chacha20_ietf_NONCEBYTES> nonce{};
  SecretBytes result(text.size());
  crypto_stream_chacha20_ietf_xor(result.data(), text.data(), text.size(), nonce.data(),
                                  key.data());
  return result;
}

Json clear_fields(const Share& share) {
  const ShareSet& set = share.set;
  Json document = document_of(FileKind::share);
  document["number"] = share.number;
  document["threshold"] = set.threshold;
  document["set"] = to_hex(set.id);
  set.parameters.add_to(document);
  document["hashes"] = hashes_to_json(set.hashes);
  document["box"] = to_base64(set.box);
  document["signature"] = to_base64(set.signature);
  document["protection"] = protection_to_json(share.protection);
  return document;
}

bool is_sharing(std::size_t threshold, std::size_t count) {
  return 2 <= threshold && threshold <= count && count <= most_shares;
}

ShareSet read_share_set(Fields& fields) {
  ShareSet set{Parameters::read(fields)};
  fields.hex("set", set.id);
  set.threshold = fields.count("threshold");
  if (!is_sharing(set.threshold, fields.array("hashes").size())) {
    throw malformed("its threshold does not suit its number of shares");
  }
  set.hashes = read_hashes(fields.get("hashes"), "hashes");
  const Parameters& parameters = set.parameters;
  set.box = fields.base64(
      "box", abe::encoded_size(parameters.engine(), parameters.scheme->master_shape()) +
                 sizeof(Secret) + sizeof(Digest));
  fields.base64("signature", set.signature);
  return set;
}

Error altered_share(const std::string& cause) {
  return {Reason::damaged, "the share was altered: " + cause,
          "use another share, or a backup of this one"};
}

void require_its_hash(const Share& share) {
  if (hash_of_share(share.set, share.number, share.secret) == share.set.hashes.at(share.number - 1))
    return;
  throw altered_share("its secret does not match its hash");
}

}  // namespace

Digest ShareSet::digest() const {
  Transcript transcript("share-set");
  transcript.bytes(parameters.id()).bytes(id).number(threshold).number(hashes.size());
  for (const Digest& hash : hashes) transcript.bytes(hash);
  return transcript.bytes(box).digest();
}

void Share::protect(const Passphrase& passphrase) {
  protect_secret(*this, passphrase, clear_fields);
}

bool Share::unlock(const Passphrase& passphrase) {
  if (!unlock_secret(*this, passphrase, clear_fields)) return false;
  require_its_hash(*this);
  return true;
}

void check_sharing(std::size_t threshold, std::size_t count) {
  if (is_sharing(threshold, count)) return;
  throw Error(
      Reason::invalid,
      "a master key cannot be split so that it needs " + std::to_string(threshold) + " of " +
          counted(count, "share"),
      "the threshold is at least 2, and no more than the number of shares, which is at most " +
          std::to_string(most_shares));
}

std::vector<Share> split_into_shares(const SecretKey& master, std::size_t threshold,
                                     std::size_t count) {
  check_sharing(threshold, count);
  const StackWiper wiper;
  const Signer signer(master.signing_seed());
  const std::vector<Secret> values = random_sharing(threshold, count);
  ShareSet set{master.parameters, {}, threshold};
  fill_random(set.id);
  for (std::size_t number = 1; number <= count; ++number) {
    set.hashes.push_back(hash_of_share(set, number, values[number]));
  }
  append(set.box, with_key_stream(set, values[0], master.secret));
  append(set.box, hash_of_share(set, 0, values[0]));
  mark_public(set.box);
  set.signature = signer.sign(set.digest());
  mark_public(set.signature);

  std::vector<Share> shares;
  for (std::size_t number = 1; number <= count; ++number) {
    shares.push_back({set, number, {values[number].begin(), values[number].end()}});
  }
  return shares;
}

SecretKey combine_shares(std::span<const Share> shares) {
  const StackWiper wiper;
  std::vector<SharingPoint> points;
  for (const Share& share : shares) {
    if (share.protection) throw std::logic_error("the share is still locked");
    std::ranges::copy(share.secret, points.emplace_back(SharingPoint{share.number, {}}).y.begin());
  }
  const Secret shared = interpolate_at_zero(points);
  const ShareSet& set = shares.front().set;
  const ByteView box = set.box;
  if (!std::ranges::equal(hash_of_share(set, 0, shared), box.last(sizeof(Digest)))) {
    throw Error(Reason::damaged, "they do not combine to the master key",
                "give enough shares of one set");
  }
  return {set.parameters, std::nullopt, false,
          with_key_stream(set, shared, box.first(box.size() - sizeof(Digest)))};
}

SecretBytes write_share(const Share& share) {
  Json document = clear_fields(share);
  return write_secret_document(document, share.secret);
}

Share read_share(std::string_view text) {
  SecretDocument document(text);
  Fields fields(document.json, "the share");
  check_preamble(fields, FileKind::share);
  Share share{read_share_set(fields), fields.count("number")};
  share.protection = read_protection(fields);
  share.secret = document.finish(fields);
  if (share.secret.size() != sizeof(Secret) + (share.protection ? Protection::overhead : 0)) {
    throw malformed("its secret has the wrong size");
  }
  const ShareSet& set = share.set;
  if (!verifies(set.signature, set.digest(), set.parameters.signing_key)) {
    throw altered_share("its signature does not verify");
  }
  if (share.number < 1 || share.number > set.hashes.size()) {
    throw altered_share("its set has no share of that number");
  }
  if (!share.protection) require_its_hash(share);
  return share;
}

}  // namespace cpabe::format
