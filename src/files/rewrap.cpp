#include "files/rewrap.hpp"

#include "base/text.hpp"
#include "core/old_toolkit.hpp"
#include "files/encrypt.hpp"
#include "files/vault/whole.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

using Outcome = FileResult::Outcome;

// The new version of one file, in our format or from the old toolkit's. The latter moves through
// memory alone.
class NewVersion {
 public:
  // `file` is null for one of the old toolkit.
  NewVersion(const Context& context, io::Source& in, std::unique_ptr<FileToRewrap> file,
             Keyring& keys, const Audience::Choice& choice, RewrapOptions options,
             FileResult& result)
      : form_(choice.form({})) {
    if (!file) {
      plan_migration(context, in, keys, choice.recipients, options, result);
      return;
    }
    options.pad = form_.pad;
    options.by_meaning = choice.by_rule;
    const Rewrapping& rewrapping =
        rewrapping_.emplace(context, std::move(file), keys, choice.recipients, options);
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

  std::optional<Recipients::Unfilled> unfilled(std::uint64_t modified) {
    return rewrapping_ ? std::optional(rewrapping_->unfilled(modified)) : std::nullopt;
  }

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

struct RewrapRun {
  Guard& guard;
  Keyring& keys;
  Audience& audience;
  const RewrapRequest& request;

  std::unique_ptr<FileToRewrap> read_header(io::Lookahead& in) const {
    return is_for_old_keys(keys, in) ? nullptr : std::make_unique<FileToRewrap>(in);
  }
};

io::InputFile& open_regular(FileInWork& file) {
  if (file.input.status.value().is_regular()) return file.open();
  throw Error(Reason::invalid, "is a special file", "name a regular file, or an output");
}

class InPlaceTask final : public FileTask {
 public:
  InPlaceTask(const RewrapRun& run, FileInWork& file)
      : run_(run),
        file_(file),
        original_(open_regular(file)),
        target_(file.input.root ? original_.path() : os::resolved(file.input.path)) {
    file.result.output = file.input.path;
    os::NewFile::sweep_for(target_);
    choice_.emplace(
        run.audience.toward(file.input, run.audience.for_file(file.input, Side::encrypted)));
    if (is_already_migrated()) {
      file.result.outcome = Outcome::current;
    } else {
      unread_ = run.read_header(in_);
    }
  }

  UnopenedFile* to_open() override { return unread_ ? &unread_->unopened : nullptr; }

  void plan() override {
    FileResult& result = file_.result;
    if (result.outcome != Outcome::done) return;
    const Audience::Choice& choice = choice_.value();
    auto version = std::make_unique<NewVersion>(file_.context, in_, std::move(unread_), run_.keys,
                                                choice, run_.request.options, result);
    if (result.outcome != Outcome::done) return;
    run_.audience.check_destination(file_.input, version->protection().access, choice.rule());
    if (result.old_policy) run_.audience.check_new_file(choice);
    if (version->shuts_out_keys() && has_other_names(target_)) throw other_name_stays_open(target_);
    if (run_.request.dry_run) return;
    if (const auto unfilled = version->unfilled(modified())) unfilled_.emplace(*unfilled);
    version_ = std::move(version);
  }

  std::optional<Recipients::Unfilled> to_fill() override { return unfilled_; }

  io::OutputFile* write() override {
    if (!version_) return nullptr;
    Output& output = output_.emplace(
        run_.guard, target_, Output::Options{.replace = true, .encrypted = original_.status()});
    io::OutputFile& out = output.open({.secret = true});
    std::exchange(version_, {})->write(out, modified(), false);
    out.take_metadata_from(original_);
    return &out;
  }

  void take_name() override {
    if (output_) output_->take_name([&] { original_.require_unchanged(); });
  }

 private:
  std::uint64_t modified() const { return original_.status().modified.count(); }

  // So that a migration can be run again. Old keys cannot open such a file, so its header is taken
  // at its word, which changes nothing.
  bool is_already_migrated() const {
    const Recipients& recipients = choice_.value().recipients;
    const auto stored =
        run_.keys.empty() && !run_.request.options.rekey && recipients.has_policies()
            ? peek_header(original_)
            : std::nullopt;
    return stored && Replacement(Protection::of(stored->header),
                                 {join_identities(recipients.plan(file_.context))})
                         .change.same_but_for_dates;
  }

  const RewrapRun& run_;
  FileInWork& file_;
  io::InputFile& original_;
  io::Lookahead in_{original_};
  os::Path target_;
  std::optional<Audience::Choice> choice_;
  std::unique_ptr<FileToRewrap> unread_;  // until it is planned
  std::unique_ptr<NewVersion> version_;   // from then until it is written
  std::optional<Recipients::Unfilled> unfilled_;
  std::optional<Output> output_;
};

void rewrap_as_filter(const RewrapRun& run, FileInWork& file) {
  const RewrapRequest& request = run.request;
  run.guard.add_input(file.input.path, file.input.status);
  const Input target{request.output.value()};
  Output output(run.guard, target.path, {.replace = request.replace, .original = &file.open()});
  io::Lookahead in(file.open());
  if (!request.names_its_input && in.at_end()) {
    throw Error(Reason::invalid, "is empty, and no file is named", "name the files to rewrap");
  }
  const bool is_stream = file.open().path().is_stream() || !file.input.status.value().is_regular();
  const Audience::Choice choice =
      run.audience.toward(target, is_stream ? run.audience.for_stream(target)
                                            : run.audience.for_file(file.input, Side::encrypted));
  file.result.output = target.path;
  NewVersion version(file.context, in, run.read_header(in), run.keys, choice, request.options,
                     file.result);
  if (!output.is_direct())
    run.audience.check_destination(target, version.protection().access, choice.rule());
  output.look([&](const os::Status&) {
    check_replacing(target.path, version.protection(), request.options.allowed);
    return true;
  });
  if (request.dry_run) return;
  version.write(output.open_encrypted(file.context, version.is_armored()),
                file.open().status().modified.count(), true);
  output.commit();
}

}  // namespace

void rewrap_files(const Context& context, Guard& guard, Keyring& keys, Audience& audience,
                  const RewrapRequest& request, FileListener& listener) {
  audience.prepare(request.files, Side::encrypted);
  const bool has_output_directories = request.recursive && audience.follows_rules();
  std::vector<Input> vaults;
  Selection selection = Selection::of_ciphertexts(request.recursive, audience.passes_over(),
                                                  !keys.old_keys().empty());
  selection.takes_vault = [&](const Input& vault) { vaults.push_back(vault); };
  const std::vector<Input> inputs = gather(
      context,
      has_output_directories ? audience.trees().with_encrypted_side(request.files) : request.files,
      selection);
  // Its errors are said once, not for each file.
  if (const auto& from = request.options.only_from; from && !inputs.empty() && !inputs[0].fault) {
    from->parse(context, policy::Case::folded, {},
                audience.for_own_policies(inputs[0]).recipients.labels());
  }
  const RewrapRun run{guard, keys, audience, request};
  const auto start = [&](FileInWork& file) -> std::unique_ptr<FileTask> {
    if (!request.output) return std::make_unique<InPlaceTask>(run, file);
    rewrap_as_filter(run, file);
    return nullptr;
  };
  for_each_input(context, inputs, {start, false, &keys, Keyring::Purpose::replacing}, listener);
  for (const Input& vault : vaults) rewrap_vault(context, keys, audience, vault, request, listener);
}

}  // namespace cpabe::ops
