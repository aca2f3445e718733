#include "files/edit.hpp"

#include "base/text.hpp"
#include "files/replacement.hpp"
#include "files/working_copy.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

// What the edited file is to be encrypted with.
struct EditPlan {
  Recipients recipients;
  EncryptOptions form;
};

class Editing {
 public:
  Editing(const Context& context, Guard& guard, const Audience& audience,
          const EditRequest& request)
      : context_(context),
        audience_(audience),
        request_(request),
        shown_(printable(request.path)),
        is_new_(!os::link_status_of(request.path)),
        target_(is_new_ ? request.path : os::resolved(request.path)) {
    check_name();
    check_place_in_tree();
    guard.check_output(target_, !is_new_);
    if (is_new_) return;
    keys_.emplace(request.load_keys());
    file_.emplace(target_, true);
  }

  Edited run() {
    os::PrivateDirectory directory(places_outside(audience_.tree(), request_.private_places));
    io::OutputFile copy(directory.path_of(plaintext_name()), {.secret = true});
    const OpenedFile original =
        is_new_ ? OpenedFile() : OpenedFile::read(context_, keys_.value(), file_.value(), copy);
    const EditPlan plan = plan_for(context_, audience_, original);
    check_place_to_save();
    copy.commit();

    const std::string plaintext = directory.path_of(plaintext_name());
    request_.editor(plaintext);
    if (!os::link_status_of(plaintext)) {
      throw Error(Reason::system, "is left as it was, because the editor removed its plaintext");
    }
    if (original.has_contents(digest_of_file(plaintext))) {
      directory.remove();
      return {Edited::Outcome::unchanged};
    }
    try {
      save(original, plaintext);
    } catch (const Error& error) {
      throw error.with_detail(error.detail() + "  " + rescue(plan, directory) + "\n");
    }
    directory.remove();
    return {is_new_ ? Edited::Outcome::created : Edited::Outcome::changed, plaintext_in_tree()};
  }

 private:
  // Editors choose their syntax by it.
  std::string plaintext_name() const {
    std::string name = os::name_of(request_.path);
    if (name.ends_with(ciphertext_suffix)) name.resize(name.size() - ciphertext_suffix.size());
    return name.find_first_not_of('.') == name.npos ? "contents" : name;
  }

  // Someone who names the plaintext must not get a second file, under the wrong name.
  void check_name() const {
    if (request_.path.ends_with(ciphertext_suffix)) return;
    if (!is_new_ && claims_to_be_ciphertext(request_.path)) return;
    const Tree* const tree = audience_.tree();
    const auto place =
        tree != nullptr ? tree->place_of({request_.path}, Tree::Side::plaintext) : std::nullopt;
    const std::string meant =
        place ? tree->encrypted_path(*place) : request_.path + std::string(ciphertext_suffix);
    throw Error(Reason::invalid, "is not an encrypted file",
                "did you mean " + in_quotes(meant) + "?");
  }

  void check_place_in_tree() const {
    const Tree* const tree = audience_.tree();
    const Input file{request_.path};
    const auto place = tree != nullptr ? tree->place_of(file, Tree::Side::encrypted) : std::nullopt;
    if (place && is_new_ && tree->has_output_directory() && !tree->is_in_output_directory(file)) {
      throw Error(Reason::invalid, "does not exist, and lies outside the rules' output directory",
                  "did you mean " + in_quotes(tree->encrypted_path(*place)) + "?");
    }
    const std::string directory = os::resolved_as_far_as_it_exists(os::directory_of(target_));
    if (const auto root = place ? std::nullopt : nearest_directory_with_rules(directory)) {
      context_.warn(Error(Reason::rules_not_used,
                          "is not checked against the rules of " + in_quotes(*root, 300))
                        .about(shown_));
    }
  }

  void check_place_to_save() const {
    std::string directory = os::directory_of(target_);
    while (os::is_missing(directory)) directory = os::directory_of(directory);
    if (!os::may_write(directory)) throw os::system_failure("write in", directory);
    if (!is_new_ && file_.value().status().links > 1) {
      context_.warn(
          Error(Reason::other_hard_link, "another hard link keeps the old contents").about(shown_));
    }
  }

