#include "authority/directory.hpp"

#include "base/text.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::authority {
namespace {

bool is_missing(const std::string& path) { return !io::status_of(path) && errno == ENOENT; }

}  // namespace

Directory Directory::at(const std::string& path) {
  const Directory ours = of_files(io::join(path, "public.json"), io::join(path, "master.json"));
  const Directory classic = of_files(io::join(path, "pub_key"), io::join(path, "master_key"));
  const bool has_ours = io::link_status_of(ours.public_key) ||
                        io::link_status_of(ours.master_key) || io::link_status_of(ours.ledger);
  const bool has_classic =
      io::link_status_of(classic.public_key) || io::link_status_of(classic.master_key);
  Directory found = has_classic && !has_ours ? classic : ours;
  found.path = path;
  return found;
}

Directory Directory::of_files(const std::string& public_key, const std::string& master_key) {
  const std::string name = io::name_of(master_key);
  const std::string start = master_key.substr(0, master_key.size() - name.size());
  return {io::directory_of(master_key), public_key, master_key,
          name == "master.json" ? start + "ledger.jsonl" : master_key + ".ledger"};
}

void Directory::require() const {
  const auto status = io::status_of(path);
  if (!status) throw io::system_failure("open the authority's directory", path);
  if (!S_ISDIR(status->st_mode)) {
    throw format::wrong_kind(format::identify_file(path), "an authority's directory",
                             Reason::not_an_authority)
        .about(printable(path));
  }
}

format::PublicKey Directory::read_public_key(const std::string& fingerprint) const {
  if (is_missing(public_key)) {
    throw Error(Reason::public_key_missing, "is missing").about(printable(public_key));
  }
  format::PublicKey key = format::load_public_key(public_key);
  if (!fingerprint.empty() && key.parameters.fingerprint() != fingerprint) {
    throw Error(Reason::public_key_unusable,
                "is not this authority's own: its fingerprint is " + key.parameters.fingerprint() +
                    ", and the master key's is " + fingerprint,
                "check that this is the right master key, and find out who changed the file")
        .about(printable(public_key));
  }
  return key;
}

Ledger Directory::read_ledger(const std::string& fingerprint) const {
  if (is_missing(ledger)) {
    throw Error(Reason::ledger_missing, "the ledger is missing").about(printable(ledger));
  }
  return Ledger::read(ledger, fingerprint);
}

void refuse_rollback(const Directory& directory, const format::PublishedState& published,
                     const Ledger& ledger) {
  const format::PublishedState& recorded = ledger.state();
  if (published.revision > recorded.revision) return;
  const bool older = published.revision < recorded.revision;
  if (!older && recorded.revoked.without(published.revoked).empty()) return;
  throw Error(Reason::public_key_unusable,
              older ? "is revision " + std::to_string(published.revision) +
                          ", but the ledger knows of revision " + std::to_string(recorded.revision)
                    : "lacks revocations that the ledger knows of")
      .about(printable(directory.public_key));
}

bool tighten_by_ledger(const Context& context, const Directory& directory, const Ledger& ledger,
                       format::PublishedState& state, Mending mending) {
  const policy::RangeSet lost = ledger.state().revoked.without(state.revoked);
  format::PublishedState stricter = state;
  if (!stricter.tighten_by(ledger.state())) return false;
  context.warn(
      Error(Reason::ledger_disagrees,
            lost.empty() ? "has expiry off, though the ledger has it on; it stays on"
                         : "lacks the revocation of serial " + to_string(lost) +
                               ", which the ledger has; it stays revoked",
            mending == Mending::no ? ""
            : context.strict
                ? "run this again without strict mode to sign a corrected public key"
                : "a corrected public key is being signed; hand it out to everyone who encrypts")
          .about(printable(directory.public_key)));
  state = std::move(stricter);
  return true;
}

}  // namespace cpabe::authority
