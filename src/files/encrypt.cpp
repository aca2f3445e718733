#include "files/encrypt.hpp"

#include "base/text.hpp"
#include "files/git.hpp"
#include "format/payload/frames.hpp"

namespace cpabe::ops {
namespace {

// A path in a walk follows no link, but whoever opens that name does.
os::Path followed(const os::Path& path) {
  return link_status_of(path).value_or(os::Status()).is_link() ? os::Path(path.text()) : path;
}

struct EncryptRun {
  Audience& audience;
  const EncryptRequest& request;
  SyncIndex& index;
  GitExclusions& git;
};

// Writes an encrypted file for an input, which may be one already.
class WriteJob : public FileJob {
 public:
  WriteJob(const FilePair& files, const EncryptRun& run) : files_(files), run_(run) {}

  bool is_current() final {
    const os::Status& status = files_.output->status().value();
    if (status.size == 0 || !status.is_regular()) return false;
    const io::InputFile old(followed(files_.output->path()));
    const auto header = peek_header(old, true);
    is_certain_ = wait_until_settled(files_.context.clock, files_.input.status());
    const Changed changed = header ? which_changed(old, *header) : Changed::unknown;
    if (changed >= Changed::encrypted)
      throw cannot_update(changed, files_.result.input, files_.result.output);
    if (changed == Changed::plaintext || !has_access_and_form(header.value())) return false;
    if (!files_.request.remove) kept_ = header.value().header;
    return true;
  }

  void check_replacing() final {
    const auto replacement =
        ops::check_replacing(files_.output->path(), Protection::of(header()), run_.request.allowed);
    if (replacement) files_.result.describe(*replacement);
  }

  void note_agreement() final {
    if (files_.input.path().is_stream() || !files_.input.status().is_regular()) return;
    const Pair both = pair();
    if (keeps_plaintext_from_git() && both.is_side_by_side()) run_.git.exclude(both.plaintext);
    run_.index.note(both, kept_ ? *kept_ : header(),
                    {files_.input.descriptor(), files_.input.status(), is_certain_,
                     files_.output->path(), files_.output->status().value()},
                    !kept_);
  }

  Pair pair() const final { return run_.index.pair_of(files_.found, files_.target); }

 protected:
  virtual const format::Header& header() const = 0;
  virtual bool has_access_and_form(const UnverifiedHeader& old) = 0;
  virtual bool keeps_plaintext_from_git() const { return false; }
  virtual Changed which_changed(const io::InputFile& old, const UnverifiedHeader& header) {
    return run_.index.which_changed(pair(), files_.input, old, header, run_.request.keys);
  }

  FilePair files_;
  EncryptRun run_;
  std::optional<format::Header> kept_;  // of an output that stays
  bool is_certain_ = false;
};

class EncryptJob final : public WriteJob {
 public:
  EncryptJob(const FilePair& files, const EncryptRun& run, const Audience::Choice& choice)
      : WriteJob(files, run),
        choice_(files.output->is_direct() ? choice : run.audience.toward(files.target, choice)),
        form_(choice_.form(run.request.form)),
        encryption_(files.context, choice_.recipients, form_) {
    files.result.new_access = Protection::of(header()).access;
    if (!form_.insecure) choice_.recipients.require_secure();
    // The start is read at once, so that it belongs to the size that was seen at the opening.
    files.input.stop_at_opening_size();
    if (!files.input.status().is_regular()) return;
    if (!files.output->is_direct()) wait_until_settled(files.context.clock, files.input.status());
    const format::FileKind kind = format::identify(contents_.peek(format::identifying_bytes));
    if (is_ciphertext(kind) && !files.input.path().is_stream() &&
        is_encrypted(files.input.path(), kind)) {
      throw Error(Reason::already_encrypted, "is already encrypted");
    }
  }

