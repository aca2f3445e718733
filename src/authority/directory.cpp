#include "authority/directory.hpp"

#include "base/text.hpp"
#include "files/loading.hpp"
#include "files/peek.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::authority {
namespace {

bool is_missing(const std::string& path) { return os::is_missing(path); }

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
  if (is_missing(public_key)) {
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

Ledger Directory::read_ledger(const Evidence& evidence) const {
  if (is_missing(ledger)) {
    throw Error(Reason::ledger_missing, "the ledger is missing").about(printable(ledger));
  }
  return Ledger::read(ledger, evidence);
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

bool tighten_by_ledger(const Context& context, const Directory& directory, const Ledger& ledger,
                       format::PublicKey& published, Mending mending) {
  format::PublishedState& state = published.state;
  const format::PublishedState& recorded = ledger.state();
  policy::RangeSet lost = recorded.revoked.without(state.revoked);
  lost.insert(recorded.revoked_signers.without(state.revoked_signers));
  const policy::RangeSet doubted = retired_too_soon(state, ledger);
  const bool shorter =
      format::is_shorter(recorded.lifetime, state.lifetime) && !is_next_revision(published, ledger);
  std::vector<std::string> faults;
  if (!lost.empty()) {
    faults.push_back("lacks the revocation of serial " + to_string(lost) +
                     ", which the ledger has; it stays revoked");
  } else if (recorded.expiry && !state.expiry) {
    faults.emplace_back("has expiry off, though the ledger has it on; it stays on");
  }
  if (shorter) {
    faults.push_back("lacks the ledger's lifetime of " + counted(*recorded.lifetime, "day") +
                     ", which stays");
  }
  if (!doubted.empty()) {
    faults.push_back("retires serial " + to_string(doubted) +
                     ", which by the ledger may still have a valid key; it is listed again");
  }
  if (faults.empty()) return false;
  context.warn(
      Error(Reason::ledger_disagrees, joined(faults, "; and it "),
            mending == Mending::no ? ""
            : context.strict
                ? "run this again without strict mode to sign a corrected public key"
                : "a corrected public key is being signed; hand it out to everyone who encrypts")
          .about(printable(directory.public_key)));
  const policy::RetiredSerials retired = state.retired.only(doubted.complement());
  state.tighten_by(recorded);
  state.retire(retired);
  if (shorter) state.lifetime = recorded.lifetime;
  return true;
}

}  // namespace cpabe::authority
