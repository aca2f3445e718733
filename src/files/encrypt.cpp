#include "files/encrypt.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "files/peek.hpp"
#include "files/replacement.hpp"
#include "format/file_kind.hpp"
#include "format/payload/frames.hpp"
#include "platform/metadata.hpp"

namespace cpabe::ops {
namespace {

class EncryptJob final : public FileJob {
 public:
  EncryptJob(const FilePair& files, const Recipients& recipients, const EncryptOptions& options,
             const ReplacementRule& rule, SyncLog& log)
      : files_(files),
        log_(log),
        options_(options),
        rule_(rule),
        encryption_(files.context, recipients, options),
        old_(files.output.path(), rule) {
    files.result.new_access = join_identities(encryption_.header().stanzas);
  }

  bool is_current() override {
    const auto old = peek_header(files_.output.path(), true);
    if (!old) return false;
    const Standing standing = standing_of_output(*old);
    if (standing == Standing::from_elsewhere || (standing == Standing::unknown && is_in_tree_)) {
      throw newer_than_input("came from elsewhere");
    }
    if (!has_the_form_and_access(*old) || standing == Standing::outdated) {
      drops_padding_ = old->header.payload.padded && !options_.pad;
      drops_signature_ = old->header.payload.is_signed && !options_.sender;
      return false;
    }
    if (standing == Standing::current) current_ = old->header;
    if (standing == Standing::current) return true;
    files_.context.warn(Error(Reason::origin_unknown,
                              "is kept because it is newer than " + printable(files_.result.input) +
                                  ", but nothing shows that it was made from that")
                            .about(printable(files_.result.output)));
    files_.result.outcome = FileResult::Outcome::kept;
    return true;
  }

  void check_replacing() override {
    if (rule_.how == Replacing::by_update) refuse_what_has_come_meanwhile();
    old_.check(files_.context, files_.result);
    if (std::exchange(drops_padding_, false)) {
      files_.context.warn(Error(Reason::system,
                                "was padded, and its new version shows its exact size",
                                "pad it too, to go on hiding that")
                              .about(printable(files_.result.output)));
    }
    if (!std::exchange(drops_signature_, false)) return;
    files_.context.warn(Error(Reason::signature_dropped, "is signed, and its replacement is not")
                            .about(printable(files_.result.output)));
  }

  void note_in_log() override {
    log_.note(files_.context, pair(), current_ ? *current_ : encryption_.header(),
              files_.input.status());
  }

  void rehearse() override { refuse_if_output_has_gone(); }

  std::optional<Error> convert() override {
    refuse_if_output_has_gone();
    io::OutputFile& out = open_encrypted_output(files_.context, files_.output, options_.armor);
    // What is typed is not to be mixed with the armor on the screen.
    io::Lookahead contents(files_.input);
    if (out.is_terminal()) contents.peek(format::frame_size);
    write_encrypted(files_.context, encryption_, files_.input, contents, out);
    return std::nullopt;
  }

 private:
  SyncLog::Pair pair() const { return {files_.result.input, files_.result.output}; }

  Standing standing_of_output(const UnverifiedHeader& old) {
    looked_at_ = old.status;
    const LastSync last = log_.find(pair(), old.header, files_.input.status());
    is_in_tree_ = last.is_in_tree || rule_.by_rules;
    return standing_of(old, files_.output.path(), files_.input, last);
  }

  // Git leaves a plaintext behind when its encrypted copy moves under a stricter rule.
  void refuse_if_output_has_gone() const {
    if (!rule_.by_rules || rule_.allow_wider || !files_.found.root ||
        os::link_status_of(files_.output.path()) ||
        !log_.find(pair(), encryption_.header(), files_.input.status()).exists) {
      return;
    }
    throw Error(Reason::encrypted_copy_gone,
                "is not encrypted anew, because its encrypted copy has been moved or removed")
        .about(printable(files_.result.input));
  }

  Error newer_than_input(const std::string& how) const {
    const FileResult& result = files_.result;
    return Error(Reason::newer_elsewhere,
                 how + ", so it may hold newer contents than " + printable(result.input))
        .about(printable(result.output))
        .with_values({result.output, result.input});
  }

