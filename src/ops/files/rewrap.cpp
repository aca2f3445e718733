#include "ops/files/rewrap.hpp"

#include "base/text.hpp"
#include "format/container/ciphertext.hpp"
#include "format/stanza/identities.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "ops/files/encrypt.hpp"
#include "ops/files/replacement.hpp"

namespace cpabe::ops {
namespace {

using format::Stanza;
using Outcome = FileResult::Outcome;

class Rewrapping {
 public:
  // Opens a stanza and checks the MAC before it believes anything in the header.
  Rewrapping(const Context& context, io::Source& in, Keyring& keys, const Recipients& recipients,
             const RewrapRequest& request)
      : context_(context),
        recipients_(recipients),
        request_(request),
        source_(in),
        file_(source_),
        opened_(keys.open(file_.header())),
        before_(join_identities(file_.header().contents().stanzas)) {}

  // Gives the result its access and outcome, or throws if the change is not allowed.
  void plan(const ReplacementRule& rule, FileResult& result) {
    result.old_access = result.new_access = before_;
    choose_alternatives();
    const auto selected = [&](const Stanza& old) {
      return is_selected(old, opened_.parameters.letter_case);
    };
    if (std::none_of(before_.begin(), before_.end(), selected)) {
      result.outcome = Outcome::other_policy;
      return;
    }
    std::vector<Digest> planned;
    for (const Recipient& recipient : recipients_.all()) {
      const bool named_before = std::count(planned.begin(), planned.end(), recipient.id()) != 0;
      for (policy::Node& tree : policies_for(recipient, named_before)) {
        std::ranges::move(plan_stanzas(recipient.key(), std::move(tree), context_.clock),
                          std::back_inserter(stanzas_));
      }
      planned.push_back(recipient.id());
    }
    plan_joint_stanzas();
    result.new_access = join_identities(stanzas_);
    check_access_change(context_, rule, result);
    if (result.change.value().same && !request_.rekey) result.outcome = Outcome::current;
  }

  bool is_armored() const { return file_.is_armored(); }

  // Reads the rest, and throws unless all of it is intact.
  void verify() { verify(file_.payload()); }

  // `modified` is the file's time until now, as Header::written counts it.
  void write(io::Sink& out, std::uint64_t modified) {
    const format::Header& old = file_.header().contents();
    format::Header header{old.payload, std::move(stanzas_), old.written.value_or(modified),
                          old.extension};
    if (request_.rekey) fill_random(header.payload.nonce);
    const Secret file_key = request_.rekey ? random_secret() : opened_.file_key;
    header.checked_size();
    recipients_.fill(header.stanzas, file_key);
    format::CiphertextWriter writer(out, file_.is_armored(), header.write(file_key));
    if (request_.rekey) {
      format::Payload::open(old.payload, opened_.file_key, file_.payload())
          .rekey(file_.payload(), header.payload, file_key, writer);
    } else if (request_.output) {
      // A download that broke off must not pass for the whole, and then replace the only copy.
      io::TeeSource copied(file_.payload(), writer);
      verify(copied);
    } else {
      io::copy(file_.payload(), writer);
    }
    writer.finish();
  }

 private:
  void verify(io::Source& payload) const {
    io::Lookahead source(payload);
    io::NullSink nowhere;
    format::Payload::open(file_.header().contents().payload, opened_.file_key, source)
        .decrypt(source, nowhere);
  }

  policy::Node parse_only_from(policy::Case letter_case) const {
    const policy::Reading reading{letter_case, policy::DateOrder::unknown, &context_.clock,
                                  &recipients_.labels()};
    return policy::parse(request_.only_from.value().text, reading).tree;
  }

  // A policy across authorities is the file's only if all of its stanzas are there.
  void choose_alternatives() {
    if (!request_.only_from) return;
    const policy::Node tree = parse_only_from(opened_.parameters.letter_case);
    if (!has_labels(tree)) return;
    std::vector<policy::Alternative> wanted = alternatives_of(tree, format::max_stanzas);
    const auto is_there = [&](const policy::Alternative& one) {
      return std::ranges::any_of(before_,
                                 [&](const Stanza& old) { return old.alternative() == one; });
    };
    chosen_ = std::ranges::all_of(wanted, is_there) ? std::move(wanted)
                                                    : std::vector<policy::Alternative>();
  }

  bool is_selected(const Stanza& stanza, policy::Case letter_case) const {
    if (!request_.only_from) return true;
    if (chosen_) return std::ranges::count(*chosen_, stanza.alternative()) != 0;
    return stanza.clauses.size() == 1 &&
           format::is_stored_as(*abe::find_scheme(stanza.scheme), parse_only_from(letter_case),
                                stanza.clauses[0].access.policy);
  }

  // Those of the stanzas that are for this authority alone. A new policy takes the place of those
  // that are selected, and the others stay.
  std::vector<policy::Node> policies_for(const Recipient& target, bool named_before) const {
    std::vector<policy::Node> trees;
    bool is_new = true, replaces = false;
    for (const Stanza& stanza : before_) {
      const format::Clause* const clause = stanza.clause_of(target.id());
      if (clause == nullptr) continue;
      is_new = false;
      if (recipients_.has_policies() && is_selected(stanza, target.key().parameters.letter_case)) {
        replaces = true;
      } else if (!named_before && stanza.clauses.size() == 1) {
        trees.push_back(clause->access.policy);
      }
    }
    if (target.policy() && (replaces || is_new)) trees.push_back(target.policy().value());
    if (is_new && !named_before && !recipients_.has_policies())
      trees.push_back(policy_for_new_authority(target));
    return trees;
  }

