#include "files/rewrap.hpp"

#include "base/text.hpp"
#include "core/old_toolkit.hpp"
#include "files/encrypt.hpp"
#include "files/peek.hpp"
#include "files/rewrapping.hpp"

namespace cpabe::ops {
namespace {

using Outcome = FileResult::Outcome;

// Moves a file of the old toolkit into our format, through memory alone.
class Migration {
 public:
  Migration(const Context& context, io::Source& in, const Keyring& keys,
            const Audience::Choice& choice, const RewrapRequest& request, const FileResult& result)
      : options_(with_form_of(choice.rule, {})),
        encryption_(context, with_own_policy(choice.recipients, request), options_),
        contents_(context, keys, in, io::InputFile::shown(result.input)) {}

  void plan(const Context& context, const ReplacementRule& rule, FileResult& result) const {
    result.new_access = join_identities(encryption_.header().stanzas);
    check_move_from_old_toolkit(context, rule, contents_.claimed_policy(), result);
  }

  bool is_armored() const { return options_.armor; }
  void write(io::Sink& out) { encryption_.write(contents_, out); }

 private:
  static const Recipients& with_own_policy(const Recipients& recipients,
                                           const RewrapRequest& request) {
    if (recipients.has_policies() && !request.only_from) return recipients;
    throw Error(Reason::old_policy_untrusted,
                "is a file of the old toolkit, whose policy anyone can widen, so that policy "
                "is never taken over");
  }

  EncryptOptions options_;
  Encryption encryption_;
  OldDecryption contents_;
};

// Holds what it is given, until it is told whether and where to pass it on.
class HeldCopy final : public io::Sink {
 public:
  void write(ByteView bytes) override {
    out_ != nullptr ? out_->write(bytes) : append(held_, bytes);
  }

  void release_to(io::Sink& out) { (out_ = &out)->write(held_); }
  void drop() { out_ = &nowhere_; }

 private:
  Bytes held_;
  io::NullSink nowhere_;
  io::Sink* out_ = nullptr;
};

// A filter has an output even if nothing has to change.
void write_or_copy(Rewrapping& rewrapping, const FileResult& result, HeldCopy& as_read,
                   io::Sink& out, std::uint64_t modified) {
  if (result.outcome == Outcome::done) {
    as_read.drop();
    rewrapping.write(out, modified);
  } else {
    as_read.release_to(out);
    rewrapping.verify();
  }
}

class RewrapRun {
 public:
  RewrapRun(Guard& guard, Keyring& keys, const Audience& audience, const RewrapRequest& request)
      : guard_(guard),
        keys_(keys),
        audience_(audience),
        request_(request),
        rule_{Replacing::by_rewrapping, request.allow_wider, request.force,
              audience.is_by_rules()} {}

  Finish in_place(const Context& context, const Input& input, const OpenInput& open,
                  FileResult& result) const {
    if (!input.status.value().is_regular()) {
      throw Error(Reason::invalid, "is a special file", "name a regular file, or an output");
    }
    io::InputFile& file = open();
    result.output = input.path;
    const os::Path target = input.root ? file.path() : os::resolved(input.path);
    io::OutputFile::check(target, true);
    io::Lookahead in(file);
    if (is_for_old_keys(keys_, in)) {
      Migration migration(context, in, keys_, choice_for(input), request_, result);
      migration.plan(context, rule_, result);
      return replace(context, input, file, target, [&](io::Sink& out) { migration.write(out); });
    }
    if (is_already_migrated(context, input, file)) {
      result.outcome = Outcome::current;
      return {};
    }
    Rewrapping rewrapping(context, in, keys_, choice_for(input).recipients, request_);
    rewrapping.plan(rule_, result);
    if (result.outcome != Outcome::done) return {};
    return replace(context, input, file, target,
                   [&](io::Sink& out) { rewrapping.write(out, file.status().modified.count()); });
  }

  Finish as_filter(const Context& context, const Input& input, const OpenInput& open,
                   FileResult& result) const {
    guard_.add_input(input.path, input.status);
    guard_.check_output(request_.output.value(), request_.force);
    io::Lookahead in(open());
    if (!request_.names_its_input && in.at_end()) {
      throw Error(Reason::invalid, "is empty, and no file is named", "name the files to rewrap");
    }
    result.output = io::InputFile::shown(input.path);  // which the messages about access concern
    if (is_for_old_keys(keys_, in)) {
      Migration migration(context, in, keys_, choice_for(input), request_, result);
      migration.plan(context, rule_, result);
      write_to_output(context, result, migration.is_armored(),
                      [&](io::Sink& out) { migration.write(out); });
      return {};
    }
    HeldCopy as_read;
    io::TeeSource source(in, as_read);
    Rewrapping rewrapping(context, source, keys_, choice_for(input).recipients, request_);
    rewrapping.plan(rule_, result);
    write_to_output(context, result, rewrapping.is_armored(), [&](io::Sink& out) {
      write_or_copy(rewrapping, result, as_read, out, open().status().modified.count());
    });
    return {};
  }

