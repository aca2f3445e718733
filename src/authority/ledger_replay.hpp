// Turns a ledger's events into its state. What a line grants counts only if it is signed; what it
// restricts counts in any case. Joined ledgers may have their lines in any order, so who is
// revoked, stopped or renewed does not depend on that order.
#pragma once

#include "authority/ledger.hpp"

namespace cpabe::authority {

class Ledger::Replay {
 public:
  struct Trust {
    const format::PublicKey* published = nullptr;  // it may confirm an unsigned undo
    bool believes_all = false;                     // unsigned lines grant too
  };
  Replay(Ledger& ledger, Trust trust) : ledger_(ledger), trust_(trust) {}

  // The graph has verified their lines.
  void run(Events events);

 private:
  struct Undo {
    Line line;
    policy::RangeSet serials;
    std::uint64_t revision = 0;
    bool trusts_links = true;  // otherwise it cancels only lower revisions
  };

  // What a publication replaces, so that the order of publications matters.
  struct Settings {
    std::uint64_t rank;
    policy::Day date;
    std::optional<policy::Day> valid_until;
    format::Declarations declare, undeclare;
  };

  void take_key(Line line);

  // What a line says on the authority's word alone.
  void grant(Line line, const event::Deliver& deliver);
  void grant(Line line, const event::Publish& publish);
  void grant(Line line, const event::Finish& finish);
  void grant(Line line, const event::Stop& stop);
  template <class Event>
  void grant(Line /*line*/, const Event& /*event*/) {}
  // In place of that, for a publication that is not signed.
  void doubt(Line line, event::Publish& publish);

  // What takes a serial, shuts a key out, or keeps it listed for longer.
  void restrict_by(Line /*line*/, event::Issue& /*issue*/) {}  // it comes as a key instead
  void restrict_by(Line line, event::Certify& certify);
  void restrict_by(Line line, event::Deliver& deliver);
  void restrict_by(Line line, event::Publish& publish);
  void restrict_by(Line line, event::Renew& renew);
  void restrict_by(Line /*line*/, event::Finish& /*finish*/) {}
  void restrict_by(Line line, event::Stop& stop);
  void restrict_by(Line line, event::AssumeRenewedUntil& assumption);
  void restrict_by(Line line, event::GrantNegation& negation);

  bool is_signed(Line line) const { return ledger_.graph_.is_signed(line); }
  void note_issue_date(policy::Day issued);
  void index_names(std::size_t known);
  void index_serials(std::size_t first_new);
  void apply_settings();
  void apply_renewals();
  void apply_finishes();
  void apply_negative_parts();
  void cancel(const std::vector<Undo>& undos, SerialMarks& marks) const;
  void settle_revocations();
  void settle_stops();
  void settle_lifetime();

  Ledger& ledger_;
  Trust trust_;

  // What must wait until every key and mark is there.
  std::vector<Settings> settings_;
  std::vector<event::Renew> renewals_;
  std::vector<event::GrantNegation> negations_;
  std::vector<Line> lifetime_changes_;  // those that replace what their ancestors set
  std::vector<Undo> restores_, signer_restores_, resumptions_;
  std::vector<policy::Range> finished_, delivered_, confirmed_;
  bool revocations_changed_ = false, stops_changed_ = false;
};

}  // namespace cpabe::authority