  EditPlan plan_for(const Context& context, const Audience& audience, const OpenedFile& old) const {
    const Input file{request_.path};
    if (is_new_) {
      const auto [recipients, rule] = audience.for_file(file, Tree::Side::encrypted);
      EncryptOptions form;
      form.armor = request_.armor;
      form.pad = request_.pad;
      form.sender = request_.sender;
      EditPlan plan{recipients, with_form_of(rule, form)};
      Encryption(context, plan.recipients, plan.form).header().checked_size();
      return plan;
    }
    if (!request_.audience.recipients.policies.empty() || request_.armor || request_.pad) {
      throw Error(Reason::edit_keeps_policy, "exists, so it keeps its policy and its form");
    }
    const Tree* const tree = audience.tree();
    const auto place = tree != nullptr ? tree->place_of(file, Tree::Side::encrypted) : std::nullopt;
    if (place && !request_.allow_wider) {
      const Recipients& by_rule = audience.for_file(file, Tree::Side::encrypted).recipients;
      refuse_if_wider_than_rule(old.access, join_identities(by_rule.plan(context)));
    }
    old.require_sender(request_.sender);
    audience.recipients().require_partners(old.access);
    EditPlan plan{audience.recipients().with_policies_of(old.access), old.form};
    plan.form.sender = request_.sender;
    // A file does not say at which level it was compressed.
    if (place && place->rule != nullptr && place->rule->compression_level &&
        plan.form.compression_level) {
      plan.form.compression_level = place->rule->compression_level;
    }
    FileResult result{request_.path, request_.path};
    result.old_access = old.access;
    result.new_access = join_identities(plan.recipients.plan(context));
    check_access_change(context, {.how = Replacing::by_editing, .by_rules = true}, result);
    Encryption(context, plan.recipients, plan.form).header().checked_size();
    return plan;
  }

  void save(OpenedFile old, const std::string& plaintext) {
    // A rewrap meanwhile is no conflict, but its access must not be undone.
    if (!is_new_ && file_.value().has_changed()) {
      io::NullSink nowhere;
      const Secret before = old.digest;
      old = OpenedFile::read(context_, keys_.value(), file_.emplace(target_, true), nowhere);
      if (!old.has_contents(before)) throw changed_meanwhile();
    }
    if (is_new_ && os::link_status_of(target_)) throw changed_meanwhile();
    std::optional<Audience> fresh;
    if (Guard guard; audience_.has_changed()) fresh.emplace(context_, guard, request_.audience);
    const EditPlan plan = plan_for(context_, fresh ? *fresh : audience_, old);
    encrypt_working_copy(context_, plan.recipients, plan.form, plaintext,
                         {target_, !is_new_, is_new_}, [&] {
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
    if (const auto& state = request_.audience.state_directory) {
      places.insert(places.begin(), os::join(*state, "edits"));
    }
    for (const std::string& place : places) {
      try {
        os::make_directories(place, 0700);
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

  std::optional<std::string> plaintext_in_tree() const {
    const Tree* const tree = audience_.tree();
    const auto place =
        tree != nullptr ? tree->place_of({request_.path}, Tree::Side::encrypted) : std::nullopt;
    const std::string path = place ? tree->plaintext_path(*place) : "";
    const auto status = os::status_of(path);
    return status && status->is_regular() && !claims_to_be_ciphertext(path) ? std::optional(path)
                                                                            : std::nullopt;
  }

  const Context& context_;
  const Audience& audience_;
  const EditRequest& request_;
  std::string shown_;
  bool is_new_;
  std::string target_;  // through any link
  std::optional<Keyring> keys_;
  std::optional<io::InputFile> file_;
};

}  // namespace

Edited edit_file(const Context& context, Guard& guard, const Audience& audience,
                 const EditRequest& request) {
  return concerning(printable(request.path),
                    [&] { return Editing(context, guard, audience, request).run(); });
}

}  // namespace cpabe::ops
