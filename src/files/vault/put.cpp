#include "files/vault/put.hpp"

#include "base/text.hpp"
#include "files/vault/mirror.hpp"

namespace cpabe::ops {
namespace mirroring {

void Mirror::fail(Item& item, const Error& error) {
  item.has_failed = true;
  listener.failed(item.path, error.about(printable(path_in_source(item))));
}

void Mirror::drop(Item& item, Outcome outcome) {
  item.is_stored = false;
  item.outcome = outcome;
  listing_is_current = false;
}

Error vault_in_source(const PutRequest& request) {
  return Error(Reason::invalid, "lies inside its source, " + printable(request.source),
               "name a directory outside that")
      .about(printable(request.vault));
}

namespace {

os::FileId require_source(const PutRequest& request) {
  const auto status = os::status_of(request.source);
  if (!status) throw os::system_failure("open", io::InputFile::shown(request.source));
  if (!status->is_directory()) {
    throw Error(Reason::invalid, "is not a directory", "a vault mirrors one whole directory")
        .about(printable(request.source));
  }
  if (request.vault.empty()) throw Error(Reason::invalid, "the vault's name is empty", "name it");
  const std::string source = os::resolved(request.source),
                    vault = os::resolved_as_far_as_it_exists(request.vault);
  if (os::path_below(source, vault)) throw vault_in_source(request);
  if (os::path_below(vault, source) || is_vault(source)) {
    throw Error(Reason::invalid, "is a vault, or lies inside one",
                "name the source first, and then the vault")
        .about(printable(request.source));
  }
  if (const auto outer = vault_at(os::directory_of(vault)); outer && !is_vault(vault))
    throw inside_vault(*outer).about(printable(request.vault));
  return status->id;
}

// A first run that was killed leaves our folders, and some systems put files in every directory.
void require_unused(VaultDirectory& vault) {
  constexpr std::array<std::string_view, 7> harmless = {format::revisions_folder,
                                                        format::parts_folder,
                                                        format::objects_folder,
                                                        "lost+found",
                                                        "desktop.ini",
                                                        "Thumbs.db",
                                                        "System Volume Information"};
  for (const std::string& name : os::names_in(vault.path())) {
    if (name.starts_with('.') || std::ranges::count(harmless, name) != 0) continue;
    throw Error(Reason::invalid, "is not a vault, and has other files, such as " + in_quotes(name),
                "name a new or an empty directory")
        .about(vault.shown());
  }
}

void refuse_blocked(Mirror& mirror) {
  mark_blocked(mirror);
  for (Item* const item : mirror.order) {
    if (!item->is_blocked) continue;
    item->is_stored = false;
    if (item->is_directory()) continue;
    mirror.fail(*item, Error(Reason::gone_from_source,
                             "is not stored, because a file that has gone is in its way",
                             "to keep both, rename this one")
                           .with_values({"unkept"}));
  }
}

void report(const Mirror& mirror) {
  std::vector<const Item*> told;
  for (const Item* const item : mirror.order) {
    if (item->is_stored ? !item->has_failed : item->outcome == Outcome::deleted)
      told.push_back(item);
  }
  std::ranges::stable_sort(told, {}, &Item::part);
  for (const Item* const item : told)
    mirror.listener.finished(*item, mirror.parts[item->part].policy, item->outcome);
}

void put(const Context& context, Audience& audience, const PutRequest& request,
         VaultListener& listener) {
  const auto source =
      std::make_shared<const io::Root>(io::Root{request.source, require_source(request)});
  audience.prepare({request.source}, Side::plaintext);
  Mirror mirror{context, audience, request, listener, source};
  std::optional<VaultDirectory> vault;
  std::optional<VaultWriter> writer;
  const auto open_vault = [&] {
    mirror.vault = &vault.emplace(request.vault);
    if (!request.dry_run) mirror.writer = &writer.emplace(context, vault.value());
    if (request.state_directory) {
      mirror.vaults_here = NamesAtPlace::of_vaults(*request.state_directory, request.vault);
      mirror.pending = NamesAtPlace::of_pending_parts(*request.state_directory, request.vault);
      mirror.own_parts.assign(mirror.pending->names().begin(), mirror.pending->names().end());
    }
    return request.dry_run ? VaultHistory(vault.value()) : writer.value().history();
  };
  // A new one is made only when there is something to put in it.
  if (!os::is_missing(request.vault)) {
    const VaultHistory history = open_vault();
    if (history.heads.empty()) require_unused(vault.value());
    recall(mirror, history);
  }
  scan(mirror);
  check_parts(mirror);
  if (!vault && !request.dry_run && !mirror.jobs.empty()) {
    os::make_directories(request.vault);
    if (!open_vault().heads.empty()) {
      throw Error(Reason::changed_meanwhile, "was made by another run meanwhile")
          .about(printable(request.vault));
    }
  }
  if (request.state_directory && context.memory != nullptr && context.memory->can_remember()) {
    mirror.listings.emplace(*request.state_directory, mirror.id);
  } else {
    mirror.pending.reset();
    context.note("there is no place for a listing, so the next run has to adopt the vault");
  }
  store(mirror);
  refuse_blocked(mirror);
  if (writer) commit(mirror);
  report(mirror);
}

}  // namespace
}  // namespace mirroring

void put_vault(const Context& context, Audience& audience, const PutRequest& request,
               VaultListener& listener) {
  const UseThreads use(context.threads);
  mirroring::put(context, audience, request, listener);
}

}  // namespace cpabe::ops