  void refuse_what_has_come_meanwhile() {
    const auto now = os::status_of(files_.output.path());
    if (!now || os::is_unchanged(looked_at_, now)) return;
    const auto other = peek_header(files_.output.path(), true);
    if (!other) return;
    const Standing standing = standing_of_output(*other);
    if (standing == Standing::from_elsewhere || standing == Standing::unknown) {
      throw newer_than_input("was replaced during this run");
    }
  }

  // A later date alone does not count, or every file would be made again every day. Nor does
  // padding or a signature that is not asked for, or one person's update would strip all the
  // others'.
  bool has_the_form_and_access(const UnverifiedHeader& old) {
    FileResult& result = files_.result;
    result.old_access = join_identities(old.header.stanzas);
    const auto& change =
        result.change.emplace(compare_access(result.old_access, result.new_access));
    return change.same_but_for_dates && !change.readmits() && old.armored == options_.armor &&
           old.header.payload.compressed == options_.compression_level.has_value() &&
           (old.header.payload.padded || !options_.pad) &&
           (old.header.payload.is_signed || !options_.sender);
  }

  FilePair files_;
  SyncLog& log_;
  std::optional<format::Header> current_;  // of an output that stays
  EncryptOptions options_;
  ReplacementRule rule_;
  std::optional<os::Status> looked_at_;  // the output, when its standing was found
  bool is_in_tree_ = false, drops_signature_ = false, drops_padding_ = false;
  Encryption encryption_;
  OldOutput old_;
};

class Encrypting final : public Conversion {
 public:
  Encrypting(const Context& context, const Audience& audience, const EncryptOptions& options,
             const FileRequest& request)
      : context_(context),
        audience_(audience),
        tree_(audience.tree()),
        options_(options),
        request_(request),
        log_(request.state_directory, tree_ != nullptr ? tree_->real_root() : "") {}

  Selection selection(bool recursive) const override {
    return {recursive, std::bind_front(&Encrypting::takes, this), audience_.passes_over(context_)};
  }

  bool has_output_directory() const override {
    return tree_ != nullptr && tree_->has_output_directory();
  }

  std::optional<std::string> own_output(const Input& input) const override {
    const auto place =
        has_output_directory() ? tree_->place_of(input, Tree::Side::plaintext) : std::nullopt;
    return place ? std::optional(tree_->encrypted_path(*place)) : std::nullopt;
  }

  std::string output_name(const std::string& path) const override {
    return path + std::string(ciphertext_suffix);
  }

  std::unique_ptr<FileJob> job_for(const FilePair& files) const override {
    if (audience_.is_by_rules() && tree_->is_in_output_directory(files.found)) {
      throw Error(Reason::invalid, "lies in the rules' output directory, where no rule applies",
                  "move it to its place among the plaintexts");
    }
    // A stream has no path, so it gets the rule of the file that it becomes.
    const auto [recipients, rule] =
        files.found.path == "-" ? audience_.for_file({files.result.output}, Tree::Side::encrypted)
                                : audience_.for_file(files.found, Tree::Side::plaintext);
    if (audience_.is_by_rules() && request_.output &&
        !io::OutputFile::is_direct(*request_.output)) {
      const auto place = tree_->place_of({*request_.output}, Tree::Side::encrypted);
      if (place && place->rule != nullptr && !place->rule->skip && place->rule != rule) {
        files.context.warn(Error(Reason::doubtful_policy,
                                 "gets the rule of its input, on line " +
                                     std::to_string(rule->line) + ", and not that of its own path",
                                 "to use its own rule, pass the input on standard input")
                               .about(printable(*request_.output)));
      }
    }
    return std::make_unique<EncryptJob>(
        files, recipients, with_form_of(rule, options_),
        ReplacementRule{
            .how = request_.update ? Replacing::by_update : Replacing::whatever_is_there,
            .allow_wider = options_.allow_wider,
            .by_rules = audience_.is_by_rules()},
        log_);
  }