  // A stanza of several authorities is kept whole or not at all: no clause ever stands in for it.
  void plan_joint_stanzas() {
    std::vector<policy::Alternative> all = recipients_.alternatives();
    for (const Stanza& stanza : before_) {
      if (stanza.clauses.size() < 2 ||
          (recipients_.has_policies() && is_selected(stanza, policy::Case::folded)))
        continue;
      recipients_.require_partners({&stanza, 1});
      const std::vector<policy::Alternative> kept =
          recipients_.with_policies_of({&stanza, 1}).alternatives();
      if (!kept.empty() && std::ranges::count(all, kept[0]) == 0) all.push_back(kept[0]);
    }
    for (const policy::Alternative& one : all) stanzas_.push_back(recipients_.plan(context_, one));
    if (stanzas_.empty()) throw malformed("an authority's label is not that of its public key");
  }

  // It takes the file's policy, if that has one meaning.
  const policy::Node& policy_for_new_authority(const Recipient& target) const {
    const policy::Node& tree =
        (before_.size() == 1 ? before_[0] : opened_.stanza).clauses.at(0).access.policy;
    const bool several = std::any_of(before_.begin(), before_.end(), [&](const Stanza& stanza) {
      return stanza.clauses.size() != 1 || stanza.clauses[0].access.policy != tree;
    });
    if (several || opened_.parameters.letter_case != target.key().parameters.letter_case) {
      throw Error(Reason::policy_needed,
                  several
                      ? "it has several policies, so it is not clear which the new authority gets"
                      : "its authority and the new one treat letter case differently")
          .with_values(present_policies());
    }
    require_declared(target.key().state.declared, tree);
    return tree;
  }

  // One for each recipient; it is empty for one that is new to the file.
  Strings present_policies() const {
    Strings texts;
    for (const Recipient& recipient : recipients_.all()) {
      std::vector<policy::Node> own;
      for (const Stanza& stanza : before_) {
        if (stanza.clause_of(recipient.id()) != nullptr) own.push_back(stanza.policy());
      }
      texts.push_back(own.empty() ? "" : to_string(policy::Node::any_of(std::move(own))));
    }
    return texts;
  }

  const Context& context_;
  const Recipients& recipients_;
  const RewrapRequest& request_;
  io::Lookahead source_;
  format::CiphertextReader file_;
  Keyring::Opened opened_;
  std::vector<Stanza> before_, stanzas_;
  // Set if the policy to be replaced names authorities by label: the stanzas that it selects.
  std::optional<std::vector<policy::Alternative>> chosen_;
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
    if (!S_ISREG(input.status.value().st_mode)) {
      throw Error(Reason::invalid, "is a special file", "name a regular file, or an output");
    }
    io::InputFile& file = open();
    result.output = input.path;
    const io::Path target = input.root ? file.path() : io::resolved(input.path);
    io::OutputFile::check(target, true);
    Rewrapping rewrapping(context, file, keys_, recipients_for(input), request_);
    rewrapping.plan(rule_, result);
    if (result.outcome != Outcome::done) return {};
    if (file.status().st_nlink > 1) {
      context.warn(Error(Reason::other_hard_link, "another hard link keeps the old header")
                       .about(printable(input.path)));
    }
    if (request_.dry_run) return {};

    const auto out = std::make_shared<io::OutputFile>(
        target, io::OutputOptions{.secret = true, .replace = true});
    rewrapping.write(*out, io::modification_time(file.status()));
    out->take_metadata_from(file);
    out->settle();
    return [out, &file] { out->commit([&] { file.require_unchanged(); }); };
  }

  Finish as_filter(const Context& context, const Input& input, const OpenInput& open,
                   FileResult& result) const {
    const std::string& path = request_.output.value();
    guard_.add_input(input.path, input.status);
    guard_.check_output(path, request_.force);
    HeldCopy as_read;
    io::Lookahead in(open());
    if (!request_.names_its_input && in.at_end()) {
      throw Error(Reason::invalid, "is empty, and no file is named", "name the files to rewrap");
    }
    io::TeeSource source(in, as_read);
    Rewrapping rewrapping(context, source, keys_, recipients_for(input), request_);
    result.output = io::InputFile::shown(input.path);  // which the messages about access concern
    rewrapping.plan(rule_, result);
    result.output = path;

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
    if (request_.dry_run) return {};

    Destination output(path, request_.force, false);
    io::OutputFile& out = open_encrypted_output(context, output, rewrapping.is_armored());
    write_or_copy(rewrapping, result, as_read, out, io::modification_time(open().status()));
    out.commit(check_output);
    return {};
  }

 private:
  // A stream has no path. It gets the rule of the file that it becomes, or else keeps its policy.
  const Recipients& recipients_for(const Input& input) const {
    constexpr Tree::Side side = Tree::Side::encrypted;
    if (S_ISREG(input.status.value().st_mode) && input.path != "-") {
      return audience_.for_file(input, side).recipients;
    }
    const Input output{request_.output.value()};
    const bool has_place = audience_.tree() != nullptr && !io::OutputFile::is_direct(output.path) &&
                           audience_.tree()->place_of(output, side);
    return has_place ? audience_.for_file(output, side).recipients : audience_.recipients();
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
             Selection::of_ciphertexts(request.recursive, audience.passes_over(context)));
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
  rewrapping.plan({Replacing::by_rewrapping, request.allow_wider, request.force}, result);
  const auto now = std::max<std::int64_t>(context.clock.now().time_since_epoch().count(), 0);
  write_or_copy(rewrapping, result, as_read, out, static_cast<std::uint64_t>(now));
}

}  // namespace cpabe::ops
