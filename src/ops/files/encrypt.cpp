#include "ops/files/encrypt.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "format/file_kind.hpp"
#include "format/payload/frames.hpp"
#include "io/metadata.hpp"
#include "ops/files/replacement.hpp"

namespace cpabe::ops {
namespace {

class EncryptJob final : public FileJob {
 public:
  EncryptJob(const FilePair& files, const Recipients& recipients, const EncryptOptions& options,
             const FileRequest& request)
      : files_(files),
        options_(options),
        may_replace_(request.replace),
        encryption_(files.context, recipients, options),
        old_(files.output.path(),
             {request.update ? Replacing::by_update : Replacing::whatever_is_there,
              options.allow_wider}) {
    files.result.new_access = join_identities(encryption_.header().stanzas);
  }

  bool is_current() override {
    const auto old = format::peek_header(files_.output.path(), true);
    if (!old) return false;
    const auto verdict = SourceRecord::check(*old, files_.input.status());
    if (verdict != SourceRecord::Verdict::matches) refuse_if_input_is_outdated(*old);
    if (!has_the_form_and_access(*old)) return false;
    if (verdict != SourceRecord::Verdict::absent) return verdict == SourceRecord::Verdict::matches;

    // It has no record. Where it cannot be made again, the times are all that there is to go by.
    if (may_replace_ || old->written < io::last_change(files_.input.status())) return false;
    files_.context.warn(
        Error(Reason::origin_unknown,
              "is kept because it is newer than its input, but nothing shows that it came from it")
            .about(printable(files_.result.output)));
    files_.result.outcome = FileResult::Outcome::kept;
    return true;
  }

  void check_replacing() override { old_.check(files_.context, files_.result); }

  std::optional<Error> convert() override {
    io::OutputFile& out = open_encrypted_output(files_.context, files_.output, options_.armor);
    // What is typed is not to be mixed with the armor on the screen.
    io::Lookahead contents(files_.input);
    if (out.is_terminal()) contents.peek(format::frame_size);
    encryption_.write_file(files_.input, contents, out);
    return std::nullopt;
  }

 private:
  // An input that is just as it was decrypted holds nothing new, and its output may.
  void refuse_if_input_is_outdated(const format::UnverifiedHeader& old) const {
    const OriginLabel label = OriginLabel::read(files_.input, old.header.payload);
    if (!label.unchanged || label.from_this_payload ||
        old.written < io::modification_time(files_.input.status())) {
      return;
    }
    throw Error(Reason::output_edited, "has been replaced since " + printable(files_.result.input) +
                                           " was decrypted, so it may hold newer contents")
        .about(printable(files_.result.output));
  }

  // A later date alone does not count, or every file would be made again every day.
  bool has_the_form_and_access(const format::UnverifiedHeader& old) {
    FileResult& result = files_.result;
    result.old_access = join_identities(old.header.stanzas);
    const auto& change =
        result.change.emplace(compare_access(result.old_access, result.new_access));
    return change.same_but_for_dates && !change.readmits() && old.armored == options_.armor &&
           old.header.payload.compressed == options_.compression_level.has_value();
  }

  FilePair files_;
  const EncryptOptions& options_;
  bool may_replace_;
  Encryption encryption_;
  OldOutput old_;
};

class Encrypting final : public Conversion {
 public:
  Encrypting(const Recipients& recipients, const EncryptOptions& options,
             const FileRequest& request)
      : recipients_(recipients), options_(options), request_(request) {}

  // A file that merely begins like an encrypted one, such as a saved first line, must not be left
  // in the clear.
  bool takes(const io::Path& path) const override {
    if (!is_ciphertext(format::identify_file(path))) return true;
    return !path.text().ends_with(ciphertext_suffix) && !format::peek_header(path);
  }

  std::string output_name(const std::string& path) const override {
    return path + std::string(ciphertext_suffix);
  }