  void rehearse() override {
    if (const auto& secret = files_.found.identity.secret) {
      throw Error(Reason::secret_in_walk,
                  "is not encrypted, because it is " + *secret + ", which all readers would get");
    }
    const Output& output = *files_.output;
    if (output.is_direct()) return;
    run_.audience.check_destination(files_.target, files_.result.new_access, choice_.rule());
    if (output.replaces_a_file()) return;
    run_.audience.check_new_file(choice_);
    // Git leaves a plaintext behind when its encrypted copy moves under a stricter rule.
    if (choice_.by_rule && files_.found.root && !files_.request.output_directory &&
        !run_.request.allowed.wider && run_.index.has_lost_its_copy(pair())) {
      throw Error(Reason::encrypted_copy_gone,
                  "is not encrypted anew, because its encrypted copy has been moved or removed");
    }
  }

  bool keeps_plaintext_from_git() const override {
    return choice_.by_rule && !files_.request.remove;
  }

  void prepare() override {
    rehearse();
    header().checked_size();
  }

  std::optional<Recipients::Unfilled> to_fill() override { return encryption_.unfilled(); }

  std::optional<Error> convert() override {
    Output& output = *files_.output;
    io::OutputFile& out = output.open_encrypted(files_.context, form_.armor);
    // What is typed is not to be mixed with the armor on the screen.
    if (out.is_terminal()) contents_.peek(format::frame_size);
    const bool is_stream = files_.input.path().is_stream() || !files_.input.status().is_regular();
    if (is_stream && output.replaces_a_file() && output.status().value().size != 0 &&
        contents_.at_end()) {
      throw Error(
          Reason::system,
          "is left as it is, because the input is empty, as when a command before a pipe fails",
          "to empty it, name an empty file as the input")
          .about(printable(files_.result.output));
    }
    is_certain_ = write_encrypted(files_.context, encryption_, files_.input, contents_, out,
                                  !files_.request.remove);
    return std::nullopt;
  }

 private:
  const format::Header& header() const override { return encryption_.header(); }

  // A later date alone does not count, or every file would be made again every day. Nor does
  // padding or a signature that is not asked for, or one person's update would strip all the
  // others'. Without the file key, one context cannot be told from another.
  bool has_access_and_form(const UnverifiedHeader& old) override {
    const Replacement both(Protection::of(old.header), Protection::of(header()));
    files_.result.describe(both);
    if (form_.binding.context) return false;
    return (choice_.by_rule ? both.is_equivalent(false) : both.change.same_but_for_dates) &&
           !both.change.readmits() && old.armored == form_.armor &&
           old.header.payload.compressed == form_.compression_level.has_value() &&
           (both.before.padded || !form_.pad) && (both.before.is_signed || !form_.sender);
  }

  Audience::Choice choice_;
  EncryptOptions form_;
  Encryption encryption_;
  io::Lookahead contents_{files_.input};
};

// A mirror gets a file that is encrypted already as it is.
class CopyJob final : public WriteJob {
 public:
  CopyJob(const FilePair& files, const EncryptRun& run)
      : WriteJob(files, run), own_(read_unverified_header(files.input)) {
    files.result.new_access = Protection::of(header()).access;
    run.audience.check_revocations(files.found, files.target, files.result.new_access);
  }

  void rehearse() override {
    run_.audience.check_destination(files_.target, files_.result.new_access);
  }

  std::optional<Error> convert() override {
    is_certain_ = wait_until_settled(files_.context.clock, files_.input.status());
    io::copy(files_.input, files_.output->open_encrypted(files_.context, own_.armored));
    files_.input.require_unchanged();
    return std::nullopt;
  }

 private:
  const format::Header& header() const override { return own_.header; }
  bool has_access_and_form(const UnverifiedHeader& /*old*/) override { return true; }

  Changed which_changed(const io::InputFile& old, const UnverifiedHeader& header) override {
    const Changed changed = run_.index.which_changed(pair(), files_.input, old, header);
    const bool is_other = contents_id(header.header) != contents_id(own_.header);
    if (is_other && changed >= Changed::encrypted)
      throw copies_differ(files_.result.output, files_.result.input);
    if (is_other || changed == Changed::neither) return changed;
    io::Rereading original(files_.input), copy(old);
    return holds_what_is_written(copy, [&](io::Sink& out) { io::copy(original, out); })
               ? Changed::neither
               : Changed::plaintext;
  }

