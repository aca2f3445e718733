#include "constant_time/signing.hpp"

#include <stdexcept>

#include "format/keys/key_making.hpp"
#include "format/payload/payload.hpp"
#include "memory_streams.hpp"

namespace cpabe::testing {

// The authority's seed, the signer's, the file key and the contents are all secret while the file
// is written. Reading it back is a control, in which only libsodium would see a secret.
void exercise_signing(void (*require_tainted)(ByteView)) {
  const format::SecretKey master =
      format::make_master_key(*abe::all_schemes()[0], all_curves()[0], policy::Case::folded);
  require_tainted(master.signing_seed());
  const auto key = format::SigningKey::issue(master, {"ana", {{{"manager"}}, 1}});
  require_tainted(key.secret);

  for (const bool padded : {false, true}) {
    const auto form = format::PayloadFormat::fresh(false, true, padded);
    const Secret file_key = random_secret();
    const Bytes contents(format::chunk_size + 1000, 'x');
    mark_secret(contents);
    const format::Signer signer = key.signer();
    const format::SignedStatement statement({key.certificate, 0, false, padded}, signer);
    mark_secret(statement.digest());
    MemorySource in(contents, true);
    MemorySink sealed;
    format::Payload(form, file_key, statement, signer).encrypt(in, sealed, 0);
    require_tainted(sealed.bytes);

    for (const ByteView bytes : std::array<ByteView, 3>{sealed.bytes, file_key, contents}) {
      mark_public(bytes);
    }
    MemorySource file(sealed.bytes, true);
    io::Lookahead source(file);
    MemorySink opened;
    const auto payload = format::Payload::open(form, file_key, source);
    payload.decrypt(source, opened);
    if (opened.bytes != contents || !payload.statement()->certificate.is_from(master.parameters)) {
      throw std::runtime_error("a signed payload does not read back");
    }
  }
}

}  // namespace cpabe::testing
