#include "admin/create.hpp"

#include "base/text.hpp"
#include "files/keys/shares.hpp"
#include "files/loading.hpp"
#include "files/peek.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

std::string label_for(const CreateRequest& request) {
  format::require_label_if_joint(request.scheme, request.label.has_value());
  return request.label ? policy::read_authority_label(*request.label) : "";
}

format::SecretKey new_master_key(const CreateRequest& request) {
  return format::make_master_key(request.scheme, request.curve, request.letter_case,
                                 label_for(request));
}

bool has_settings_of(const CreateRequest& request, const format::Parameters& found) {
  return found.scheme == &request.scheme && found.curve == &request.curve &&
         found.letter_case == request.letter_case && found.label == label_for(request);
}

Error has_other_settings(const std::string& path) {
  return Error(Reason::system, "already exists, with other settings, and is never overwritten",
               "choose another directory")
      .about(printable(path));
}

// A master key is never replaced. One from an interrupted run is used, if it is what is asked for.
format::SecretKey left_behind(const std::string& path, const CreateRequest& request,
                              const std::optional<format::Passphrase>& passphrase) {
  format::SecretKey master = load_master_key(path);
  if (!has_settings_of(request, master.parameters) ||
      master.protection.has_value() != passphrase.has_value() ||
      (passphrase && !master.unlock(*passphrase))) {
    throw has_other_settings(path);
  }
  return master;
}

// The set that an interrupted run has written in full. The ledger, which is written first, tells it
// from the shares of some other authority.
std::optional<format::ShareSet> shares_left_behind(const authority::Directory& directory,
                                                   const CreateRequest& request) {
  const SplitRequest& split = request.split.value();
  const std::string last = split.paths().back();
  if (!os::status_of(directory.ledger) || identify_file(last) != format::FileKind::share) {
    return std::nullopt;
  }
  io::InputFile file(last);
  format::ShareSet set = concerning(printable(last), [&] { return format::read_share(file); }).set;
  if (set.parameters.fingerprint() != authority::Ledger::fingerprint_in(directory.ledger)) {
    return std::nullopt;
  }
  if (!has_settings_of(request, set.parameters) || set.threshold != split.threshold ||
      set.hashes.size() != split.shares) {
    throw has_other_settings(last);
  }
  return set;
}

Created create_with_shares(const Context& context, const authority::Directory& directory,
                           const CreateRequest& request) {
  const SplitRequest& split = request.split.value();
  format::check_sharing(split.threshold, split.shares);
  const std::optional<format::ShareSet> left = shares_left_behind(directory, request);
  if (!left) check_share_outputs(split);
  Guard guard;
  const auto refuse = [](const std::string& name) -> format::Passphrase {
    throw has_other_settings(name);
  };
  const format::SecretKey master =
      left ? combine_share_files(guard, split.paths(), refuse) : new_master_key(request);
  Created created{master.parameters.fingerprint(), directory.public_key, "", left.has_value()};
  create(context, directory, master, request.settings, std::nullopt, [&] {
    created.shares = left ? finish_shares(*left, split) : write_shares(master, split);
  });
  return created;
}

}  // namespace

Created create_authority(const Context& context, const CreateRequest& request) {
  const authority::Directory directory = authority::Directory::at(request.directory);
  if (request.settings.expiry || request.settings.lifetime) {
    format::require_attribute_based(request.scheme, "expiry");
  }
  label_for(request);  // throws before a passphrase is asked for
  if (request.curve.is_insecure() && !request.allow_insecure) {
    throw Error(Reason::insecure_curve, std::string(request.curve.name) +
                                            " gives at most 80 bits of security, and is "
                                            "here only to reproduce the papers");
  }
  const bool finishing = check_before_creating(directory);
  if (request.curve.security_bits < 112) {  // the least that NIST SP 800-131A accepts
    context.warn({Reason::weak_curve, std::string(request.curve.name) + " is weak: about " +
                                          std::to_string(request.curve.security_bits) +
                                          " bits of security; it is here to reproduce the papers"});
  }
  if (request.split && finishing) throw has_other_settings(directory.master_key);
  if (request.split) return create_with_shares(context, directory, request);
  const auto passphrase = request.passphrase();
  const format::SecretKey master =
      finishing ? left_behind(directory.master_key, request, passphrase) : new_master_key(request);
  create(context, directory, master, request.settings, passphrase);
  return {master.parameters.fingerprint(), directory.public_key, directory.master_key, finishing};
}

}  // namespace cpabe::ops