  UnverifiedHeader own_;
};

class Encrypting final : public Conversion {
 public:
  explicit Encrypting(const EncryptRun& run) : run_(run), files_(run.request.files) {
    for (const std::string& path : files_.recursive ? files_.inputs : Strings()) {
      if (const auto status = os::status_of(path)) named_.insert(status->id);
    }
  }

  Selection selection() const override {
    const auto passes_over = [this, by_rules = run_.audience.passes_over()](const Input& found) {
      const auto mirror = files_.output_directory && found.status.value().is_directory()
                              ? os::status_of(*files_.output_directory)
                              : std::nullopt;
      return (mirror && mirror->id == found.status.value().id) || (by_rules && by_rules(found));
    };
    return {files_.recursive, std::bind_front(&Encrypting::takes, this), passes_over};
  }

  std::optional<std::string> output_by_rules(const Input& input) const override {
    const auto place = place_of(input);
    return place && place->tree->real_output_directory()
               ? std::optional(place->tree->encrypted_path(place->relative))
               : std::nullopt;
  }

  bool copies(const Input& input) const override { return is_ciphertext(input.identity.kind); }

  std::string output_name(const Input& input, const std::string& path) const override {
    return copies(input) ? path : path + std::string(ciphertext_suffix);
  }

  std::unique_ptr<FileJob> job_for(const FilePair& files) const override {
    if (copies(files.found)) return std::make_unique<CopyJob>(files, run_);
    if (files.input.path().is_stream())
      return std::make_unique<EncryptJob>(files, run_, run_.audience.for_stream(files.target));
    if (const auto place = place_of(files.found); place && place->in_output) {
      throw Error(Reason::invalid, "is not encrypted, and lies in the rules' output directory",
                  "move it to its place among the plaintexts");
    } else if (place && files.found.root && files.found.path.ends_with(ciphertext_suffix)) {
      throw Error(Reason::invalid, "is not encrypted, although its name says so",
                  "restore it, or take .cpabe off its name");
    }
    return std::make_unique<EncryptJob>(files, run_,
                                        run_.audience.for_file(files.found, Side::plaintext));
  }

 private:
  std::optional<Place> place_of(const Input& input) const {
    return run_.audience.follows_rules() ? run_.audience.trees().place_of(input, Side::plaintext)
                                         : std::nullopt;
  }

  // Afterwards, only a file that is to be copied has the kind of an encrypted one.
  bool takes(Input& input, const os::Path& path) const {
    if (!files_.output_directory && run_.audience.trees().is_part_of_rules(input)) return false;
    input.identity = identity_of(path);
    if (input.identity.secret) return !named_.contains(input.status.value().id);
    if (!is_ciphertext(input.identity.kind)) return true;
    if (!files_.output_directory && is_encrypted(path, input.identity.kind)) {
      if (const auto other = plaintext_beside(input); other && !files_.dry_run)
        run_.index.note_if_removed(run_.index.pair_of(*other, input));
      return false;
    }
    if (peek_header(path)) return !has_its_plaintext(input);
    input.identity = {};
    return true;
  }

  static std::optional<Input> plaintext_beside(const Input& input) {
    if (!input.path.ends_with(ciphertext_suffix)) return std::nullopt;
    return input.beside(without_ciphertext_suffix(input.path));
  }

  // That then goes to the mirror under the same name.
  bool has_its_plaintext(const Input& input) const {
    const auto other = plaintext_beside(input);
    if (!other || !os::is_regular_file(other->path)) return false;
    const io::InputFile plaintext(other->path), encrypted(input.path);
    return run_.index.which_changed(run_.index.pair_of(*other, input), plaintext, encrypted,
                                    read_unverified_header(encrypted),
                                    run_.request.keys) <= Changed::plaintext;
  }

