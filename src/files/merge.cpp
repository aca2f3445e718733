#include "files/merge.hpp"

#include "files/working_copy.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

struct MergeSide {
  std::string name, plaintext;
  io::InputFile file;
  OpenedFile opened = {};

  MergeSide(const std::string& side, const std::string& path, const os::PrivateDirectory& directory)
      : name("the version '" + side + "'"), plaintext(directory.path_of(side)), file(path, true) {}

  void open(const Context& context, Keyring& keys, bool may_be_absent = false) {
    io::OutputFile copy(plaintext, {.secret = true});
    if (!may_be_absent || file.status().size != 0) {
      opened = concerning(name, [&] { return OpenedFile::read(context, keys, file, copy); });
    }
    copy.commit();
  }
};

// Anyone can plant a file, and a merge would put one side's secrets under the other's policy. So
// the result gets the narrower, and a side may be wider than the base only if both are.
const MergeSide& narrower_of(const MergeSide& base, const MergeSide& ours,
                             const MergeSide& theirs) {
  const auto excess = [](const MergeSide& bound, const MergeSide& side) {
    const auto& access = bound.opened.protection.access;
    return access.empty() ? std::nullopt : excess_over(access, side.opened.protection.access);
  };
  const bool ours_is_wider = excess(theirs, ours).has_value();
  const MergeSide &narrow = ours_is_wider ? theirs : ours, &wide = ours_is_wider ? ours : theirs;
  const auto refuse = [](const MergeSide& side, const std::optional<std::string>& why) {
    if (why)
      throw Error(Reason::merge_refused, "is not merged, because in " + side.name + " " + *why);
  };
  refuse(narrow, excess(wide, narrow));
  if (const auto why = excess(narrow, wide);
      why && (base.opened.protection.access.empty() || excess(base, wide)))
    refuse(wide, why);
  return narrow;
}

}  // namespace

unsigned merge_files(const Context& context, Guard& guard, Keyring& keys, Audience& audience,
                     const MergeRequest& request) {
  const Input destination{request.path};
  const Audience::Choice choice = audience.for_own_policies(destination);
  os::PrivateDirectory directory(
      places_outside(choice.place ? choice.place->tree : nullptr, request.private_places));
  MergeSide base("base", request.base, directory), ours("ours", request.ours, directory),
      theirs("theirs", request.theirs, directory);
  ours.open(context, keys);
  theirs.open(context, keys);
  base.open(context, keys, true);

  const Protection& kept = narrower_of(base, ours, theirs).opened.protection;
  choice.recipients.require_partners(kept.access);
  Recipients recipients = choice.recipients.with_policies_of(kept.access);
  const Rule* const rule = choice.place ? choice.place->rule() : nullptr;
  if (rule != nullptr && !rule->skip) {
    const auto& of_rule = audience.access_of(*choice.place.value().tree, *rule);
    if (excess_over(of_rule, kept.access) && !excess_over(kept.access, of_rule)) {
      recipients = audience.for_file(destination, Side::encrypted).recipients;
    }
  }
  // The public key in the work tree is that of one side, which may not know the other's
  // revocations.
  recipients.tighten_by(ours.opened.protection.access);
  recipients.tighten_by(theirs.opened.protection.access);
  EncryptOptions form = ours.opened.form_under(rule, request.sender);
  form.pad = form.pad || theirs.opened.form.pad;
  const Protection next{join_identities(recipients.plan(context)), form.sender != nullptr,
                        form.pad};
  for (const MergeSide* side : {&ours, &theirs})
    Replacement(side->opened.protection, next).check(request.allowed);
  audience.check_destination(destination, next.access);

  // Where a side has only been rewrapped, even binary contents merge.
  const bool takes_theirs = ours.opened.has_contents(base.opened.digest);
  const bool takes_ours = theirs.opened.has_contents(base.opened.digest) ||
                          theirs.opened.has_contents(ours.opened.digest);
  const unsigned conflicts =
      takes_theirs || takes_ours
          ? 0
          : request.merge_text(base.plaintext, ours.plaintext, theirs.plaintext);
  Output output(guard, request.ours, {.replace = true});
  encrypt_working_copy(context, recipients, form, takes_theirs ? theirs.plaintext : ours.plaintext,
                       output, [&] { ours.file.require_unchanged(); });
  directory.remove();
  return conflicts;
}

}  // namespace cpabe::ops