 private:
  Finish replace(const Context& context, const Input& input, io::InputFile& file,
                 const os::Path& target, const std::function<void(io::Sink&)>& write) const {
    if (file.status().links > 1) {
      context.warn(Error(Reason::other_hard_link, "another hard link keeps the old header")
                       .about(printable(input.path)));
    }
    if (request_.dry_run) return {};

    const auto out = std::make_shared<io::OutputFile>(
        target, io::OutputOptions{.secret = true, .replace = true});
    write(*out);
    out->take_metadata_from(file);
    out->settle();
    return [out, &file] { out->commit([&] { file.require_unchanged(); }); };
  }

  void write_to_output(const Context& context, FileResult& result, bool armored,
                       const std::function<void(io::Sink&)>& write) const {
    const std::string& path = result.output = request_.output.value();
    OldOutput old(path, {.how = Replacing::whatever_is_there,
                         .allow_wider = request_.allow_wider,
                         .by_rules = rule_.by_rules});
    const auto check_output = [&] {
      if (io::OutputFile::is_direct(path)) return;
      guard_.check_output(path, request_.force);
      FileResult over_old = result;
      old.check(context, over_old);
    };
    check_output();
    if (request_.dry_run) return;

    Destination output(path, request_.force, false);
    io::OutputFile& out = open_encrypted_output(context, output, armored);
    write(out);
    out.commit(check_output);
  }

  // So that a migration can be run again. Old keys cannot open such a file, so its header is taken
  // at its word, which changes nothing.
  bool is_already_migrated(const Context& context, const Input& input,
                           const io::InputFile& file) const {
    if (!keys_.empty() || request_.rekey) return false;
    const Recipients& recipients = choice_for(input).recipients;
    const auto stored = peek_header(file.path());
    return stored && recipients.has_policies() &&
           compare_access(join_identities(stored->header.stanzas),
                          join_identities(recipients.plan(context)))
               .same_but_for_dates;
  }

  // A stream has no path. It gets the rule of the file that it becomes, or else keeps its policy.
  Audience::Choice choice_for(const Input& input) const {
    constexpr Tree::Side side = Tree::Side::encrypted;
    if (input.status.value().is_regular() && input.path != "-") {
      return audience_.for_file(input, side);
    }
    const Input output{request_.output.value()};
    const bool has_place = audience_.tree() != nullptr && !io::OutputFile::is_direct(output.path) &&
                           audience_.tree()->place_of(output, side);
    return has_place ? audience_.for_file(output, side)
                     : Audience::Choice{audience_.recipients(), nullptr};
  }

  Guard& guard_;
  Keyring& keys_;
  const Audience& audience_;
  const RewrapRequest& request_;
  ReplacementRule rule_;
};

}  // namespace

void rewrap_files(const Context& context, Guard& guard, Keyring& keys, const Audience& audience,
                  const RewrapRequest& request, FileListener& listener) {
  // Its errors and warnings are said once, not for each file.
  if (request.only_from) {
    request.only_from->parse(context, policy::Case::folded, {}, audience.recipients().labels());
  }
  const Tree* const tree = request.recursive ? audience.tree() : nullptr;
  const std::vector<Input> inputs =
      gather(context, tree != nullptr ? tree->with_encrypted_side(request.files) : request.files,
             Selection::of_ciphertexts(request.recursive, audience.passes_over(context))
                 .with_old_files_if(!keys.old_keys().empty()));
  const RewrapRun run(guard, keys, audience, request);
  for_each_input(
      context, inputs, false, listener,
      std::bind_front(request.output ? &RewrapRun::as_filter : &RewrapRun::in_place, &run));
}

void rewrap_stream(const Context& context, Keyring& keys, const Recipients& recipients,
                   RewrapRequest request, io::Source& in, io::Sink& out) {
  const UseThreads use(context.threads);
  request.output = std::string("-");  // so that the payload is verified as it is copied
  HeldCopy as_read;
  io::TeeSource source(in, as_read);
  Rewrapping rewrapping(context, source, keys, recipients, request);
  FileResult result;
  rewrapping.plan({.how = Replacing::by_rewrapping,
                   .allow_wider = request.allow_wider,
                   .force = request.force,
                   .is_unwatched = true},
                  result);
  const auto now = std::max<std::int64_t>(context.clock.now().time_since_epoch().count(), 0);
  write_or_copy(rewrapping, result, as_read, out, static_cast<std::uint64_t>(now));
}

}  // namespace cpabe::ops
