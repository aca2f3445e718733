#include "ops/authority/create.hpp"

#include "authority/authority.hpp"
#include "base/text.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

// A master key is never replaced. One from an interrupted run is used, if it is what is asked for.
format::SecretKey left_behind(const std::string& path, const CreateRequest& request,
                              const std::optional<format::Passphrase>& passphrase) {
  format::SecretKey master = format::load_master_key(path);
  const format::Parameters& found = master.parameters;
  if (found.scheme != &request.scheme || found.curve != &request.curve ||
      found.letter_case != request.letter_case ||
      master.protection.has_value() != passphrase.has_value() ||
      (passphrase && !master.unlock(*passphrase))) {
    throw Error(Reason::system, "already exists, with other settings, and is never overwritten",
                "choose another directory")
        .about(printable(path));
  }
  return master;
}

}  // namespace

Created create_authority(const Context& context, const CreateRequest& request) {
  const authority::Directory directory = authority::Directory::at(request.directory);
  if (request.expiry) format::require_attribute_based(request.scheme, "expiry");
  const bool finishing = check_before_creating(directory);
  if (request.curve.security_bits < 112) {  // the least that NIST SP 800-131A accepts
    context.warn({Reason::weak_curve, std::string(request.curve.name) + " is weak: about " +
                                          std::to_string(request.curve.security_bits) +
                                          " bits of security; it is here to reproduce the papers"});
  }
  const auto passphrase = request.passphrase();
  const format::SecretKey master =
      finishing ? left_behind(directory.master_key, request, passphrase)
                : format::make_master_key(request.scheme, request.curve, request.letter_case);
  create(context, directory, master, request.expiry, passphrase);
  return {master.parameters.fingerprint(), directory.public_key, directory.master_key, finishing};
}

}  // namespace cpabe::ops
