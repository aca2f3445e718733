#include "files/decrypt.hpp"

#include "base/text.hpp"
#include "core/old_toolkit.hpp"
#include "files/origin.hpp"
#include "files/peek.hpp"
#include "io/terminal.hpp"
#include "platform/metadata.hpp"

namespace cpabe::ops {
namespace {

using format::Extent;

// Throws Differs as soon as what is written is not what the file holds.
class ComparingSink final : public io::Sink {
 public:
  struct Differs {};

  explicit ComparingSink(io::Source& file) : file_(file) {}

  void write(ByteView bytes) override {
    if (!same_bytes(file_.peek(bytes.size()), bytes).reveal()) throw Differs();
    file_.skip(bytes.size());
  }

  bool is_at_end() { return file_.at_end(); }

 private:
  io::Lookahead file_;
};

bool holds_what_is_written(io::Source& file, const std::function<void(io::Sink&)>& write) {
  ComparingSink comparison(file);
  try {
    write(comparison);
    return comparison.is_at_end();
  } catch (const ComparingSink::Differs&) {
    return false;
  }
}

class DecryptJob final : public FileJob {
 public:
  DecryptJob(const FilePair& files, Keyring& keys, const DecryptOptions& options, bool dry_run,
             SyncLog& log)
      : files_(files), log_(log), keys_(keys), options_(options), dry_run_(dry_run) {}

  bool is_current() override {
    if (is_for_old_keys(keys_, source_)) return is_current_with_old_file();
    const auto stored = peek_header(files_.input.path(), true);
    const auto entry = os::link_status_of(files_.output.path());
    if (!stored || !entry || (files_.output.path().anchor() != nullptr && !entry->is_regular()))
      return false;
    io::InputFile old(files_.output.path());
    const OriginLabel label = OriginLabel::read(old, stored->header);
    const LastSync last = log_.find(pair(), stored->header, old.status());
    in_step_ = {stored->header, old.status()};
    // No record says who signed the contents.
    if (!options_.signers && ((last.same_contents && last.plaintext_unchanged) ||
                              (label.from_these_contents && label.unchanged) ||
                              SourceRecord::matches(*stored, old.status()))) {
      return true;
    }
    if (has_the_same_contents(old)) {
      if (dry_run_ || old.has_changed()) return true;
      OriginLabel::write(files_.context, old.descriptor(), stored->header);
      in_step_.value().second = os::status_of(old.descriptor()).value_or(old.status());
      return true;
    }
    in_step_.reset();
    // What differs may be someone's edit, which nothing else holds. In a tree the times say
    // nothing, because Git gives the present one to each file that it writes.
    const bool may_be_edited =
        label.exists || last.is_in_tree || old.status().modified.count() >= stored->written;
    if ((last.exists && last.plaintext_unchanged) || label.unchanged || !may_be_edited)
      return false;
    keep_as_edited();
    return true;
  }

  void rehearse() override {
    if (is_for_old_keys(keys_, source_)) {
      open_old_file();
    } else {
      files_.result.signer = Decryption(files_.context, keys_, source_, options_).signer();
    }
  }

  std::optional<Error> convert() override {
    if (options_.salvage) files_.input.tolerate_bad_sectors();
    if (is_for_old_keys(keys_, source_)) {
      convert_old_file();
      return std::nullopt;
    }
    Decryption decryption(files_.context, keys_, source_, options_);
    files_.result.signer = decryption.signer();
    if (!options_.test) {
      if (options_.extent.is_everything()) in_step_ = {decryption.header(), {}};
      io::OutputFile& out = open_output();
      io::TextOnlySink text(out);
      std::optional<Error> damage =
          decryption.write(out.is_terminal() ? static_cast<io::Sink&>(text) : out);
      text.finish();
      if (!damage && !out.is_direct() && options_.extent.is_everything()) {
        os::make_time_unique(out.descriptor());
        OriginLabel::write(files_.context, out.descriptor(), decryption.header());
      }
      return damage;
    }
    io::NullSink nowhere;
    return decryption.write(nowhere);
  }

  void note_in_log() override {
    if (!in_step_) return;
    const io::OutputFile* const written = files_.output.opened();
    const auto status =
        written != nullptr ? os::status_of(written->descriptor()) : in_step_->second;
    if (status) log_.note(files_.context, pair(), in_step_->first, *status);
  }

