#include "files/decrypt.hpp"

#include "base/text.hpp"
#include "files/git.hpp"
#include "files/tree/authorities.hpp"
#include "io/terminal.hpp"
#include "platform/metadata.hpp"

namespace cpabe::ops {
namespace {

struct DecryptRun {
  Keyring& keys;
  const DecryptOptions& options;
  Trees& trees;
  SyncIndex& index;
  GitExclusions& git;
};

class DecryptJob final : public FileJob {
 public:
  DecryptJob(const FilePair& files, const DecryptRun& run) : files_(files), run_(run) {
    if (files.output == nullptr || files.output->is_direct()) return;
    for (const Place& place : run.trees.places_of(files.target, Side::plaintext)) {
      if (place.in_output) {
        throw Error(Reason::plaintext_in_output, "lies in the output directory of " +
                                                     printable(place.tree->rules_path()) +
                                                     ", which holds no plaintext")
            .about(printable(files.result.output));
      }
      // Anyone with the public key can have made it, so storage would choose policies.
      if (const std::string name = os::name_of(files.target.path);
          files.found.root && (name == rules_file_name || belongs_to_git(name))) {
        throw Error(Reason::system, "is not decrypted, because it would govern the files beside it",
                    "remove it, or name it if you trust it");
      }
      is_secret_in_tree_ = is_secret_in_tree_ || place.rule() == nullptr || !place.rule()->skip;
    }
    if (is_secret_in_tree_ && run.git.is_tracked(pair().plaintext)) {
      throw Error(Reason::plaintext_tracked,
                  "is tracked by Git, so its plaintext would be committed")
          .about(printable(files.result.output))
          .with_values({files.result.output});
    }
  }

  bool is_current() override {
    if (!link_status_of(files_.output->path()).value_or(os::Status()).is_regular() &&
        files_.target.root)
      return false;
    const io::InputFile& old = old_.emplace(files_.output->path());
    const auto header = peek_header(files_.input, true);
    is_certain_ = wait_until_settled(files_.context.clock, old.status());
    const Changed changed =
        header ? run_.index.which_changed(pair(), old, files_.input, *header) : Changed::unknown;
    if (header) header_ = header->header;
    // No record says who signed the contents, or what their context is.
    const bool has_demands = run_.options.signers || run_.options.binding.context;
    if ((changed == Changed::neither && !has_demands) || has_the_same_contents(old)) return true;
    if (changed >= Changed::both)
      throw cannot_update(changed, files_.result.output, files_.result.input);
    if (changed != Changed::plaintext) return false;
    if (!is_whole(header.value()))
      throw Error(Reason::payload_damaged, "is cut short, or has bytes added at its end");
    files_.context.note(printable(files_.result.output) + " has been edited, and is kept; " +
                        printable(files_.result.input) + " has nothing new");
    files_.result.outcome = FileResult::Outcome::kept;
    return true;
  }

  void rehearse() override { open(files_.input); }

  void prepare() override {
    old_.reset();
    if (run_.options.salvage) return files_.input.tolerate_bad_sectors();
    if (run_.keys.old_keys().empty()) unopened_ = std::make_unique<UnopenedFile>(files_.input);
  }

  UnopenedFile* to_open() override { return unopened_.get(); }

  std::optional<Error> convert() override {
    const auto decryption = open(files_.input);
    io::NullSink nowhere;
    if (files_.output == nullptr) return decryption->write(nowhere);
    io::OutputFile& out = files_.output->open({.secret = true, .final_mode = run_.options.mode});
    std::optional<Error> damage = decryption->write_file(out);
    if (out.is_direct()) return damage;
    header_.reset();
    if (decryption->ours() != nullptr && run_.options.extent.is_everything())
      header_ = decryption->ours()->header();
    os::make_time_unique(out.descriptor());
    written_ = os::status_of(out.descriptor());
    if (is_secret_in_tree_) run_.git.exclude(pair().plaintext);
    return damage;
  }

  void note_agreement() override {
    if (is_secret_in_tree_) run_.git.exclude(pair().plaintext);
    if (!header_ || files_.input.path().is_stream()) return;
    const bool is_new = files_.result.outcome == FileResult::Outcome::done;
    const os::Status& status = is_new ? files_.output->status().value() : old_.value().status();
    // Naming a file changes its status, so only this shows that nobody has written to it since.
    const bool is_certain = is_new ? written_ &&
                                         written_->modified.count() == status.modified.count() &&
                                         status.modified.nanoseconds != 0
                                   : is_certain_;
    run_.index.note(pair(), *header_,
                    {is_new ? files_.output->opened()->descriptor() : old_.value().descriptor(),
                     status, is_certain, files_.input.path(), files_.input.status()},
                    is_new);
  }

  Pair pair() const override { return run_.index.pair_of(files_.target, files_.found); }
  bool is_partial() const override { return !run_.options.extent.is_everything(); }

 private:
  std::unique_ptr<AnyDecryption> open(io::Source& in, const Context* context = nullptr) {
    const Context& own = context != nullptr ? *context : files_.context;
    auto decryption =
        unopened_
            ? std::make_unique<AnyDecryption>(own, run_.keys, std::move(unopened_), run_.options)
            : std::make_unique<AnyDecryption>(
                  own, run_.keys, in, io::InputFile::shown(files_.result.input), run_.options);
    if (decryption->ours() != nullptr) files_.result.signer = decryption->ours()->signer();
    return decryption;
  }

