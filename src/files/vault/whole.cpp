#include "files/vault/whole.hpp"

#include "base/text.hpp"
#include "files/vault/check.hpp"
#include "files/vault/writer.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

class VaultRewrapping {
 public:
  VaultRewrapping(const Context& context, Keyring& keys, const Input& vault,
                  const RewrapRequest& request)
      : context_(context), keys_(keys), request_(request), vault_(vault.path) {
    if (!request.dry_run) writer_.emplace(context, vault_);
  }

  std::vector<FileResult> run(const Recipients& recipients) {
    const format::Revision old = (writer_ ? writer_->history() : VaultHistory(vault_)).current();
    std::vector<FileResult> results;
    std::vector<format::ListedPart> parts = old.parts;
    for (format::ListedPart& part : parts) {
      const std::string file = format::part_file(part.name);
      FileResult& result = results.emplace_back(FileResult{os::join(vault_.path(), file)});
      try {
        rewrap(part, recipients, result);
      } catch (const Error& error) {
        result.outcome = FileResult::Outcome::failed;
        result.error = error.about(vault_.shown(file));
      }
    }
    if (!writer_) return results;
    if (parts != old.parts) writer_->commit(writer_->next(old.vault, parts));
    writer_->remove_superseded_parts();
    return results;
  }

 private:
  void rewrap(format::ListedPart& part, const Recipients& recipients, FileResult& result) {
    // The new revision must not vouch for what the old one did not.
    const UnverifiedPart found(vault_, part);
    if (found.fault) throw Error(*found.fault);
    if (found.header.value().payload.holds != format::Holds::vault_part)
      throw Error(Reason::part_damaged, "is not a vault's part");
    const auto file = open_arrived(vault_, format::part_file(part.name));
    Rewrapping rewrapping(context_, *file, keys_, recipients, request_.options);
    result.old_access = result.new_access = rewrapping.present().access;
    if (rewrapping.replacement() == nullptr) {
      result.outcome = FileResult::Outcome::other_policy;
      return;
    }
    result.describe(*rewrapping.replacement());
    rewrapping.check();
    if (!rewrapping.is_needed()) result.outcome = FileResult::Outcome::current;
    if (!rewrapping.is_needed() || !writer_) return;
    const auto status = vault_.status_of(format::part_file(part.name));
    part = writer_->add_part(format::random_vault_id(), [&](io::Sink& out) {
      rewrapping.filter(out, status.value_or(os::Status()).modified.count());
    });
    result.output = os::join(vault_.path(), format::part_file(part.name));
  }

  const Context& context_;
  Keyring& keys_;
  const RewrapRequest& request_;
  VaultDirectory vault_;
  std::optional<VaultWriter> writer_;
};

// By the public keys of its tree, or else by what this user remembers of the authority.
std::vector<FileStatus::Problem> lags_of(const Context& context, const Recipients* public_keys,
                                         const format::Stanza& stanza) {
  using enum FileStatus::Problem;
  if (public_keys != nullptr) {
    const Recipients own = public_keys->with_policies_of({&stanza, 1});
    if (!own.all().empty()) return differences_of({stanza}, join_identities(own.plan(context)));
  }
  for (const Digest& authority : stanza.authorities()) {
    const KnownAuthority known = recall(context, authority);
    const format::Clause* const clause = stanza.clause_of(authority);
    if (clause == nullptr || known == KnownAuthority()) return {authority_unknown};
    format::PublishedState state;
    state.revision = clause->revision;
    state.revoked = clause->access.revoked;
    state.revoked_signers = known.shut_out.signers();
    state.expiry = clause->access.date.has_value();
    if (!state.expiry && known.shut_out.date()) return {lags_expiry};
    if (known.shut_out.tighten(state)) return {lags_revocation};
  }
  return {};
}

}  // namespace

void rewrap_vault(const Context& context, Keyring& keys, Audience& audience, const Input& vault,
                  const RewrapRequest& request, FileListener& listener) {
  const UseThreads use(context.threads);
  std::vector<FileResult> results;
  try {
    if (request.options.rekey) {
      throw Error(Reason::vault_not_renewable,
                  "is a vault, whose files get new keys only from its writer");
    }
    if (request.output)
      throw Error(Reason::invalid, "is a vault, which is rewrapped in place", "name no output");
    const Recipients& recipients = audience.for_own_policies(vault).recipients;
    results = VaultRewrapping(context, keys, vault, request).run(recipients);
  } catch (const Error& error) {
    results = {{vault.path, {}, FileResult::Outcome::failed, error.about(printable(vault.path))}};
  }
  for (const FileResult& result : results) listener.finished(result);
}

Inspection inspect_vault(const std::string& path) {
  VaultDirectory vault(path);
  const VaultHistory history(vault);
  const format::Revision& revision = history.current();
  Json parts = Json::array();
  for (const format::ListedPart& listed : revision.parts) {
    const UnverifiedPart part(vault, listed);
    if (part.fault) throw Error(*part.fault);
    Json stanzas = Json::array();
    for (const format::Stanza& stanza : part.header.value().stanzas)
      stanzas.push_back(facts_about(stanza));
    parts.push_back({{"name", to_hex(listed.name)},
                     {"bytes", part.size},
                     {"signed", part.header.value().payload.is_signed},
                     {"stanzas", std::move(stanzas)}});
  }
  std::uint64_t objects = 0, bytes = 0;
  for_each_object(vault, [&](const format::VaultId&, const os::Status& status) {
    ++objects;
    bytes += status.size;
  });
  const Json facts = {{"id", to_hex(revision.vault)},
                      {"revision", revision.name.text()},
                      {"revisions", history.revisions.size()},
                      {"objects", objects},
                      {"object_bytes", bytes},
                      {"superseded_parts", history.superseded.size()},
                      {"parts", std::move(parts)}};
  return {format::FileKind::vault, facts, format::vault_version};
}

FileStatus status_of_vault(const Context& context, Audience& audience, const Input& vault) {
  FileStatus status{.encrypted = vault.path};
  const auto add = [&](FileStatus::Problem problem) {
    if (std::ranges::count(status.problems, problem) == 0) status.problems.push_back(problem);
  };
  try {
    Trees& trees = audience.trees();
    const bool has_tree = trees.working() != nullptr || trees.place_of(vault, Side::encrypted);
    const Recipients* const public_keys =
        has_tree ? &audience.for_own_policies(vault).recipients : nullptr;
    VaultDirectory directory(vault.path);
    const VaultHistory history(directory);
    for (const format::ListedPart& listed : history.current().parts) {
      const UnverifiedPart part(directory, listed);
      if (part.fault) throw Error(*part.fault);
      for (const format::Stanza& stanza : join_identities(part.header.value().stanzas))
        std::ranges::for_each(lags_of(context, public_keys, stanza), add);
    }
    if (!history.superseded.empty() || !lagging_parts(directory, history).empty())
      add(FileStatus::Problem::superseded_parts);
  } catch (const Error& error) {
    add(FileStatus::Problem::unreadable);
    status.error = error;
  }
  return status;
}

Strings parts_of_vault(const std::string& path) {
  VaultDirectory vault(path);
  const VaultHistory history(vault);
  std::vector<format::VaultId> names = history.superseded;
  for (const format::ListedPart& part : history.current().parts) names.push_back(part.name);
  Strings paths;
  for (const format::VaultId& name : names) {
    open_arrived(vault, format::part_file(name));
    paths.push_back(os::join(path, format::part_file(name)));
  }
  return paths;
}

}  // namespace cpabe::ops
