#include "core/policy_text.hpp"

#include "base/text.hpp"
#include "format/file_kind.hpp"
#include "io/text_file.hpp"
#include "policy/classic.hpp"

namespace cpabe::ops {

namespace {

// An error in a policy shows its line, which must never be a line of a key.
void refuse_unless_policy_file(ByteView bytes) {
  const format::FileKind kind = format::identify(bytes);
  if (kind == format::FileKind::unknown || kind == format::FileKind::empty) return;
  // A policy may begin with a flag such as ssh-admins. In an SSH key, base64 follows the type.
  const SecretBytes decoded = io::decode_text(bytes);
  const std::string_view text = trimmed(text_of(decoded));
  if (kind == format::FileKind::pem_file && text.starts_with("ssh-") &&
      text.find(" AAAA") == text.npos)
    return;
  throw wrong_kind(kind, "a policy", "name a text file that holds the policy");
}

}  // namespace

PolicyText PolicyText::read(io::Source& file, const std::string& name,
                            const std::optional<std::string>& encoding) {
  return concerning(name, [&] {
    constexpr std::size_t largest = 4 * format::max_document_bytes;
    const SecretBytes bytes = io::read_up_to(file, largest);
    refuse_unless_policy_file(bytes);
    if (bytes.size() > largest) {
      throw Error(Reason::invalid, "is too large for a policy",
                  "see the limits in cpabe-policy(7)");
    }
    return PolicyText{io::decode_document(std::string(text_of(bytes)), encoding, 2 * largest),
                      name};
  });
}

PolicyText PolicyText::as_classic() const {
  return {policy::from_classic(text), origin, policy::Comments::none};
}

policy::Node PolicyText::parse(const Context& context, policy::Case letter_case,
                               const format::Declarations& declared,
                               const policy::AuthorityLabels& labels) const {
  // It would parse, as a flag that nobody has, but is surely meant as standard input.
  if (text == "-") throw Error(Reason::dash_as_policy, "'-' is not a policy");
  const policy::Reading reading{letter_case, policy::DateOrder::unknown, &context.clock, &labels};
  policy::Parsed parsed =
      concerning(origin, [&] { return policy::parse(text, reading, comments); });
  if (!is_closed(declared))
    std::ranges::move(parsed.flags_after_values, std::back_inserter(parsed.warnings));
  for (const std::string& warning : parsed.warnings) {
    context.warn(Error(Reason::doubtful_policy, warning).about(origin));
  }
  return std::move(parsed.tree);
}

std::vector<policy::Attribute> read_attributes(const Strings& texts,
                                               const policy::Reading& reading) {
  std::vector<policy::Attribute> attributes;
  for (const std::string& text : texts) {
    attributes.push_back(concerning("attribute " + in_quotes(text),
                                    [&] { return policy::parse_attribute(text, reading); }));
  }
  remove_repeats(attributes);
  return attributes;
}

}  // namespace cpabe::ops
