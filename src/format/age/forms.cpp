#include "format/age/forms.hpp"

#include "base/bech32.hpp"
#include "base/text.hpp"
#include "format/file_kind.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "format/stored_values.hpp"
#include "io/text_file.hpp"

namespace cpabe::format {
namespace {

constexpr std::string_view recipient_prefix = "age1cpabe", identity_prefix = "AGE-PLUGIN-CPABE-";

SecretBytes decoded(std::string_view prefix, std::string_view text) {
  auto data = from_bech32(prefix, text);
  if (data) return std::move(*data);
  throw Error(Reason::age_text_damaged, "damaged: its checksum does not match");
}

std::string encoded_recipient(Json document, const policy::Node& policy) {
  document["policy"] = to_json(policy);
  return std::string(text_of(to_bech32(recipient_prefix, bytes_of(to_line(document)))));
}

std::size_t version_for(const policy::Node& policy) { return has_negation(policy) ? 2 : 1; }

std::size_t version_for(const AgeRecipient& recipient) {
  return std::max(recipient.key.parameters.version(), version_for(recipient.policy));
}

AgeFollower read_follower(Fields& fields) {
  AgeFollower follower;
  follower.path = fields.text("follow");
  if (!follower.path.starts_with('/') || follower.path.find('\0') != std::string::npos) {
    throw malformed("it does not name the public key by an absolute path");
  }
  fields.hex("fingerprint", follower.fingerprint);
  follower.policy = read_tree(fields.get("policy"));
  fields.optional("ext");
  fields.finish();
  return follower;
}

}  // namespace

std::string write_age_recipient(const AgeRecipient& recipient) {
  Json document = document_of(FileKind::age_recipient, version_for(recipient));
  recipient.key.parameters.add_to(document);
  recipient.key.state.add_to(document);
  return encoded_recipient(std::move(document), recipient.policy);
}

std::string write_age_recipient(const AgeFollower& follower) {
  Json document = document_of(FileKind::age_recipient, version_for(follower.policy));
  document["follow"] = follower.path;
  document["fingerprint"] = to_hex(follower.fingerprint);
  return encoded_recipient(std::move(document), follower.policy);
}

std::variant<AgeRecipient, AgeFollower> read_any_age_recipient(std::string_view text) {
  const Json document = parse_json(text_of(decoded(recipient_prefix, text)));
  Fields fields(document, "the recipient");
  const std::size_t version = check_preamble(fields, FileKind::age_recipient);
  if (document.contains("follow")) {
    AgeFollower follower = read_follower(fields);
    require_version(version, version_for(follower.policy));
    return follower;
  }
  AgeRecipient recipient;
  recipient.key.parameters = Parameters::read(fields);
  recipient.key.state = PublishedState::read(fields);
  recipient.policy = read_tree(fields.get("policy"));
  fields.optional("ext");
  fields.finish();
  require_version(version, version_for(recipient));
  const PublishedState& state = recipient.key.state;
  if (recipient.key.parameters.scheme->is_identity_based() &&
      (state.expiry || !state.revoked.empty())) {
    throw malformed("its scheme has no revocation and no expiry");
  }
  return recipient;
}

SecretBytes write_age_identity(ByteView contents) { return to_bech32(identity_prefix, contents); }

SecretBytes read_age_identity(std::string_view text) { return decoded(identity_prefix, text); }

bool holds_master_identity(io::Source& file) {
  const SecretBytes bytes = io::decode_text(io::read_up_to(file, max_document_bytes));
  for (std::string_view rest = text_of(bytes); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (!trimmed(line).starts_with("AGE-PLUGIN-CPABE-1")) continue;
    try {
      if (identify(read_age_identity(trimmed(line))) == FileKind::master_key) return true;
    } catch (const Error&) {
      continue;  // another line may be undamaged
    }
  }
  return false;
}

Bytes write_age_stanza(const Stanza& stanza) {
  Bytes bytes;
  append(bytes, bytes_of(to_line(to_json(stanza)) + "\n"));
  append(bytes, stanza.body);
  return bytes;
}

Stanza read_age_stanza(std::string_view version, ByteView bytes) {
  const std::size_t end = text_of(bytes).find('\n');
  if (end == std::string_view::npos || bytes.size() > max_document_bytes) {
    throw malformed("a stanza has no first line, or is too large");
  }
  const Json object = parse_json(text_of(bytes.first(end)));
  const ByteView body = bytes.subspan(end + 1);
  if (Fields(object, "stanza").count("length") != body.size()) {
    throw malformed("a stanza is not as long as it says");
  }
  Stanza stanza = read_stanza(object, body, Container::age);
  if (stanza.is_known() && version != std::to_string(stanza.version())) {
    throw malformed("a stanza's version does not fit its fields");
  }
  return stanza;
}

}  // namespace cpabe::format
