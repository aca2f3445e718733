#include "files/age/age_recipients.hpp"

#include "base/text.hpp"
#include "files/public_keys.hpp"
#include "format/age/age_header.hpp"
#include "format/age/forms.hpp"

namespace cpabe::ops {
namespace {

std::string followed_file(const format::AgeFollower& follower,
                          const std::optional<std::string>& default_public_key) {
  const bool missing = os::is_missing(follower.path);
  std::string path = missing ? default_public_key.value_or(follower.path) : follower.path;
  // age starts its plugins in another directory, and uses their standard input itself.
  if (!os::is_absolute(path)) {
    throw Error(Reason::public_key_missing, "the default public key's path is not absolute")
        .about(printable(path));
  }
  const auto status = os::status_of(path);
  if (!status && errno != ENOENT) throw os::system_failure("open", path);
  if (!status || !status->is_regular()) {
    throw Error(Reason::public_key_missing,
                std::string("the recipient follows this public key, which ") +
                    (status ? "is not a regular file" : "does not exist"))
        .about(printable(path));
  }
  return path;
}

}  // namespace

void add_age_recipient(const Context& context, Recipients& recipients, std::string_view text,
                       const std::optional<std::string>& default_public_key) {
  auto given = format::read_any_age_recipient(text);
  if (auto* const copy = std::get_if<format::AgeRecipient>(&given)) {
    return recipients.add_copy(context, std::move(copy->key), "the recipient",
                               std::move(copy->policy));
  }
  auto& follower = std::get<format::AgeFollower>(given);
  const std::string path = followed_file(follower, default_public_key);
  Guard guard;
  const Recipients pinned =
      load_recipients(context, guard, {{path}, {}, {to_hex(follower.fingerprint)}, false});
  recipients.add(context, pinned.all().front().key(), printable(path), std::move(follower.policy));
}

void check_age_limits(const Context& context, const Recipients& recipients) {
  format::Header header;
  header.stanzas = recipients.plan(context, format::Container::age);
  header.checked_size();  // our own limit on stanzas is below age's

  // age does not show a plugin the file's other recipients. This is enough for 80 of its own keys.
  constexpr std::size_t room_for_others = 8192;
  const std::size_t size = format::age_header_size(header.stanzas), count = header.stanzas.size();
  const std::string limit = size_in_words(format::max_age_header_bytes);
  if (size + room_for_others > format::max_age_header_bytes) {
    throw Error(Reason::invalid,
                "the file's header would take " + size_in_words(size + room_for_others) +
                    ", and age cannot read a header of more than " + limit,
                "shorten the policy, or encrypt without age");
  }
  if (2 * size > format::max_age_header_bytes || 2 * count > format::max_age_stanzas) {
    context.warn({Reason::age_header_large,
                  "this policy takes " + size_in_words(size) + " and " + counted(count, "stanza") +
                      " of the file's header, and age cannot read more than " + limit + " or " +
                      counted(format::max_age_stanzas, "stanza") + " in all",
                  "if the file has other large recipients, check that it decrypts"});
  }
}

}  // namespace cpabe::ops
