#include "files/age/export.hpp"

#include "base/text.hpp"
#include "files/age/age_recipients.hpp"
#include "files/io/input_file.hpp"
#include "files/output.hpp"
#include "format/age/forms.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

// Links are not resolved, so that one may be pointed at each new public key.
std::string path_to_follow(const std::string& given) {
  const std::string whole = os::is_absolute(given) ? given : os::join(os::resolved("."), given);
  std::string text = whole.substr(0, os::root_size(whole));
  for (const std::string_view name : split(std::string_view(whole).substr(text.size()), '/')) {
    if (!name.empty() && name != ".") text = os::join(text, name);
  }
  if (!os::is_regular_file(given) || text.starts_with("/proc/") || !is_utf8(text)) {
    throw Error(Reason::invalid, "a recipient can follow only a regular file with a UTF-8 path",
                "save the public key where each new one will be put, and name that file")
        .about(io::InputFile::shown(given));
  }
  return text;
}

}  // namespace

Strings make_age_recipients(const Context& context, const Recipients& recipients,
                            const Strings& followed) {
  constexpr std::size_t longest_in_a_file = 8192;    // age's limit
  constexpr std::size_t longest_argument = 131'071;  // Linux's
  check_age_limits(context, recipients);
  Strings texts;
  for (const format::Stanza& stanza : join_identities(recipients.plan(context))) {
    if (stanza.clauses.size() > 1) {
      throw Error(Reason::invalid,
                  "a recipient for age is of one authority, and " +
                      in_quotes(to_string(stanza.policy())) + " needs several at once",
                  "encrypt without age");
    }
  }
  for (std::size_t i = 0; i < recipients.all().size(); ++i) {
    const Recipient& recipient = recipients.all()[i];
    const std::optional<policy::Node> own = recipients.policy_alone(i);
    if (!own) continue;
    const policy::Node& tree = *own;
    const std::string& text = texts.emplace_back(
        followed.empty() ? write_age_recipient(format::AgeRecipient{recipient.key(), tree})
                         : write_age_recipient(format::AgeFollower{path_to_follow(followed.at(i)),
                                                                   recipient.id(), tree}));
    const std::string size = "the recipient has " + counted(text.size(), "character");
    if (text.size() > longest_argument) {
      throw Error(Reason::invalid,
                  size + ", and age can be given at most " + with_commas(longest_argument),
                  "shorten the policy, or encrypt without age");
    }
    if (text.size() > longest_in_a_file) {
      context.warn({Reason::recipient_long, size + ", and age reads at most " +
                                                with_commas(longest_in_a_file) + " from a file"});
    }
  }
  return texts;
}

void write_age_identity(const Context& context, Guard& guard, const IdentityRequest& request) {
  constexpr std::size_t longest = 65'534;  // age and sops read lines of 64 KiB, with CRLF
  const format::SecretKey key = request.key.load(guard);
  guard.check_output(request.output, request.replace);
  const std::string path = request.key.path().value_or("-");
  const auto status = path == "-" ? std::nullopt : os::status_of(path);
  if (request.by_path && !(status && status->is_regular())) {
    throw Error(Reason::identity_needs_file,
                "only a key in a regular file can be named by its path");
  }
  SecretBytes identity = request.by_path ? format::write_age_identity(bytes_of(os::resolved(path)))
                                         : format::write_age_identity(write_secret_key(key));
  if (identity.size() > longest) {
    throw Error(Reason::identity_too_long, "the identity would have " +
                                               counted(identity.size(), "character") +
                                               ", and age reads at most " + with_commas(longest));
  }
  identity.push_back('\n');
  // rage 0.11 cannot read a file of identities whose first line is longer than its buffer.
  constexpr std::size_t longest_first_line = 8192;
  if (identity.size() >= longest_first_line) identity.insert(identity.begin(), '\n');
  write_output(guard, request.output, identity,
               request.by_path ? io::OutputOptions{.replace = request.replace}
                               : secret_output(context, request.output, request.replace));
}

}  // namespace cpabe::ops