 private:
  // A file that merely begins like an encrypted one, such as a saved first line, must not be left
  // in the clear.
  bool takes(const Input& input, const os::Path& path) const {
    const bool has_suffix = path.text().ends_with(ciphertext_suffix);
    const format::FileKind kind = identify_file(path);
    if (is_ciphertext(kind) && (has_suffix || peek_header(path))) return false;
    if (tree_ == nullptr) return true;
    if (has_suffix || tree_->is_in_output_directory(input)) {
      context_.warn(Error(Reason::skipped_in_walk,
                          std::string("is not encrypted, and is skipped because ") +
                              (has_suffix ? "of its name" : "it lies in the output directory"))
                        .about(printable(input.path)));
      return false;
    }
    return kind == format::FileKind::unknown ||
           os::link_status_of(own_output(input).value_or(output_name(input.path))) ||
           !is_skipped_as_a_key(context_, path);
  }

  const Context& context_;
  const Audience& audience_;
  const Tree* tree_;
  const EncryptOptions& options_;
  const FileRequest& request_;
  mutable SyncLog log_;
};

}  // namespace

EncryptOptions with_form_of(const Rule* rule, const EncryptOptions& options) {
  if (rule == nullptr) return options;
  return {options.compression_level ? options.compression_level : rule->compression_level,
          options.armor || rule->armor, options.allow_wider, options.pad || rule->pad,
          options.sender};
}

bool is_skipped_as_a_key(const Context& context, const os::Path& path) {
  const format::FileKind kind = identify_file(path);
  if (!is_secret(kind)) return false;
  context.warn(Error(Reason::skipped_in_walk,
                     "skipped, because it is " + std::string(name_of(kind)),
                     "keep it outside the tree; to encrypt it all the same, name it")
                   .about(printable(path.text())));
  return true;
}

void write_encrypted(const Context& context, Encryption& encryption, io::InputFile& in,
                     io::Source& contents, io::OutputFile& out) {
  const auto record = out.is_direct() ? std::nullopt : SourceRecord::of(context, in, out.path());
  if (!record) return encryption.write(contents, out);
  const std::uint64_t expected_size = encryption.payload_size_for(in.status().size);
  encryption.write(contents, out, record->extension(expected_size, true));
  const bool as_expected = encryption.payload_size() == expected_size;
  const bool held_still =
      !in.has_changed() && (as_expected || encryption.header().payload.compressed);
  if (held_still && as_expected) return;
  out.overwrite_start(
      encryption.start_with(record->extension(encryption.payload_size(), held_still)));
}

io::OutputFile& open_encrypted_output(const Context& context, Destination& output, bool armor) {
  const auto old =
      io::OutputFile::is_direct(output.path()) ? std::nullopt : os::link_status_of(output.path());
  const bool replaces_a_file = old && old->is_regular();
  // What replaces a link takes nothing from its target, but is no easier to read.
  const auto target = old && old->is_link() ? os::status_of(output.path()) : std::nullopt;
  const bool was_private = target && (target->mode & 0004) == 0;
  io::OutputFile& out = output.open({.secret = replaces_a_file || was_private});
  if (out.is_terminal() && !armor) {
    throw Error(Reason::ciphertext_to_terminal, "binary data is not written to a terminal");
  }
  const std::string& path = output.path().text();
  if (replaces_a_file && !os::copy_metadata_where_allowed(io::InputFile(output.path()).descriptor(),
                                                          out.descriptor(), path)) {
    context.warn(Error(Reason::metadata_lost,
                       "its group, ACLs or mode cannot be kept, so fewer users may read it")
                     .about(printable(path)));
  }
  return out;
}

void encrypt_files(const Context& context, Guard& guard, const Audience& audience,
                   const EncryptOptions& options, const FileRequest& request,
                   FileListener& listener) {
  if (!audience.is_by_rules()) {
    // Said once, not for each file.
    Encryption(context, audience.recipients(), options).header().checked_size();
  } else if (options.sender) {
    check_sender(context, *options.sender, audience.recipients());
  }
  convert_files(context, guard, request, Encrypting(context, audience, options, request), listener);
}

}  // namespace cpabe::ops
