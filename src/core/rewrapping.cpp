#include "core/rewrapping.hpp"

#include "format/stanza/identities.hpp"
#include "format/stanza/planning.hpp"
#include "format/stanza/stored_stanza.hpp"

namespace cpabe::ops {

Rewrapping::Rewrapping(const Context& context, std::unique_ptr<FileToRewrap> file, Keyring& keys,
                       const Recipients& recipients, RewrapOptions options)
    : context_(context),
      recipients_(recipients),
      options_(std::move(options)),
      in_(std::move(file)),
      opened_(in_->unopened.opened ? in_->unopened.opened.value()
                                   : keys.open(file_.header(), Keyring::Purpose::replacing)),
      before_(present().access) {
  if (options_.context) require_context();
  plan();
  is_needed_ = replacement_ && (changes_something() || opened_.has_junk_rows());
}

void Rewrapping::plan() {
  choose_alternatives();
  const auto selected = [&](const Stanza& old) {
    return is_selected(old, opened_.parameters.letter_case);
  };
  if (std::ranges::none_of(before_, selected)) return;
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
  const Protection old = present();
  replacement_.emplace(old, Protection{join_identities(stanzas_), old.is_signed,
                                       old.padded || adds_padding(), old.has_context});
}

bool Rewrapping::changes_something() const {
  const Replacement& planned = replacement_.value();
  return options_.rekey || adds_padding() ||
         !(options_.by_meaning ? planned.is_equivalent(true) : planned.change.same);
}

void Rewrapping::check() const {
  if (!replacement_) return;
  if (options_.rekey && form().holds == format::Holds::data_key) {
    throw Error(Reason::data_key_not_renewable,
                "holds a data key, which cannot be replaced while its records need it",
                "to shut out whoever has kept it, decrypt the records and encrypt them again");
  }
  if (rekeys()) require_context();
  replacement_->check(options_.allowed);
  if (!options_.insecure) recipients_.require_secure(before_);
  if (adds_padding() && replacement_->before.is_signed && replacement_->is_equivalent(true)) {
    throw Error(Reason::padding_needs_signer,
                "cannot be padded, because it was signed without padding");
  }
}

Recipients::Unfilled Rewrapping::unfilled(std::uint64_t modified) {
  if (!new_header_) {
    check();
    const format::Header& old = file_.header().contents();
    // The extension describes the payload's old size.
    format::Header header{old.payload, std::move(stanzas_), old.written.value_or(modified),
                          pads() ? "" : old.extension};
    header.payload.padded = old.payload.padded || pads();
    new_file_key_ = rekeys() ? random_secret() : opened_.file_key;
    if (rekeys()) {
      fill_random(header.payload.nonce);
      header.payload.bind({old.payload.holds, options_.context}, new_file_key_);
    }
    header.checked_size();
    new_header_ = std::move(header);
  }
  return {recipients_, new_header_.value().stanzas, new_file_key_, is_filled_};
}

void Rewrapping::write(io::Sink& out, std::uint64_t modified, bool verifies) {
  if (!is_filled_) recipients_.fill(unfilled(modified).stanzas, new_file_key_);
  in_->as_read.out = &nowhere_;
  const format::Header& header = new_header_.value();
  format::CiphertextWriter writer(out, file_.is_armored(), header.write(new_file_key_));
  if (rekeys()) {
    format::Payload::open(form(), opened_.file_key, file_.payload(), options_.context)
        .rekey(file_.payload(), header.payload, new_file_key_, writer, options_.context);
  } else if (verifies) {
    io::TeeSource copied(file_.payload(), writer);
    verify(copied);
  } else {
    io::copy(file_.payload(), writer);
  }
  writer.finish();
}

void Rewrapping::filter(io::Sink& out, std::uint64_t modified) {
  require_context();
  if (is_needed()) return write(out, modified, true);
  (in_->as_read.out = &out)->write(in_->as_read.held);
  verify(file_.payload());
}

void Rewrapping::verify(io::Source& payload) const {
  io::Lookahead source(payload);
  io::NullSink nowhere;
  format::Payload::open(form(), opened_.file_key, source, options_.context)
      .decrypting(source, nowhere)
      .run();
}

policy::Node Rewrapping::parse_only_from(policy::Case letter_case) const {
  const policy::Reading reading{letter_case, policy::DateOrder::unknown, &context_.clock,
                                &recipients_.labels()};
  return policy::parse(options_.only_from.value().text, reading).tree;
}

// A policy across authorities is the file's only if all of its stanzas are there.
void Rewrapping::choose_alternatives() {
  if (!options_.only_from) return;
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

bool Rewrapping::is_selected(const Stanza& stanza, policy::Case letter_case) const {
  if (!options_.only_from) return true;
  if (chosen_) return std::ranges::count(*chosen_, stanza.alternative()) != 0;
  return stanza.clauses.size() == 1 &&
         format::is_stored_as(*abe::find_scheme(stanza.scheme), parse_only_from(letter_case),
                              stanza.clauses[0].access.policy);
}

// Those of the stanzas that are for this authority alone. A new policy takes the place of those
// that are selected, and the others stay.
std::vector<policy::Node> Rewrapping::policies_for(const Recipient& target,
                                                   bool named_before) const {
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
void Rewrapping::plan_joint_stanzas() {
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
const policy::Node& Rewrapping::policy_for_new_authority(const Recipient& target) const {
  const policy::Node& tree =
      (before_.size() == 1 ? before_[0] : opened_.stanza).clauses.at(0).access.policy;
  const bool several = std::any_of(before_.begin(), before_.end(), [&](const Stanza& stanza) {
    return stanza.clauses.size() != 1 || stanza.clauses[0].access.policy != tree;
  });
  if (several || opened_.parameters.letter_case != target.key().parameters.letter_case) {
    throw Error(Reason::policy_needed,
                several ? "it has several policies, so it is not clear which the new authority gets"
                        : "its authority and the new one treat letter case differently")
        .with_values(present_policies());
  }
  require_declared(target.key().state.declared, tree);
  return tree;
}

// One for each recipient; it is empty for one that is new to the file.
Strings Rewrapping::present_policies() const {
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

}  // namespace cpabe::ops
