#include "ops/age/export.hpp"

#include "base/text.hpp"
#include "format/age/forms.hpp"

namespace cpabe::ops {

Strings make_age_recipients(const Context& context, const Recipients& recipients) {
  constexpr std::size_t longest_in_a_file = 8192;    // age's limit
  constexpr std::size_t longest_argument = 131'071;  // Linux's
  format::Header whole;
  whole.stanzas = recipients.plan(context);
  whole.checked_size();
  Strings texts;
  for (const Recipient& recipient : recipients.all()) {
    const std::string& text = texts.emplace_back(
        format::write_age_recipient({recipient.key(), recipient.policy().value()}));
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
  const auto status = path == "-" ? std::nullopt : io::status_of(path);
  if (request.by_path && !(status && S_ISREG(status->st_mode))) {
    throw Error(Reason::identity_needs_file,
                "only a key in a regular file can be named by its path");
  }
  SecretBytes identity = request.by_path ? format::write_age_identity(bytes_of(io::resolved(path)))
                                         : format::write_age_identity(write_secret_key(key));
  if (identity.size() > longest) {
    throw Error(Reason::identity_too_long, "the identity would have " +
                                               counted(identity.size(), "character") +
                                               ", and age reads at most " + with_commas(longest));
  }
  identity.push_back('\n');
  io::write_file(request.output, identity,
                 request.by_path ? io::OutputOptions{.replace = request.replace}
                                 : secret_output(context, request.output, request.replace));
}

}  // namespace cpabe::ops
