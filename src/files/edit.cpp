#include "files/edit.hpp"

#include "base/text.hpp"
#include "files/git.hpp"
#include "files/working_copy.hpp"

namespace cpabe::ops {
namespace {

// What the edited file is to be encrypted with.
struct EditPlan {
  Recipients recipients;
  EncryptOptions form;
};

class Editing {
 public:
  Editing(const Context& context, Guard& guard, const EditRequest& request)
      : context_(context),
        guard_(guard),
        request_(request),
        audience_(context, guard, request.audience),
        is_new_(!os::link_status_of(request.path)),
        target_(is_new_ ? request.path : os::resolved(request.path)),
        place_(audience_.trees().place_of({request.path}, Side::encrypted)) {
    check_name();
    guard.check_output(target_, !is_new_);
    if (is_new_) return;
    audience_.for_own_policies({request.path});
    keys_.emplace(request.load_keys());
    file_.emplace(target_, true);
  }

  Edited run() {
    os::PrivateDirectory directory(
        places_outside(place_ ? place_->tree : nullptr, request_.private_places));
    const std::string plaintext = directory.path_of(plaintext_name());
    auto copy = std::make_unique<io::OutputFile>(plaintext, io::OutputOptions{.secret = true});
    const OpenedFile original = is_new_ ? OpenedFile()
                                        : OpenedFile::read(context_, keys_.value(), file_.value(),
                                                           *copy, request_.form.binding);
    const EditPlan plan = plan_for(audience_, original);
    check_place_to_save();
    copy->commit();
    copy.reset();  // on Windows, an editor cannot open a file that is open here

    const bool had_conflict = has_conflict_markers(plaintext);
    request_.editor(plaintext);
    if (!os::link_status_of(plaintext)) {
      throw Error(Reason::system, "is left as it was, because the editor removed its plaintext");
    }
    const bool is_changed = !original.has_contents(digest_of_file(plaintext)),
               has_conflict = had_conflict && has_conflict_markers(plaintext);
    try {
      if (is_changed) save(original, plaintext);
    } catch (const Error& error) {
      throw error.with_detail(error.detail() + "  " + rescue(plan, directory) + "\n");
    }
    directory.remove();
    if (is_changed) note_other_plaintext(original);
    if (has_conflict) {
      throw Error(Reason::merge_conflict, std::string(is_changed ? "is saved, but " : "") +
                                              "still has the marks of a conflict")
          .with_values({request_.path});
    }
    return !is_changed ? Edited::unchanged : is_new_ ? Edited::created : Edited::changed;
  }

 private:
  // Editors choose their syntax by it.
  std::string plaintext_name() const {
    const std::string name = without_ciphertext_suffix(os::name_of(request_.path));
    return name.find_first_not_of('.') == name.npos ? "contents" : name;
  }

  // The file that this one is, or would be, decrypted to.
  std::optional<std::string> other_plaintext() const {
    const std::string path = place_ ? place_->tree->plaintext_path(place_->relative)
                                    : without_ciphertext_suffix(request_.path);
    return os::is_regular_file(path) && !claims_to_be_ciphertext(path) ? std::optional(path)
                                                                       : std::nullopt;
  }

  // Someone who names the plaintext must not get a second file, under the wrong name.
  void check_name() const {
    const std::string meant = place_ ? place_->tree->encrypted_path(place_->relative)
                                     : request_.path + std::string(ciphertext_suffix),
                      advice = "did you mean " + in_quotes(meant) + "?";
    if (!claims_to_be_ciphertext(request_.path))
      throw Error(Reason::invalid, "is not an encrypted file", advice);
    if (!is_new_) return;
    if (place_ && place_->tree->real_output_directory() && !place_->in_output) {
      throw Error(Reason::invalid, "does not exist, and lies outside the rules' output directory",
                  advice);
    }
    if (const auto other = other_plaintext()) {
      throw Error(Reason::plaintext_not_encrypted,
                  "does not exist, but " + printable(*other) +
                      " does, so an edit would start without its contents")
          .with_values({*other});
    }
  }

  void check_place_to_save() const {
    std::string directory = os::directory_of(target_);
    while (os::is_missing(directory)) directory = os::directory_of(directory);
    if (!os::may_write(directory)) throw os::system_failure("write in", directory);
  }