  bool has_the_same_contents(const io::InputFile& old) {
    if (!files_.input.status().is_regular()) return false;
    // If they differ, the file is opened again, and gives its warnings then.
    std::vector<Error> warnings;
    Context holding = files_.context;
    holding.on_warning = [&](const Error& warning) { warnings.push_back(warning); };
    io::Rereading encrypted(files_.input), plaintext(old);
    const auto decryption = open(encrypted, &holding);
    if (!holds_what_is_written(plaintext, [&](io::Sink& out) { decryption->write(out); }) ||
        old.has_changed())
      return false;
    for (const Error& warning : warnings) files_.context.warn(warning);
    return true;
  }

  FilePair files_;
  DecryptRun run_;
  bool is_secret_in_tree_ = false, is_certain_ = false;
  std::unique_ptr<UnopenedFile> unopened_;  // from `prepare` until `convert`
  std::optional<io::InputFile> old_;
  std::optional<os::Status> written_;
  std::optional<format::Header> header_;  // of the input, if the output holds all its contents
};

// A mirror has an encrypted file as it was, and one whose name says nothing goes back as it is.
class CopyBackJob final : public FileJob {
 public:
  CopyBackJob(const FilePair& files, SyncIndex& index) : files_(files), index_(index) {}

  bool is_current() override {
    io::InputFile old(files_.output->path());
    io::Rereading copy(files_.input);
    if (holds_what_is_written(old, [&](io::Sink& out) { io::copy(copy, out); })) return true;
    throw copies_differ(files_.result.output, files_.result.input);
  }

  void rehearse() override {}
  void note_agreement() override {}
  Pair pair() const override { return index_.pair_of(files_.target, files_.found); }

  std::optional<Error> convert() override {
    io::copy(files_.input, files_.output->open({}));
    return std::nullopt;
  }

 private:
  FilePair files_;
  SyncIndex& index_;
};

class Decrypting final : public Conversion {
 public:
  Decrypting(const DecryptRun& run, const FileRequest& request) : run_(run), request_(request) {}

  Selection selection() const override {
    return Selection::of_ciphertexts(request_.recursive, {}, !run_.keys.old_keys().empty());
  }
  bool writes_output() const override { return !run_.options.test; }
  Keyring* keys() const override { return &run_.keys; }

  std::optional<std::string> output_by_rules(const Input& input) const override {
    const std::vector<Place> places = run_.trees.places_of(input, Side::encrypted);
    if (places.empty() || !places[0].in_output || places[0].tree->distrust()) return std::nullopt;
    return places[0].tree->plaintext_path(places[0].relative);
  }

  bool copies(const Input& input) const override {
    return input.root && request_.output_directory && writes_output() && !has_suffix(input.path);
  }

  std::string output_name(const Input& input, const std::string& path) const override {
    if (copies(input)) return path;
    if (has_suffix(path)) {
      return os::as_file_name(path.substr(0, path.size() - ciphertext_suffix.size()));
    }
    throw Error(Reason::output_needs_name,
                "its name does not end in .cpabe, so its output has no name");
  }

  void require_kind(io::InputFile& input) const override {
    io::Lookahead source(input);
    if (is_for_old_keys(run_.keys, source)) return;
    const format::CiphertextReader reader(source);
  }

  std::unique_ptr<FileJob> job_for(const FilePair& files) const override {
    if (copies(files.found)) return std::make_unique<CopyBackJob>(files, run_.index);
    return std::make_unique<DecryptJob>(files, run_);
  }

 private:
  static bool has_suffix(const std::string& path) {
    const std::string name = os::name_of(path);
    return name.size() > ciphertext_suffix.size() && ascii_lower(name).ends_with(ciphertext_suffix);
  }

  DecryptRun run_;
  const FileRequest& request_;
};

}  // namespace

AnyDecryption::AnyDecryption(const Context& context, Keyring& keys, io::Source& in,
                             const std::string& name, const DecryptOptions& options) {
  io::Lookahead& source = source_.emplace(in);
  if (is_for_old_keys(keys, source)) {
    old_.emplace(context, keys, source, name, options);
  } else {
    ours_.emplace(context, keys, source, options);
  }
}

std::optional<Error> AnyDecryption::write(io::Sink& out) {
  if (ours_) return ours_->write(out);
  io::copy(old_.value(), out);
  return std::nullopt;
}

std::optional<Error> AnyDecryption::write_file(io::OutputFile& out, io::Sink* copy) {
  io::TextOnlySink text(out);
  io::NullSink nowhere;
  io::TeeSink both(out.is_terminal() ? static_cast<io::Sink&>(text) : out,
                   copy != nullptr ? *copy : nowhere);
  std::optional<Error> damage = write(both);
  text.finish();
  return damage;
}

void decrypt_files(const Context& context, Guard& guard, Keyring& keys, Trees& trees,
                   const DecryptOptions& options, const FileRequest& request,
                   FileListener& listener) {
  if ((!options.extent.is_everything() || options.salvage || options.test) &&
      (request.remove || request.update)) {
    throw Error(Reason::needs_whole_file,
                "removing the input or updating the output needs whole files");
  }
  FileRequest whole = request;
  if (request.recursive && !request.output && !request.output_directory)
    whole.inputs = trees.with_encrypted_side(request.inputs);
  SyncIndex index(context, trees);
  GitExclusions git;
  convert_files(context, guard, index, whole,
                Decrypting({keys, checked(options), trees, index, git}, request), listener);
  meet_trees(context, trees, request.inputs);
}

}  // namespace cpabe::ops