  std::unique_ptr<FileJob> job_for(const FilePair& files) const override {
    return std::make_unique<EncryptJob>(files, recipients_, options_, request_);
  }

 private:
  const Recipients& recipients_;
  const EncryptOptions& options_;
  const FileRequest& request_;
};

}  // namespace

Encryption::Encryption(const Context& context, const Recipients& recipients,
                       const EncryptOptions& options)
    : context_(context),
      recipients_(recipients),
      options_(options),
      header_{format::PayloadFormat::fresh(options.compression_level.has_value()),
              recipients.plan(context)} {}

Bytes Encryption::seal_header() {
  header_.checked_size();
  recipients_.fill(header_.stanzas, file_key_);
  return header_.write(file_key_);
}

void Encryption::write_payload(io::Source& in, format::CiphertextWriter& out) const {
  format::Payload(header_.payload, file_key_)
      .encrypt(in, out, options_.compression_level.value_or(0));
  out.finish();
}

void Encryption::write(io::Source& in, io::Sink& out) {
  const UseThreads use(context_.threads);
  format::CiphertextWriter writer(out, options_.armor, seal_header());
  write_payload(in, writer);
}

void Encryption::write_file(io::InputFile& in, io::Source& contents, io::OutputFile& out) {
  const auto record = out.is_direct() ? std::nullopt : SourceRecord::of(context_, in);
  if (!record) return write(contents, out);

  const UseThreads use(context_.threads);
  const std::uint64_t expected_size = format::payload_size_for(in.status().st_size);
  header_.extension = record->extension(expected_size);
  format::CiphertextWriter writer(out, options_.armor, seal_header());
  write_payload(contents, writer);

  // Only now is it known how large compressed contents are, and whether the input held still.
  const bool as_expected = writer.payload_size() == expected_size;
  const bool held_still = !in.has_changed() && (as_expected || header_.payload.compressed);
  if (held_still && as_expected) return;
  header_.extension =
      held_still ? record->extension(writer.payload_size()) : record->void_extension();
  out.overwrite_start(writer.start_with(header_.write(file_key_)));
}

void Encryption::read_back(io::Source& written, io::Sink& plain) const {
  const UseThreads use(context_.threads);
  io::Lookahead source(written);
  format::CiphertextReader reader(source);
  if (!reader.header().has_mac_of(file_key_)) throw malformed("its header does not verify");
  format::Payload(reader.header().contents().payload, file_key_).decrypt(reader.payload(), plain);
}

io::OutputFile& open_encrypted_output(const Context& context, Destination& output, bool armor) {
  const auto old =
      io::OutputFile::is_direct(output.path()) ? std::nullopt : io::link_status_of(output.path());
  const bool replaces_a_file = old && S_ISREG(old->st_mode);
  // What replaces a link takes nothing from its target, but is no easier to read.
  const auto target = old && S_ISLNK(old->st_mode) ? io::status_of(output.path()) : std::nullopt;
  const bool was_private = target && (target->st_mode & S_IROTH) == 0;
  io::OutputFile& out = output.open({.secret = replaces_a_file || was_private});
  if (out.is_terminal() && !armor) {
    throw Error(Reason::ciphertext_to_terminal, "binary data is not written to a terminal");
  }
  const std::string& path = output.path().text();
  if (replaces_a_file && !io::copy_metadata_where_allowed(io::InputFile(output.path()).descriptor(),
                                                          out.descriptor(), path)) {
    context.warn(Error(Reason::metadata_lost,
                       "its group, ACLs or mode cannot be kept, so fewer users may read it")
                     .about(printable(path)));
  }
  return out;
}

void encrypt_files(const Context& context, Guard& guard, const Recipients& recipients,
                   const EncryptOptions& options, const FileRequest& request,
                   FileListener& listener) {
  Encryption(context, recipients, options).header().checked_size();  // said once, not for each file
  convert_files(context, guard, request, Encrypting(recipients, options, request), listener);
}

}  // namespace cpabe::ops
