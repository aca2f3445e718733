#include "core/signing/sender.hpp"

#include "core/signing/demand.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::ops {

Sender read_sender(io::Source& file, const std::string& name, const AskPassphrase& ask) {
  return concerning(name, [&] {
    auto key = std::make_shared<format::SigningKey>(format::read_signing_key(file));
    unlock_by(ask, *key, name);
    key->signer();  // throws if the secret is another's
    return Sender(std::move(key));
  });
}

void check_sender(const Context& context, const format::SigningKey& key,
                  const Recipients& recipients) {
  const format::Certificate& certificate = key.certificate;
  std::optional<std::string> lapse = lapse_of(certificate.holder, {}, context.clock);
  for (const Recipient& recipient : recipients.all()) {
    if (lapse || recipient.id() != certificate.authority) continue;
    lapse = lapse_of(certificate.holder, recipient.key().state, context.clock);
  }
  if (!lapse) return;
  // The value tells a front end that the key is the writer's own.
  throw Error(Reason::signer_revoked, signer_in_words(certificate.holder) + " " + *lapse)
      .with_values({certificate.holder.name.value()});
}

format::Payload new_payload(const Context& context, const format::Header& header,
                            const Secret& file_key, const Sender& sender,
                            const std::optional<std::string>& bound_context) {
  if (!sender) return {header.payload, file_key, bound_context};
  const auto now = std::chrono::floor<std::chrono::seconds>(context.clock.now());
  const auto seconds = std::max<std::int64_t>(now.time_since_epoch().count(), 0);
  format::Signer signer = sender->signer();
  format::SignedStatement statement(
      {sender->certificate, static_cast<std::uint64_t>(seconds), header.payload.compressed,
       header.payload.padded, format::Addressees::of(header.stanzas)},
      signer, {header.payload.holds, bound_context});
  return {header.payload, file_key, std::move(statement), std::move(signer), bound_context};
}

}  // namespace cpabe::ops
