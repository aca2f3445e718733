// Shares of a master key: any `threshold` of them give it back, and fewer tell nothing of it.
#pragma once

#include "format/keys/secret_key.hpp"
#include "format/keys/signature.hpp"

namespace cpabe::format {

inline constexpr std::size_t most_shares = 255;

// What all the shares of one split hold. The authority signs it, so each share can be checked on
// its own, and an altered one is named however few others there are.
struct ShareSet {
  Parameters parameters;
  std::array<std::uint8_t, 16> id{};
  std::size_t threshold = 0;
  std::vector<Digest> hashes = {};  // one for each share
  Bytes box = {};                   // the master key's secret, encrypted under what is shared
  Signature signature = {};

  Digest digest() const;  // of all but the signature
};

struct Share {
  ShareSet set;
  std::size_t number = 0;   // from 1
  SecretBytes secret = {};  // a scalar; encrypted if there is protection
  std::optional<Protection> protection = {};

  void protect(const Passphrase& passphrase);
  // False for a wrong passphrase. Throws if the secret is not the one that the set has signed.
  bool unlock(const Passphrase& passphrase);
};

// Throws unless 2 <= threshold <= count <= most_shares.
void check_sharing(std::size_t threshold, std::size_t count);
// `master` is unlocked.
std::vector<Share> split_into_shares(const SecretKey& master, std::size_t threshold,
                                     std::size_t count);
// The shares are unlocked, and their numbers differ. Nothing counts or compares them: too few, or
// ones of several sets, give a key that does not open the first one's box, and that is thrown.
SecretKey combine_shares(std::span<const Share> shares);

SecretBytes write_share(const Share& share);

// From UTF-8. Throws unless the checksum and the signature hold and, if there is no passphrase, the
// secret has its hash.
Share read_share(std::string_view text);

}  // namespace cpabe::format
