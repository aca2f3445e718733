#include "files/rewrap.hpp"

#include "base/text.hpp"
#include "core/old_toolkit.hpp"
#include "files/encrypt.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

using Outcome = FileResult::Outcome;

// The new version of one file, in our format or from the old toolkit's. The latter moves through
// memory alone.
class NewVersion {
 public:
  NewVersion(const Context& context, io::Lookahead& in, Keyring& keys,
             const Audience::Choice& choice, RewrapOptions options, FileResult& result)
      : form_(choice.form({})) {
    if (is_for_old_keys(keys, in)) {
      plan_migration(context, in, keys, choice.recipients, options, result);
      return;
    }
    options.pad = form_.pad;
    options.by_meaning = choice.by_rule;
    const Rewrapping& rewrapping =
        rewrapping_.emplace(context, in, keys, choice.recipients, options);
    form_.armor = rewrapping.is_armored();
    protection_ = rewrapping.present();
    result.old_access = result.new_access = protection_.access;
    const Replacement* const replacement = rewrapping.replacement();
    if (!rewrapping.is_needed())
      result.outcome = replacement != nullptr ? Outcome::current : Outcome::other_policy;
    if (replacement == nullptr) return;
    result.describe(*replacement);
    rewrapping.check();
    if (!rewrapping.is_needed()) return;
    protection_ = replacement->after;
    // Unless it only widens, a new date shuts out the keys that have expired since.
    shuts_out_ = options.rekey || replacement->narrows() ||
                 (replacement->change.same_but_for_dates && !replacement->change.same);
  }

  const Protection& protection() const { return protection_; }
  bool is_armored() const { return form_.armor; }
  bool shuts_out_keys() const { return shuts_out_; }

  void write(io::Sink& out, std::uint64_t modified, bool as_filter) {
    if (!rewrapping_) return encryption_.value().write(contents_.value(), out);
    as_filter ? rewrapping_->filter(out, modified) : rewrapping_->write(out, modified);
  }

 private:
  void plan_migration(const Context& context, io::Source& in, const Keyring& keys,
                      const Recipients& recipients, const RewrapOptions& options,
                      FileResult& result) {
    if (!recipients.has_policies() || options.only_from) {
      throw Error(Reason::old_policy_untrusted,
                  "is a file of the old toolkit, whose policy anyone can widen, so that policy is "
                  "never taken over");
    }
    if (!options.insecure) recipients.require_secure();
    form_.binding.context = options.context;
    protection_ = Protection::of(encryption_.emplace(context, recipients, form_).header());
    const policy::Node claimed =
        contents_.emplace(context, keys, in, io::InputFile::shown(result.input)).claimed_policy();
    // The authority changes by design, so the old policy is compared as if it were the new one's.
    Protection as_claimed = protection_;
    for (format::Stanza& stanza : as_claimed.access) {
      for (format::Clause& clause : stanza.clauses) clause.access.policy = claimed;
    }
    const Replacement replacement(as_claimed, protection_);
    result.describe(replacement);
    result.old_access.clear();
    result.old_policy = to_string(claimed);
    replacement.check(options.allowed);
    shuts_out_ = true;
  }

  EncryptOptions form_;
  Protection protection_;
  bool shuts_out_ = false;
  std::optional<Rewrapping> rewrapping_;
  std::optional<Encryption> encryption_;
  std::optional<OldDecryption> contents_;
};

class RewrapRun {
 public:
  RewrapRun(Guard& guard, Keyring& keys, Audience& audience, const RewrapRequest& request)
      : guard_(guard), keys_(keys), audience_(audience), request_(request) {}