  EditPlan plan_for(Audience& audience, const OpenedFile& old) const {
    const Input file{request_.path};
    if (!is_new_ && (!request_.audience.recipients.policies.empty() || request_.form.armor ||
                     request_.form.pad)) {
      throw Error(Reason::edit_keeps_policy, "exists, so it keeps its policy and its form");
    }
    const bool needs_rule = is_new_ || (place_ && !request_.audience.allow_wider);
    const Audience::Choice choice =
        audience.toward(file, needs_rule ? audience.for_file(file, Side::encrypted)
                                         : audience.for_own_policies(file));
    const std::vector<format::Stanza>& access = old.protection.access;
    choice.recipients.require_partners(access);
    EditPlan plan = is_new_ ? EditPlan{choice.recipients, choice.form(request_.form)}
                            : EditPlan{choice.recipients.with_policies_of(access),
                                       old.form_under(choice.rule(), request_.form.sender)};
    // Anyone can plant an encrypted file, so new secrets go under its policy only within its rule.
    if (!is_new_) audience.check_destination(file, access);
    if (!is_new_ && plan.recipients.all().empty()) {
      throw Error(Reason::invalid, "is encrypted to none of these authorities",
                  "give the public key of each that it has");
    }
    const Encryption trial(context_, plan.recipients, plan.form);
    trial.header().checked_size();
    const Protection next = Protection::of(trial.header());
    if (is_new_) {
      if (!plan.form.insecure) plan.recipients.require_secure();
      audience.check_destination(file, next.access, choice.rule());
      audience.check_new_file(choice);
      return plan;
    }
    const Replacement replacement(old.protection, next);
    replacement.check(request_.allowed);
    if (has_other_names(target_) && replacement.narrows()) throw other_name_stays_open(target_);
    return plan;
  }

  void save(OpenedFile old, const std::string& plaintext) {
    // A rewrap meanwhile is no conflict, but its access must not be undone.
    if (!is_new_ && file_.value().has_changed()) {
      io::NullSink nowhere;
      const Secret before = old.digest;
      old = OpenedFile::read(context_, keys_.value(), file_.emplace(target_, true), nowhere,
                             request_.form.binding);
      if (!old.has_contents(before)) throw changed_meanwhile();
    }
    if (is_new_ && os::link_status_of(target_)) throw changed_meanwhile();
    // A key may have been revoked meanwhile too. A public key from a pipe cannot be read again.
    Context quiet = context_;
    quiet.on_note = {};
    std::optional<Audience> fresh;
    if (std::ranges::all_of(request_.audience.recipients.public_keys, [](const std::string& path) {
          return os::is_regular_file(path) || os::is_missing(path);
        })) {
      fresh.emplace(quiet, guard_, request_.audience);
    }
    const EditPlan plan = plan_for(fresh ? *fresh : audience_, old);
    Output output(guard_, target_, {.replace = !is_new_, .make_directory = is_new_});
    encrypt_working_copy(context_, plan.recipients, plan.form, plaintext, output, [&] {
      if (!is_new_ && file_.value().has_changed()) throw changed_meanwhile();
    });
  }

  static Error changed_meanwhile() {
    return {Reason::system, "was changed by someone else during your edit, and is left as it is",
            "compare the two versions, and edit it again"};
  }

  // The plan's access may have been tightened meanwhile, so the copy is for this user alone, and
  // goes outside the tree where that is possible.
  std::string rescue(const EditPlan& plan, os::PrivateDirectory& directory) const {
    const std::string plaintext = directory.path_of(plaintext_name());
    std::array<std::uint8_t, 4> random;
    fill_random(random);
    const std::string name = "edit-" + to_hex(random) + std::string(ciphertext_suffix);
    EncryptOptions form = plan.form;
    form.sender = nullptr;  // its key may be why saving has failed
    Strings places = {os::directory_of(target_)};
    if (request_.rescue_directory) {
      places.insert(places.begin(), *request_.rescue_directory);
    }
    for (const std::string& place : places) {
      try {
        os::make_directories(place, 0700, 0700);
        io::InputFile in(plaintext, true);
        io::OutputFile out(os::join(place, name), {.secret = true});
        Encryption(context_, plan.recipients, form).write(in, out);
        out.commit();
        return "your edit is saved, encrypted, in " + printable(os::join(place, name));
      } catch (const Error&) {
        continue;  // the last resort below needs no disk
      }
    }
    directory.keep();
    return "your edit could not be stored, so it is left NOT encrypted in " +
           printable(directory.path_of(plaintext_name()));
  }

  void note_other_plaintext(const OpenedFile& original) const {
    const auto other = other_plaintext();
    if (!other || !os::may_read(*other)) return;
    context_.note(
        printable(*other) +
        (original.has_contents(digest_of_file(os::resolved(*other)))
             ? " is a plaintext from before this edit; remove it, or decrypt the file again"
             : " has other contents, which this edit has not seen; compare the two"));
  }

  const Context& context_;
  Guard& guard_;
  const EditRequest& request_;
  Audience audience_;
  bool is_new_;
  std::string target_;  // through any link
  std::optional<Place> place_;
  std::optional<Keyring> keys_;
  std::optional<io::InputFile> file_;
};

}  // namespace

Edited edit_file(const Context& context, Guard& guard, const EditRequest& request) {
  return concerning(printable(request.path),
                    [&] { return Editing(context, guard, request).run(); });
}

}  // namespace cpabe::ops
