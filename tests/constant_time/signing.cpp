#include "constant_time/signing.hpp"

#include <stdexcept>

#include "format/keys/key_making.hpp"
#include "format/payload/payload.hpp"
#include "format/record/record_cipher.hpp"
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
    auto form = format::PayloadFormat::fresh(false, true, padded);
    const Secret file_key = random_secret();
    const format::Binding binding{.context = padded ? "row 7" : std::optional<std::string>()};
    form.bind(binding, file_key);
    const Bytes contents(format::chunk_size + 1000, 'x');
    mark_secret(contents);
    const format::Signer signer = key.signer();
    const format::SignedStatement statement({key.certificate, 0, false, padded}, signer, binding);
    mark_secret(statement.digest());
    MemorySource in(contents, true);
    MemorySink sealed;
    format::Payload(form, file_key, statement, signer, binding.context)
        .encrypting(in, sealed, 0)
        .run();
    require_tainted(sealed.bytes);

    for (const ByteView bytes : std::array<ByteView, 3>{sealed.bytes, file_key, contents}) {
      mark_public(bytes);
    }
    MemorySource file(sealed.bytes, true);
    io::Lookahead source(file);
    MemorySink opened;
    const auto payload = format::Payload::open(form, file_key, source, binding.context);
    payload.decrypting(source, opened).run();
    if (opened.bytes != contents || !payload.statement()->certificate.is_from(master.parameters)) {
      throw std::runtime_error("a signed payload does not read back");
    }
  }
}

// The same for records: the data key, the signer's seed, the data and the context are secret.
void exercise_records(void (*require_tainted)(ByteView)) {
  for (const int form : {0, 1, 2, 3}) {
    const bool padded = (form & 1) != 0;
    const Secret data_key = random_secret();
    const format::Signer signer(random_secret());
    std::optional<format::RecordSigning> signing;
    if ((form & 2) != 0) signing = {{}, signer.verifying_key(), signer};
    const Bytes nonce(format::record_nonce_size), data(49, 'x'), context(9, 'y');
    mark_secret(data);
    mark_secret(context);
    const SecretBytes record =
        format::RecordCipher(data_key, padded, signing).seal(nonce, data, text_of(context));
    // A store is asked by the id, so that must not be a secret.
    if (format::data_key_of(record) == format::DataKeyId{}) throw std::runtime_error("no id");
    require_tainted(ByteView(record).last(format::tag_size));

    for (const ByteView bytes : std::array<ByteView, 4>{record, data_key, data, context}) {
      mark_public(bytes);
    }
    const format::RecordCipher reader(data_key, padded, signing);
    if (!std::ranges::equal(reader.open(record, text_of(context)), data)) {
      throw std::runtime_error("a record does not read back");
    }
  }
}

}  // namespace cpabe::testing
