// Creating an authority, issuing, revoking, declaring and delegating.
#include "admin/create.hpp"
#include "admin/declare.hpp"
#include "admin/issue.hpp"
#include "api/keys.hpp"
#include "base/text.hpp"
#include "files/keys/delegate.hpp"
#include "files/keys/sources.hpp"
#include "roster/dates.hpp"

using namespace cpabe;
using namespace cpabe::api;

namespace {

const abe::Scheme& scheme_named(const std::optional<std::string>& name) {
  if (!name) return *abe::all_schemes().front();
  if (const abe::Scheme* const scheme = abe::find_scheme(ascii_lower(*name))) return *scheme;
  throw invalid_argument("there is no scheme " + in_quotes(*name));
}

const CurveInfo& curve_named(const std::optional<std::string>& name) {
  if (!name) return all_curves().front();
  if (const CurveInfo* const curve = find_curve(ascii_lower(*name))) return *curve;
  throw invalid_argument("there is no curve " + in_quotes(*name));
}

const cpabe_key& key_of_kind(const cpabe_key* key, format::FileKind kind) {
  return *GivenKeys(&key, 1, {kind}, std::string(name_of(kind))).secret_keys.at(0);
}

ops::Master master_at(ops::Guard& guard, const char* path, const cpabe_key* key) {
  const auto directory = authority::Directory::at(path_at(path, "directory"));
  directory.require();
  return {guard, directory, key_of_kind(key, format::FileKind::master_key).secret_key.value()};
}

ops::Strings some_attributes(const char* const* attributes, std::size_t count) {
  if (count == 0) throw invalid_argument("no attribute is given");
  return texts_at(attributes, count);
}

policy::RangeSet serials_in(const ops::Strings& texts) {
  policy::RangeSet serials;
  for (const std::string& text : texts) {
    const std::size_t dots = text.find("..");
    const std::uint64_t low = parse_decimal(text.substr(0, dots)).value_or(0);
    const std::uint64_t high =
        dots == text.npos ? low : parse_decimal(text.substr(dots + 2)).value_or(0);
    if (low == 0 || high < low || high > policy::largest_value(policy::Kind::serial)) {
      throw invalid_argument(in_quotes(text) + " is not a serial, or a range such as 40..49");
    }
    serials.insert(policy::Range{low, high});
  }
  return serials;
}

}  // namespace

cpabe_status cpabe_setup(const char* directory, const cpabe_options* options, cpabe_error** error) {
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"scheme", "curve", "label", "case-sensitive", "expiry",
                                       "lifetime", "insecure", "new-passphrase"});
    const Context& context = call.begin(given.common());
    const ops::CreateRequest request{
        path_at(directory, "directory"),
        scheme_named(given.text("scheme")),
        curve_named(given.text("curve")),
        given.flag("case-sensitive") ? policy::Case::sensitive : policy::Case::folded,
        {given.flag("expiry"), given.number("lifetime", 1, policy::last_day)},
        given.new_passphrase(),
        std::nullopt,
        given.text("label"),
        given.flag("insecure")};
    create_authority(context, request);
  });
}

cpabe_status cpabe_issue(const char* directory, const cpabe_key* master,
                         const char* const* attributes, std::size_t count,
                         const cpabe_options* options, cpabe_buffer* key, cpabe_error** error) {
  clear_output(key);
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"name", "person", "expires", "replace", "signing",
                                       "same-person", "plain", "new-passphrase"});
    const Context& context = call.begin(given.common());
    required(key, "key");
    OutputBuffer file;
    ops::IssueRequest request{some_attributes(attributes, count), given.text("name")};
    if (const auto date = given.text("expires")) {
      request.expires = roster::read_expiry(
          *date, {policy::Case::folded, policy::DateOrder::unknown, &context.clock});
    }
    request.revoke_earlier = given.flag("replace");
    request.person = given.text("person");
    request.signing = given.flag("signing");
    request.assurances = {given.flag("same-person"), given.flag("plain")};
    request.passphrase = given.new_passphrase();
    request.sink = &file;
    ops::Guard guard;
    ops::Master opened = master_at(guard, directory, master);
    issue_key(context, guard, opened, request);
    file.hand_over(key);
  });
}

cpabe_status cpabe_revoke(const char* directory, const cpabe_key* master,
                          const cpabe_options* options, cpabe_error** error) {
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"name", "serial", "allow-unissued", "at-expiry", "undo"});
    const Context& context = call.begin(given.common());
    const ops::RevokeRequest request{.names = given.texts("name"),
                                     .serials = serials_in(given.texts("serial")),
                                     .allow_unissued = given.flag("allow-unissued"),
                                     .undo = given.flag("undo"),
                                     .at_expiry = given.flag("at-expiry")};
    if (request.names.empty() && request.serials.empty()) throw invalid_argument("no key is named");
    ops::Guard guard;
    ops::Master opened = master_at(guard, directory, master);
    revoke_keys(context, opened, request);
  });
}

cpabe_status cpabe_declare(const char* directory, const cpabe_key* master,
                           const char* const* attributes, std::size_t count,
                           const cpabe_options* options, cpabe_error** error) {
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"negatable", "remove"});
    const Context& context = call.begin(given.common());
    ops::Guard guard;
    ops::Master opened = master_at(guard, directory, master);
    declare(context, opened,
            {some_attributes(attributes, count), given.flag("remove"), given.flag("negatable")});
  });
}

cpabe_status cpabe_delegate(const cpabe_key* parent, const char* const* attributes,
                            std::size_t count, const cpabe_options* options, cpabe_buffer* key,
                            cpabe_error** error) {
  clear_output(key);
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"not", "new-passphrase"});
    const Context& context = call.begin(given.common());
    required(key, "key");
    const cpabe_key& original = key_of_kind(parent, format::FileKind::user_key);
    OutputBuffer file;
    const ops::Strings lacks = given.texts("not");
    const ops::DelegateRequest request{
        .parent = ops::KeySource::loaded(original.secret_key.value(), original.name),
        .attributes =
            lacks.empty() ? some_attributes(attributes, count) : texts_at(attributes, count),
        .output = {},
        .unlock = already_unlocked,
        .new_passphrase = given.new_passphrase(),
        .lacks = lacks,
        .sink = &file};
    ops::Guard guard;
    delegate_key(context, guard, request);
    file.hand_over(key);
  });
}
