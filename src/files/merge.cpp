#include "files/merge.hpp"

#include "files/replacement.hpp"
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

}  // namespace

unsigned merge_files(const Context& context, Keyring& keys, const Audience& audience,
                     const MergeRequest& request) {
  os::PrivateDirectory directory(places_outside(audience.tree(), request.private_places));
  MergeSide base("base", request.base, directory), ours("ours", request.ours, directory),
      theirs("theirs", request.theirs, directory);
  ours.open(context, keys);
  theirs.open(context, keys);
  base.open(context, keys, true);
  // Anyone can plant a file, and a merge would put one side's secrets under the other's policy.
  for (const MergeSide* other : {&theirs, &base}) {
    if (other->opened.access.empty()) continue;
    refuse_unless_same_policies(ours.opened.access, other->opened.access, other->name);
  }

  ours.opened.require_sender(request.sender);
  concerning(theirs.name, [&] { theirs.opened.require_sender(request.sender); });
  EncryptOptions form = ours.opened.form;
  form.pad = form.pad || theirs.opened.form.pad;
  form.sender = request.sender;

  audience.recipients().require_partners(ours.opened.access);
  // The public key in the work tree is that of one side, which may not know the other's
  // revocations.
  Recipients recipients = audience.recipients().with_policies_of(ours.opened.access);
  recipients.tighten_by(ours.opened.access);
  recipients.tighten_by(theirs.opened.access);
  for (const MergeSide* side : {&ours, &theirs}) {
    FileResult result{request.ours};
    result.old_access = side->opened.access;
    result.new_access = join_identities(recipients.plan(context));
    check_access_change(context, {.how = Replacing::by_merging, .by_rules = true}, result);
  }

  // Where a side has only been rewrapped, even binary contents merge.
  const bool takes_theirs = ours.opened.has_contents(base.opened.digest);
  const bool takes_ours = theirs.opened.has_contents(base.opened.digest) ||
                          theirs.opened.has_contents(ours.opened.digest);
  const unsigned conflicts =
      takes_theirs || takes_ours
          ? 0
          : request.merge_text(base.plaintext, ours.plaintext, theirs.plaintext);
  encrypt_working_copy(context, recipients, form, takes_theirs ? theirs.plaintext : ours.plaintext,
                       {request.ours, true, false}, [&] { ours.file.require_unchanged(); });
  directory.remove();
  return conflicts;
}

}  // namespace cpabe::ops
