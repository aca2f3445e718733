#include "core/policy_text.hpp"

#include "base/text.hpp"
#include "format/file_kind.hpp"
#include "io/text_file.hpp"
#include "policy/classic.hpp"
#include "policy/doubts.hpp"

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
  const auto is_declared = [&](const policy::Leaf& leaf) {
    return format::declares(declared, leaf.attribute());
  };
  return parse_across(context, letter_case, is_declared, labels);
}

policy::Node PolicyText::parse_across(const Context& context, policy::Case letter_case,
                                      const policy::IsDeclared& is_declared,
                                      const policy::AuthorityLabels& labels) const {
  // It would parse, as a flag that nobody has, but is surely meant as standard input.
  if (text == "-") throw Error(Reason::dash_as_policy, "'-' is not a policy");
  const policy::Reading reading{letter_case, policy::DateOrder::unknown, &context.clock, &labels};
  policy::Parsed parsed =
      concerning(origin, [&] { return policy::parse(text, reading, comments, is_declared); });
  if (parsed.doubt) throw parsed.doubt->about(origin);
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

void refuse_doubtful_attributes(const Strings& texts, const policy::Reading& reading,
                                const format::Declarations& declared) {
  for (const std::string& text : texts) {
    const policy::Attribute attribute = policy::parse_attribute(text, reading);
    if (format::declares(declared, attribute)) continue;
    const bool name_is_declared = declared.contains({{attribute.name}, true});
    if (auto doubt = doubt_about_argument(text, attribute, name_is_declared))
      throw std::move(*doubt);
  }
}

}  // namespace cpabe::ops
