#include "ops/policy_text.hpp"

#include "base/text.hpp"
#include "format/file_kind.hpp"
#include "io/input_file.hpp"
#include "io/text_file.hpp"
#include "policy/classic.hpp"

namespace cpabe::ops {

PolicyText PolicyText::from_file(const std::string& path) {
  const std::string shown = io::InputFile::shown(path);
  return concerning(shown, [&] {
    constexpr std::size_t largest = 4 * format::max_document_bytes;
    io::InputFile file(path);
    const SecretBytes bytes = io::read_up_to(file, largest);
    // An error in a policy shows its line, which must never be a line of a key.
    const format::FileKind kind = format::identify(bytes);
    if (kind != format::FileKind::unknown && kind != format::FileKind::empty &&
        !text_of(bytes).starts_with("ssh-")) {
      throw wrong_kind(kind, "a policy", "name a text file that holds the policy");
    }
    if (bytes.size() > largest) {
      throw Error(Reason::invalid, "is too large for a policy",
                  "see the limits in cpabe-policy(7)");
    }
    return PolicyText{
        io::decode_document(std::string(text_of(bytes)), std::nullopt, 3 * largest).text, shown};
  });
}

PolicyText PolicyText::as_classic() const {
  return {policy::from_classic(text), origin, policy::Comments::none};
}

policy::Node PolicyText::parse(const Context& context, policy::Case letter_case) const {
  // It would be a sound policy, for a flag that nobody has.
  if (text == "-") throw Error(Reason::dash_as_policy, "'-' is not a policy");
  const policy::Reading reading{letter_case, policy::DateOrder::unknown, &context.clock};
  policy::Parsed parsed =
      concerning(origin, [&] { return policy::parse(text, reading, comments); });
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
