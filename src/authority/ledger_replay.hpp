// Turns a ledger's events into its state. Joined ledgers may have their lines in any order, so who
// is revoked, stopped or renewed does not depend on that order.
#pragma once

#include "authority/ledger.hpp"

namespace cpabe::authority {

class Ledger::Replay {
 public:
  // An unsigned undo holds if `believes_every_undo`, and otherwise as far as `published` shows it.
  Replay(Ledger& ledger, const format::PublicKey* published, bool believes_every_undo)
      : ledger_(ledger), published_(published), believes_every_undo_(believes_every_undo) {}

  // The graph has verified their lines.
  void run(Events events);

 private:
  struct Undo {
    Line line;
    policy::RangeSet serials;
    std::uint64_t revision;
  };

  // What a publication replaces, so that the order of publications matters.
  struct Settings {
    std::uint64_t revision;
    policy::Day date;
    std::optional<policy::Day> valid_until;
    format::Declarations declare = {}, undeclare = {};
  };

  void take(Line line, event::Issue& issue);
  void take(Line line, event::Deliver& deliver);
  void take(Line line, event::Publish& publish);
  void take(Line line, event::Renew& renew);
  void take(Line line, event::Finish& finish);
  void take(Line line, event::Stop& stop);
  void take(Line line, event::AssumeRenewedUntil& hold);
  void take(Line line, event::GrantNegation& lack);
  void take(Line line, event::Certify& certify);

  void note_issue_date(policy::Day issued);
  void apply_settings(const Settings& settings);
  void index_names(std::size_t first_new);
  void index_serials(std::size_t first_new);
  void apply_renewals();
  void apply_negative_parts();
  // `published` is what the public key has in place of the marks, if there is one.
  void restore(Undo undo, SerialMarks& marks, const policy::RangeSet* published);
  void settle_marks();
  void settle_lifetime();
  bool believes_old_lines();  // those of the first release, if no other line is unsigned
  bool is_signed(Line line) const { return ledger_.graph_.is_signed(line); }

  Ledger& ledger_;
  const format::PublicKey* published_;
  bool believes_every_undo_;
  std::optional<bool> believes_old_lines_;

  // What must wait until every key and mark is there.
  std::vector<Settings> linked_settings_;
  std::vector<event::Renew> renewals_;
  std::vector<event::GrantNegation> lacks_;
  std::vector<Undo> restores_, signer_restores_, resumptions_;
  std::vector<policy::Range> finished_, delivered_, confirmed_;
  bool marks_changed_ = false;
};

}  // namespace cpabe::authority