  Finish in_place(const Context& context, const Input& input, const OpenInput& open,
                  FileResult& result) const {
    if (!input.status.value().is_regular()) {
      throw Error(Reason::invalid, "is a special file", "name a regular file, or an output");
    }
    io::InputFile& file = open();
    result.output = input.path;
    const os::Path target = input.root ? file.path() : os::resolved(input.path);
    os::NewFile::sweep_for(target);
    const Audience::Choice choice = audience_.for_file(input, Side::encrypted);
    if (is_already_migrated(context, choice.recipients, file)) {
      result.outcome = Outcome::current;
      return {};
    }
    io::Lookahead in(file);
    NewVersion version(context, in, keys_, choice, request_.options, result);
    if (result.outcome != Outcome::done) return {};
    audience_.check_destination(input, version.protection().access, choice.rule());
    if (result.old_policy) audience_.check_new_file(choice);
    if (version.shuts_out_keys() && has_other_names(target)) throw other_name_stays_open(target);
    if (request_.dry_run) return {};

    const auto output = std::make_shared<Output>(
        guard_, target, Output::Options{.replace = true, .encrypted = file.status()});
    io::OutputFile& out = output->open({.secret = true});
    version.write(out, file.status().modified.count(), false);
    out.take_metadata_from(file);
    out.sync_contents();
    return [output, &file] { output->commit([&] { file.require_unchanged(); }); };
  }

  Finish as_filter(const Context& context, const Input& input, const OpenInput& open,
                   FileResult& result) const {
    guard_.add_input(input.path, input.status);
    const Input target{request_.output.value()};
    Output output(guard_, target.path, {.replace = request_.replace});
    io::Lookahead in(open());
    if (!request_.names_its_input && in.at_end()) {
      throw Error(Reason::invalid, "is empty, and no file is named", "name the files to rewrap");
    }
    const bool is_stream = open().path().is_stream() || !input.status.value().is_regular();
    const Audience::Choice choice =
        is_stream ? audience_.for_stream(target) : audience_.for_file(input, Side::encrypted);
    result.output = target.path;
    NewVersion version(context, in, keys_, choice, request_.options, result);
    if (!output.is_direct())
      audience_.check_destination(target, version.protection().access, choice.rule());
    output.look([&](const os::Status&) {
      check_replacing(target.path, version.protection(), request_.options.allowed);
      return true;
    });
    if (request_.dry_run) return {};
    version.write(output.open_encrypted(context, version.is_armored()),
                  open().status().modified.count(), true);
    output.commit();
    return {};
  }

 private:
  // So that a migration can be run again. Old keys cannot open such a file, so its header is taken
  // at its word, which changes nothing.
  bool is_already_migrated(const Context& context, const Recipients& recipients,
                           const io::InputFile& file) const {
    const auto stored = keys_.empty() && !request_.options.rekey && recipients.has_policies()
                            ? peek_header(file)
                            : std::nullopt;
    return stored &&
           Replacement(Protection::of(stored->header), {join_identities(recipients.plan(context))})
               .change.same_but_for_dates;
  }

  Guard& guard_;
  Keyring& keys_;
  Audience& audience_;
  const RewrapRequest& request_;
};

}  // namespace

void rewrap_files(const Context& context, Guard& guard, Keyring& keys, Audience& audience,
                  const RewrapRequest& request, FileListener& listener) {
  audience.prepare(request.files, Side::encrypted);
  const bool has_output_directories = request.recursive && audience.follows_rules();
  const std::vector<Input> inputs = gather(
      context,
      has_output_directories ? audience.trees().with_encrypted_side(request.files) : request.files,
      Selection::of_ciphertexts(request.recursive, audience.passes_over(),
                                !keys.old_keys().empty()));
  // Its errors are said once, not for each file.
  if (const auto& from = request.options.only_from; from && !inputs.empty() && !inputs[0].fault) {
    from->parse(context, policy::Case::folded, {},
                audience.for_own_policies(inputs[0]).recipients.labels());
  }
  const RewrapRun run(guard, keys, audience, request);
  for_each_input(
      context, inputs, false, listener,
      std::bind_front(request.output ? &RewrapRun::as_filter : &RewrapRun::in_place, &run));
}

}  // namespace cpabe::ops
