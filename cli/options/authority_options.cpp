#include "cli/options/authority_options.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "cli/ui/report.hpp"
#include "format/keys/key_files.hpp"
#include "format/stanza/stanza.hpp"
#include "policy/limits.hpp"

namespace cpabe::cli {

authority::Directory authority_directory(const MaybeString& given) {
  const MaybeString path = given ? given : from_environment("CPABE_AUTHORITY");
  if (!path || path->empty()) {
    throw usage_error("no authority is given",
                      "name its directory with -a DIR, or set CPABE_AUTHORITY");
  }
  authority::Directory directory = authority::Directory::at(*path);
  directory.require();
  return directory;
}

void AuthorityOptions::declare(Options& options) {
  options.value("-a,--authority", "DIR", directory_, "the authority's directory");
  options.value("--master-key", "FILE", master_path_, "take the master key from FILE, or a pipe");
  unlocker_.declare(options);
}

std::string AuthorityOptions::master_path() const {
  return master_path_.value_or(authority_directory(directory_).master_key);
}

void AuthorityOptions::unseal(format::SecretKey& master) {
  unlocker_.unseal(master, io::InputFile::shown(master_path()));
}

format::SecretKey AuthorityOptions::load_master(Guard& guard, bool unsealed) {
  const authority::Directory directory = authority_directory(directory_);
  if (!master_path_ && !io::status_of(directory.master_key) && errno == ENOENT) {
    throw Error(Failure::system, "is missing",
                "check -a; if the master key is kept elsewhere, name it with --master-key")
        .about(printable(directory.master_key));
  }
  const std::string path = master_path();
  for (const std::string& used : {path, directory.public_key, directory.ledger})
    guard.add_key(used);
  unlocker_.add_to(guard);
  format::SecretKey master = format::load_master_key(path);
  if (unsealed) unseal(master);
  return master;
}

authority::Authority AuthorityOptions::open(format::SecretKey master,
                                            authority::Opening opening) const {
  opening.waiting = [] {
    if (isatty(STDERR_FILENO) != 0) note("waiting for another run to finish with the authority");
  };
  return {authority_directory(directory_), std::move(master), opening};
}

authority::Authority AuthorityOptions::open(bool unsealed, const authority::Opening& opening) {
  Guard guard;
  return open(load_master(guard, unsealed), opening);
}

void note_new_public_key(const authority::Authority& authority) {
  note("hand out the new public key, " + printable(authority.directory().public_key) +
       " (revision " + std::to_string(authority.state().revision) + "), to everyone who encrypts");
  if (authority.state().is_stale()) {
    warn("the public key is stale; 'cpabe publish --valid-for DAYS' renews it");
  }
}

void note_expiry_is_on(const authority::Authority& authority) {
  note("expiry is now on: files made with the new public key shut out expired keys");
  note_new_public_key(authority);
}

void note_cost_of(const policy::RangeSet& revoked, const format::Parameters& parameters) {
  const policy::Node one_row = policy::Node::of({policy::Kind::flag, "any"});
  const auto body_size = [&](const policy::RangeSet& serials) {
    return format::body_size(*parameters.scheme, *parameters.curve,
                             policy::Lsss(policy::Access{one_row, serials}.whole()));
  };
  const std::size_t rows = policy::rows_for_revoking(revoked);
  note("with " + counted(revoked.count(), "serial") + " revoked, each new file costs " +
       counted(rows, "more row") + " (" + size_in_words(body_size(revoked) - body_size({})) + ")");
  if (rows > policy::max_rows / 10) {
    warn("revocations take " + with_commas(rows) + " of the " + with_commas(policy::max_rows) +
         " rows that a file may have; plan a move to a new authority, as cpabe-admin(7) describes");
  }
}

void revoke_and_explain(authority::Authority& authority, const policy::RangeSet& serials,
                        bool by_sync) {
  const format::PublishedState next = authority.with_revoked(serials);
  const policy::RangeSet fresh = serials.without(authority.state().revoked);
  const policy::RangeSet joined = next.revoked.without(authority.state().revoked).without(serials);
  authority.publish(next, by_sync);
  note("revoked serial " + to_string(fresh));
  if (!joined.empty()) {
    note("the expired serial " + to_string(joined) + " joined the list, which makes it cheaper");
  }
  note_cost_of(next.revoked, authority.master().parameters);
  note_new_public_key(authority);
  note("files that exist still open with the revoked keys until you 'cpabe rewrap' them");
}

}  // namespace cpabe::cli
