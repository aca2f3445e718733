// A share of a master key: as it is, and as a hostile authority could sign it.
#include "base/base64.hpp"
#include "format/keys/key_files.hpp"
#include "fuzz/fuzz.hpp"
#include "fuzz/mending.hpp"

namespace cpabe::fuzz {
namespace {

std::string share_with_mended_checks(ByteView input) {
  Json share = parse_json(text_of(input));
  Transcript signed_set("share-set");
  signed_set.bytes(take_over_authority(share));
  std::array<std::uint8_t, 16> id;
  Fields(share, "share").hex("set", id);
  const std::size_t number = as_count(share["number"], "number"),
                    count = as_array(share["hashes"], "hashes").size();
  if (number >= 1 && number <= count) {
    share["hashes"][number - 1] = to_base64(
        Transcript("share").bytes(id).number(number).bytes(decoded(share["secret"])).digest());
  }
  signed_set.bytes(id).number(as_count(share["threshold"], "threshold")).number(count);
  for (const Json& hash : share["hashes"]) signed_set.bytes(decoded(hash));
  sign(share, signed_set.bytes(decoded(share["box"])).digest());
  mend_checksum(share);
  return to_line(share);
}

void read_one_share(ByteView input) {
  MemorySource file(input, true);
  format::Share share;
  if (!accepts([&] { share = format::read_share(file); })) return;
  const SecretBytes written = write_share(share);
  promise(write_share(format::read_share(text_of(written))) == written, "a share reads back");
  if (share.protection) return;
  promise(!accepts([&] { format::combine_shares({&share, 1}); }), "one share is not enough");
}

}  // namespace

void fuzz_shares(ByteView input) {
  read_one_share(input);
  std::string mended;
  if (accepts([&] { mended = share_with_mended_checks(input); })) read_one_share(bytes_of(mended));
}

}  // namespace cpabe::fuzz