  EncryptRun run_;
  const FileRequest& files_;
  std::set<os::FileId> named_;
};

}  // namespace

bool is_encrypted(const os::Path& path, format::FileKind kind) {
  return is_ciphertext(kind) && (path.text().ends_with(ciphertext_suffix) || peek_header(path));
}

bool write_encrypted(const Context& context, Encryption& encryption, io::InputFile& in,
                     io::Source& contents, io::OutputFile& out, bool input_stays) {
  in.stop_at_opening_size();
  const os::Status& status = in.status();
  const bool has_record = status.is_regular() && !in.path().is_stream() && !out.is_direct();
  const auto record =
      has_record ? std::optional(SourceRecord(in, out.path(), input_stays)) : std::nullopt;
  const bool is_certain = has_record && wait_until_settled(context.clock, status);
  const auto state = is_certain ? std::optional(status) : std::nullopt;
  const std::uint64_t expected_size = encryption.payload_size_for(status.size);
  encryption.write(contents, out, record ? record->extension(expected_size, state) : "");

  const auto now = os::status_of(in.descriptor());
  if (status.is_regular() && !is_unchanged(status, now)) {
    io::Rereading again(in, in.bytes_read());
    if (now.value_or(os::Status()).size < status.size || !encryption.has_written(again)) {
      throw Error(Reason::changed_meanwhile, "changed while it was read")
          .about(io::InputFile::shown(in.path().text()));
    }
  }
  if (record && encryption.payload_size() != expected_size) {
    // Only now is it known how large compressed contents are. Others were not as large as they
    // claim.
    const bool is_compressed = encryption.header().payload.compressed;
    out.overwrite_start(encryption.start_with(
        record->extension(encryption.payload_size(), is_compressed ? state : std::nullopt)));
    return is_certain && is_compressed;
  }
  return is_certain;
}

bool has_other_names(const os::Path& path) {
  const auto entry = link_status_of(path);
  return entry && (entry->is_link() || entry->links > 1);
}

Error other_name_stays_open(const os::Path& path) {
  const bool is_link = link_status_of(path).value_or(os::Status()).is_link();
  return Error(is_link ? Reason::output_is_link : Reason::other_name_stays_open,
               std::string(
                   "is left as it is, because the keys that are to be shut out would still open ") +
                   (is_link ? "the file that this symbolic link leads to"
                            : "another hard link of it"))
      .about(printable(path.text()))
      .with_values({path.text()});
}

std::optional<Replacement> check_replacing(const os::Path& path, const Protection& next,
                                           const Allowed& allowed) {
  const std::string name = printable(path.text());
  const os::Path file = followed(path);
  if (const auto old = peek_header(file)) {
    Replacement replacement(Protection::of(old->header), next);
    concerning(name, [&] { replacement.check(allowed); });
    if (has_other_names(path) && replacement.narrows()) throw other_name_stays_open(path);
    return replacement;
  }
  const format::FileKind kind = identify_file(file);
  if (allowed.wider || (!is_ciphertext(kind) && kind != format::FileKind::damaged))
    return std::nullopt;
  throw Error(Reason::widening_refused,
              "is left as it is, because its header cannot be read, so replacing it would perhaps "
              "widen its policy")
      .about(name);
}

void encrypt_files(const Context& context, Guard& guard, Audience& audience,
                   const EncryptRequest& request, FileListener& listener) {
  audience.prepare(request.files.inputs, Side::plaintext);
  if (!audience.follows_rules()) {
    // Said once, not for each file.
    const Recipients& recipients = audience.for_stream({"-"}).recipients;
    if (!request.form.insecure) recipients.require_secure();
    Encryption(context, recipients, request.form).header().checked_size();
  }
  SyncIndex index(context, audience.trees());
  GitExclusions git;
  convert_files(context, guard, index, request.files, Encrypting({audience, request, index, git}),
                listener);
  if (request.files.dry_run) return;
  for (const std::string& path : request.files.inputs) {
    if (os::is_directory(path)) index.note_removals_below({path, os::status_of(path)});
  }
  for (const auto& [before, now] : index.left_behind()) {
    listener.finished(
        {before.encrypted, {}, FileResult::Outcome::failed, left_behind(before, now)});
  }
}

}  // namespace cpabe::ops
