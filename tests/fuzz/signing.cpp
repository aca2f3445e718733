// A signing key, and what a hostile signer can put under good tags and signatures: a statement with
// its certificate, and after the first newline a chunk with its count.
#include <sodium/crypto_aead_chacha20poly1305.h>

#include "base/base64.hpp"
#include "core/signing/demand.hpp"
#include "files/public_keys.hpp"
#include "format/keys/key_files.hpp"
#include "format/stored_values.hpp"
#include "fuzz/fuzz.hpp"
#include "fuzz/mending.hpp"

namespace cpabe::fuzz {
namespace {

void read_key_for_signing(ByteView input) {
  MemorySource file(input, true);
  format::SigningKey key;
  if (!accepts([&] { key = format::read_signing_key(file); })) return;
  promise(key.certificate.is_from(key.parameters), "a signing key has its authority's certificate");
  const SecretBytes written = write_signing_key(key);
  promise(write_signing_key(format::read_signing_key(text_of(written))) == written,
          "a signing key reads back");
  if (!key.protection) accepts([&] { key.signer(); });
}

void append_sealed(Bytes& payload, const Secret& key, bool last, Bytes plain,
                   const Digest& digest) {
  append(plain, format::Signer(Secret{}).sign(digest));
  std::array<std::uint8_t, 12> nonce{};
  nonce.back() = last ? 1 : 0;
  Bytes sealed(plain.size() + format::tag_size);
  crypto_aead_chacha20poly1305_ietf_encrypt(sealed.data(), nullptr, plain.data(), plain.size(),
                                            nullptr, 0, nullptr, nonce.data(), key.data());
  append(payload, sealed);
}

// The signer's seed is all zeros, and the first line may spell its key as <key>.
Bytes signed_payload(std::string line, ByteView chunk, const format::PayloadFormat& form) {
  if (const std::size_t at = line.find("<key>"); at != line.npos) {
    line.replace(at, 5, to_base64(format::Signer(Secret{}).verifying_key()));
  }
  Digest authority{};
  accepts([&] {
    const Json statement = parse_json(line);
    Fields(Fields(statement, "statement").get("certificate"), "it").hex("fingerprint", authority);
  });
  Bytes statement(32), payload(4);
  append(statement, bytes_of(line));
  statement.resize((statement.size() / format::statement_granule + 1) * format::statement_granule,
                   ' ');
  store_big_endian(payload, statement.size());

  Transcript transcript("payload");
  transcript.bytes(Secret{}).bytes(form.nonce).text(format::cipher_name).text("none");
  const Secret key = transcript.number(1).number(1).secret();
  const Digest d = Transcript("statement").bytes(statement).digest();
  append_sealed(payload, Transcript("statement-key").bytes(key).secret(), false, statement,
                Transcript("signed-statement").bytes(authority).bytes(d).digest());
  append_sealed(payload, key, true, {chunk.begin(), chunk.end()},
                Transcript("signed-chunk")
                    .bytes(authority)
                    .bytes(d)
                    .number(0)
                    .number(1)
                    .bytes(chunk)
                    .digest());
  return payload;
}

const ops::TrustedSigners& sample_signers() {
  static const ops::TrustedSigners signers = [] {
    ops::Guard guard;
    const ops::RecipientRequest request{{sample_path("waters/bn254/public.json")}, {}};
    return ops::TrustedSigners(context(), ops::load_recipients(context(), guard, request),
                               {.name = "ana", .allow_revoked = true});
  }();
  return signers;
}

void read_signed(ByteView input) {
  const std::size_t end = std::min(text_of(input).find('\n'), input.size());
  const ByteView chunk = input.subspan(std::min(end + 1, input.size()));
  const format::Header header{{false, {}, true, true}, {}};
  const Bytes sealed =
      signed_payload(std::string(text_of(input.first(end))), chunk, header.payload);
  const ops::TrustedSigners& signers = sample_signers();
  accepts([&] {
    MemorySource file(sealed, true);
    io::Lookahead in(file);
    const auto payload = format::Payload::open(header.payload, {}, in);
    const format::Statement& statement = *payload.statement();
    const Json certificate = statement.certificate.to_json();
    promise(format::Certificate::read(certificate).to_json() == certificate,
            "a certificate reads back");
    promise(!accepts([&] { signers.require(context(), header, &statement); }),
            "no signer passes whom the authority has not certified");
    context().warn({Reason::signed_for_others, ops::signer_in_words(statement.certificate.holder) +
                                                   statement.time_in_words() +
                                                   statement.addressees.in_words()});
    MemorySink out;
    payload.decrypting(in, out).run();
    promise(out.bytes.size() == load_big_endian(chunk.first(4)) &&
                text_of(chunk.subspan(4)).starts_with(text_of(out.bytes)),
            "the contents are as many bytes as the count says");
  });
}

}  // namespace

void fuzz_signing(ByteView input) {
  read_key_for_signing(input);
  accepts([&] {
    Json document = parse_json(text_of(input));
    mend_checksum(document);
    read_key_for_signing(bytes_of(to_line(document)));
  });
  read_signed(input);
}

}  // namespace cpabe::fuzz
