#include "authority/directory.hpp"

#include "base/text.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::authority {
namespace {

constexpr const char* mend_public_key =
    "put the authority's newest public key there, or rebuild it from the ledger with "
    "'cpabe publish --force'";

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
                             "name the directory that 'cpabe setup' made")
        .about(printable(path));
  }
}

format::PublicKey Directory::read_public_key(const std::string& fingerprint) const {
  if (is_missing(public_key)) {
    throw Error(Failure::system, "is missing", mend_public_key).about(printable(public_key));
  }
  format::PublicKey key = format::load_public_key(public_key);
  if (!fingerprint.empty() && key.parameters.fingerprint() != fingerprint) {
    throw Error(
        Failure::damaged,
        "is not this authority's own: its fingerprint is " + key.parameters.fingerprint() +
            ", and the master key's is " + fingerprint,
        std::string(
            "check that this is the right master key, and find out who changed the file; then ") +
            mend_public_key)
        .about(printable(public_key));
  }
  return key;
}

Ledger Directory::read_ledger(const std::string& fingerprint) const {
  if (is_missing(ledger)) {
    throw Error(Failure::system, "the ledger is missing",
                "restore it from a backup; or start a new one with 'cpabe keygen --serial N', "
                "with N above every serial ever issued")
        .about(printable(ledger));
  }
  return Ledger::read(ledger, fingerprint);
}

void refuse_rollback(const Directory& directory, const format::PublishedState& published,
                     const Ledger& ledger) {
  const format::PublishedState& recorded = ledger.state();
  if (published.revision > recorded.revision) return;
  const bool older = published.revision < recorded.revision;
  if (!older && recorded.revoked.without(published.revoked).empty()) return;
  throw Error(Failure::damaged,
              older ? "is revision " + std::to_string(published.revision) +
                          ", but the ledger knows of revision " + std::to_string(recorded.revision)
                    : "lacks revocations that the ledger knows of",
              mend_public_key)
      .about(printable(directory.public_key));
}

}  // namespace cpabe::authority