 private:
  SyncLog::Pair pair() const { return {files_.result.output, files_.result.input}; }

  io::OutputFile& open_output() {
    return files_.output.open({.secret = true, .final_mode = options_.mode});
  }

  void keep_as_edited() {
    files_.context.warn(Error(Reason::output_edited,
                              "differs from the contents of " + printable(files_.result.input) +
                                  ", and is kept because it may have been edited")
                            .about(printable(files_.result.output)));
    files_.result.outcome = FileResult::Outcome::kept;
  }

  OldDecryption open_old_file() {
    return {files_.context, keys_, source_, io::InputFile::shown(files_.result.input), options_};
  }

  void convert_old_file() {
    OldDecryption contents = open_old_file();
    if (options_.test) {
      contents.skip(Extent::to_the_end);
      return;
    }
    io::OutputFile& out = open_output();
    io::TextOnlySink text(out);
    io::copy(contents, out.is_terminal() ? static_cast<io::Sink&>(text) : out);
    text.finish();
  }

  // Such a file says nothing of when it was written, so an output that differs is always kept.
  bool is_current_with_old_file() {
    OldDecryption contents = open_old_file();
    io::InputFile old(files_.output.path());
    if (!holds_what_is_written(old, [&](io::Sink& out) { io::copy(contents, out); }))
      keep_as_edited();
    return true;
  }

  bool has_the_same_contents(io::InputFile& old) {
    io::InputFile input(files_.input.path());
    // If they differ, the file is opened again, and gives its warnings then.
    std::vector<Error> warnings;
    Context holding = files_.context;
    holding.on_warning = [&](const Error& warning) { warnings.push_back(warning); };
    Decryption decryption(holding, keys_, input, {.signers = options_.signers});
    if (!holds_what_is_written(old, [&](io::Sink& out) { decryption.write(out); })) return false;
    for (const Error& warning : warnings) files_.context.warn(warning);
    files_.result.signer = decryption.signer();
    return true;
  }

  FilePair files_;
  io::Lookahead source_{files_.input};
  SyncLog& log_;
  // The input's header, once the output is known to hold all its contents, and an old output's
  // status.
  std::optional<std::pair<format::Header, os::Status>> in_step_;
  Keyring& keys_;
  const DecryptOptions& options_;
  bool dry_run_;
};

class Decrypting final : public Conversion {
 public:
  Decrypting(Keyring& keys, const DecryptOptions& options, const FileRequest& request)
      : keys_(keys), options_(options), dry_run_(request.dry_run), log_(request.state_directory) {}

  Selection selection(bool recursive) const override {
    return Selection::of_ciphertexts(recursive).with_old_files_if(!keys_.old_keys().empty());
  }
  bool writes_output() const override { return !options_.test; }

  std::string output_name(const std::string& path) const override {
    const std::string name = os::name_of(path);
    if (name.size() > ciphertext_suffix.size() && ascii_lower(name).ends_with(ciphertext_suffix)) {
      return path.substr(0, path.size() - ciphertext_suffix.size());
    }
    throw Error(Reason::output_needs_name,
                "its name does not end in .cpabe, so its output has no name");
  }

  void require_kind(io::InputFile& input) const override {
    io::Lookahead source(input);
    if (is_for_old_keys(keys_, source)) return;
    const format::CiphertextReader reader(source);
  }

  std::unique_ptr<FileJob> job_for(const FilePair& files) const override {
    return std::make_unique<DecryptJob>(files, keys_, options_, dry_run_, log_);
  }

 private:
  Keyring& keys_;
  const DecryptOptions& options_;
  bool dry_run_;
  mutable SyncLog log_;
};

}  // namespace

void decrypt_files(const Context& context, Guard& guard, Keyring& keys,
                   const DecryptOptions& options, const FileRequest& request,
                   FileListener& listener) {
  if ((!options.extent.is_everything() || options.salvage || options.test) &&
      (request.remove || request.update)) {
    throw Error(Reason::needs_whole_file,
                "removing the input or updating the output needs whole files");
  }
  convert_files(context, guard, request, Decrypting(keys, checked(options), request), listener);
}

}  // namespace cpabe::ops
