#include "authority/directory.hpp"

#include "base/text.hpp"
#include "core/memory.hpp"
#include "files/loading.hpp"
#include "files/peek.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::authority {
namespace {

// The serials that the public key retires, though the ledger has a key of theirs that may be valid.
policy::RangeSet retired_too_soon(const format::PublishedState& state, const Ledger& ledger) {
  const policy::RangeSet known = state.retired.all().common_with(ledger.issued_serials());
  return known.without(ledger.expired_before(state.date, known).all());
}

}  // namespace

Directory Directory::at(const std::string& path) {
  const Directory ours = of_files(os::join(path, "public.json"), os::join(path, "master.json"));
  const Directory classic = of_files(os::join(path, "pub_key"), os::join(path, "master_key"));
  const bool has_ours = os::link_status_of(ours.public_key) ||
                        os::link_status_of(ours.master_key) || os::link_status_of(ours.ledger);
  const bool has_classic =
      os::link_status_of(classic.public_key) || os::link_status_of(classic.master_key);
  Directory found = has_classic && !has_ours ? classic : ours;
  found.path = path;
  return found;
}

Directory Directory::of_files(const std::string& public_key, const std::string& master_key) {
  const std::string name = os::name_of(master_key);
  const std::string start = master_key.substr(0, master_key.size() - name.size());
  return {os::directory_of(master_key), public_key, master_key,
          name == "master.json" ? start + "ledger.jsonl" : master_key + ".ledger"};
}

void Directory::require() const {
  const auto status = os::status_of(path);
  if (!status) throw os::system_failure("open the authority's directory", path);
  if (!status->is_directory()) {
    throw format::wrong_kind(ops::identify_file(path), "an authority's directory",
                             Reason::not_an_authority)
        .about(printable(path));
  }
}

format::PublicKey Directory::read_public_key(const std::string& fingerprint) const {
  if (os::is_missing(public_key)) {
    throw Error(Reason::public_key_missing, "is missing").about(printable(public_key));
  }
  format::PublicKey key = ops::load_public_key(public_key);
  if (!fingerprint.empty() && key.parameters.fingerprint() != fingerprint) {
    throw Error(Reason::public_key_unusable,
                "is not this authority's own: its fingerprint is " + key.parameters.fingerprint() +
                    ", and the master key's is " + fingerprint,
                "check that this is the right master key, and find out who changed the file")
        .about(printable(public_key));
  }
  return key;
}

Ledger Directory::read_ledger(const Evidence& evidence, Checkpoint* checkpoint) const {
  if (os::is_missing(ledger)) {
    throw Error(Reason::ledger_missing, "the ledger is missing").about(printable(ledger));
  }
  io::InputFile file(ledger);
  return Ledger::read(file, ledger, evidence, checkpoint);
}

void refuse_rollback(const Directory& directory, const format::PublishedState& published,
                     const Ledger& ledger) {
  const format::PublishedState& recorded = ledger.state();
  if (published.revision > recorded.revision) return;
  const bool older = published.revision < recorded.revision;
  if (!older && recorded.revoked.without(published.revoked).empty() &&
      recorded.revoked_signers.without(published.revoked_signers).empty()) {
    return;
  }
  throw Error(Reason::public_key_unusable,
              older ? "is revision " + std::to_string(published.revision) +
                          ", but the ledger knows of revision " + std::to_string(recorded.revision)
                    : "lacks revocations that the ledger knows of")
      .about(printable(directory.public_key));
}

bool is_next_revision(const format::PublicKey& published, const Ledger& ledger) {
  return published.ledger && published.state.revision == ledger.state().revision + 1 &&
         published.ledger->heads == ledger.graph().heads();
}

std::string tighten_by_ledger(const Ledger& ledger, format::PublicKey& published) {
  format::PublishedState& state = published.state;
  const format::PublishedState& recorded = ledger.state();
  policy::RangeSet lost = recorded.revoked.without(state.revoked);
  lost.insert(recorded.revoked_signers.without(state.revoked_signers));
  const policy::RangeSet doubted = retired_too_soon(state, ledger);
  const bool may_be_a_copys = !is_next_revision(published, ledger);
  std::vector<std::string> lacking;
  if (!lost.empty()) lacking.push_back("the revocation of serial " + to_string(lost));
  if (recorded.expiry && !state.expiry) lacking.emplace_back("expiry");
  if (!doubted.empty())
    lacking.push_back("the renewal of the retired serial " + to_string(doubted));
  if (may_be_a_copys && format::is_shorter(recorded.lifetime, state.lifetime)) {
    lacking.push_back("the lifetime of " + counted(recorded.lifetime.value(), "day"));
    state.lifetime = recorded.lifetime;
  }
  if (may_be_a_copys && recorded.valid_until && !state.valid_until) {
    lacking.emplace_back("the last day");
    state.valid_until = recorded.valid_until;
  }
  if (may_be_a_copys && !std::ranges::includes(state.declared, recorded.declared)) {
    lacking.emplace_back("declarations");
    state.declared.insert(recorded.declared.begin(), recorded.declared.end());
  }
  if (lacking.empty()) return {};
  const policy::RetiredSerials retired = state.retired.only(doubted.complement());
  state.tighten_by(recorded);
  state.retire(retired);
  return "lacks " + joined(lacking, " and ") + ", which the ledger has";
}

bool tighten_by_memory(const Context& context, const Ledger& ledger,
                       format::PublishedState& state) {
  ops::ShutOut seen = ops::recall(context, ledger.authority()).shut_out;
  const format::PublishedState before = state;
  state.revision = std::max(state.revision, seen.revision());
  state.expiry = state.expiry || seen.date().has_value();
  format::PublishedState restoring;
  restoring.restored = ledger.restored();
  restoring.date = state.date;
  seen.add(restoring);
  seen.add(before);
  state.revoked.insert(seen.readers());
  state.revoked_signers.insert(seen.signers());
  return state != before;
}

std::optional<Error> complaint_of_lag(const Context& context, const Ledger& ledger,
                                      const format::PublicKey* published,
                                      format::PublishedState state) {
  // A public key from before ledgers were signed names no lines. A run that died is one ahead.
  const bool is_far_ahead = published != nullptr && !published->ledger &&
                            published->state.revision > ledger.state().revision + 1;
  const std::string subject = printable(ledger.file().path());
  if (is_far_ahead || !ledger.graph().missing().empty()) {
    return Error(Reason::ledger_lines_missing,
                 "lacks lines that the authority has written, which may have issued, renewed or "
                 "stopped keys: it was cut or edited, is an old backup, or another copy has them")
        .about(subject);
  }
  if (!tighten_by_memory(context, ledger, state)) return std::nullopt;
  return Error(
             Reason::authority_behind,
             "is behind a public key of this authority that you have used or published (revision " +
                 std::to_string(state.revision) +
                 "): the directory is an old backup, or another copy has gone on without it")
      .about(subject);
}

}  // namespace cpabe::authority
