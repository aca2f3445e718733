#include "core/signing/demand.hpp"

#include "base/text.hpp"
#include "format/keys/key_name.hpp"
#include "policy/explain.hpp"

namespace cpabe::ops {
namespace {

void refuse_what_no_certificate_shows(const policy::Node& tree) {
  if (has_negation(tree)) {
    throw Error(Reason::invalid,
                "a demand for a signer cannot have a negation: a certificate need not list all "
                "that its holder is",
                "name the attributes that the signer must have");
  }
  if (has_labels(tree)) {
    throw Error(
        Reason::invalid, "a demand for a signer cannot name authorities: a certificate is from one",
        "leave out the labels, and give only the public keys of the authorities that you trust");
  }
}

}  // namespace

TrustedSigners::TrustedSigners(const Context& context, const Recipients& authorities,
                               SignerDemand demand)
    : demand_(std::move(demand)) {
  if (authorities.all().empty() || (!demand_.policy && !demand_.name)) {
    throw Error(Reason::invalid, "a demand for a signer needs a public key, and a policy or a name",
                "say whose signature you expect, and which authority vouches for it");
  }
  if (demand_.name) demand_.name = format::read_key_name(*demand_.name);
  for (const Recipient& trusted : authorities.all()) {
    const format::PublicKey& key = trusted.key();
    Voucher voucher{key, trusted.id(), std::nullopt};
    if (demand_.policy) {
      policy::Node tree = demand_.policy->parse(context, key.parameters.letter_case,
                                                key.state.declared, authorities.labels());
      concerning(demand_.policy->origin, [&] { refuse_what_no_certificate_shows(tree); });
      concerning(trusted.name(), [&] { require_declared(key.state.declared, tree); });
      voucher.policy = std::move(tree);
    }
    vouchers_.push_back(std::move(voucher));
  }
}

const TrustedSigners::Voucher& TrustedSigners::voucher_for(
    const format::Certificate& certificate) const {
  const auto voucher = std::ranges::find(vouchers_, certificate.authority, &Voucher::id);
  if (voucher == vouchers_.end()) {
    throw Error(Reason::signer_unwanted, "its signer's certificate is from another authority, " +
                                             to_hex(certificate.authority));
  }
  if (!certificate.is_from(voucher->key.parameters)) {
    throw Error(Reason::signature_forged,
                "forged: its signer's certificate is not signed by the authority");
  }
  return *voucher;
}

SignerReport TrustedSigners::require(const Context& context, const format::Header& header,
                                     const format::Statement* statement) const {
  if (statement == nullptr) throw Error(Reason::signature_missing, "is not signed");
  const Voucher& voucher = voucher_for(statement->certificate);
  const format::Holder& signer = statement->certificate.holder;
  const std::string start = "is signed with " + signer_in_words(signer);
  if (demand_.name &&
      format::comparable_name(*demand_.name) != format::comparable_name(signer.name.value())) {
    throw Error(Reason::signer_unwanted, start + ", and not by " + in_quotes(*demand_.name));
  }
  if (const policy::Holdings held(signer.credentials.attributes);
      voucher.policy && !held.satisfies(*voucher.policy)) {
    throw Error(Reason::signer_unwanted,
                start + ", but the signer " + held.shortfall(*voucher.policy));
  }
  SignerReport report = claim_of(header, *statement);
  report.lapse = lapse_of(signer, voucher.key.state, context.clock);
  if (report.lapse && !demand_.allow_revoked) {
    throw Error(Reason::signer_revoked, start + ", which " + *report.lapse);
  }
  report.verified = true;
  return report;
}

SignerReport claim_of(const format::Header& header, const format::Statement& statement) {
  return {statement.certificate.holder, statement.certificate.authority, statement.time_in_words(),
          statement.addressees.are_same_as(format::Addressees::of(header.stanzas))};
}

std::optional<std::string> lapse_of(const format::Holder& signer,
                                    const format::PublishedState& state, const Clock& clock) {
  const policy::Credentials& credentials = signer.credentials;
  if (state.revoked_signers.contains(credentials.serial)) return "is revoked";
  if (credentials.expires >= std::max(policy::today(clock), state.date)) return std::nullopt;
  return "expired after " + policy::format_date(credentials.expires);
}

std::string signer_in_words(const format::Holder& signer) {
  return "signing key " + std::to_string(signer.credentials.serial) + " (" +
         in_quotes(signer.name.value()) + ")";
}

}  // namespace cpabe::ops
