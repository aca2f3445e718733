#include "files/vault/check.hpp"

#include "base/text.hpp"
#include "files/vault/writer.hpp"

namespace cpabe::ops {
namespace {

class CheckRun {
 public:
  CheckRun(const Context& context, const CheckRequest& request, VaultListener& listener)
      : context_(context), request_(request), listener_(listener), vault_(request.vault) {
    if (request.prune && !request.dry_run) writer_.emplace(context, vault_);
  }

  VaultCheck run(Keyring& keys) {
    const VaultView view(context_, vault_, keys, {request_.signers, true});
    for (const Error& fault : view.faults()) listener_.failed({}, fault);
    for (const format::ListedPart& part : view.denied_parts()) {
      if (const auto fault = UnverifiedPart(vault_, part).fault) listener_.failed({}, *fault);
    }
    const format::Revision& revision = view.history().current();
    found_.parts = revision.parts.size();
    found_.unopened_parts = found_.parts - view.parts().size();
    verify_files(view);
    // An object that looks unused may be one of a part that has not been read.
    prunes_ = request_.prune && found_.unopened_parts == 0;
    if (request_.prune && !prunes_) {
      listener_.failed({}, Error(Reason::system,
                                 "is not pruned, because " +
                                     counted(found_.unopened_parts, "part") + " of it did not open",
                                 "it takes every part, and keys that open them all")
                               .about(vault_.shown()));
    }
    look_for_unlisted(view);
    return std::move(found_);
  }

 private:
  struct File {
    VaultEntry entry;
    const OpenedPart* part;
    std::optional<Error> error = {};
  };

  void verify_files(const VaultView& view) {
    std::uint64_t bytes = 0;
    // Each part by itself, since the entries that two of them claim use objects too.
    for (const OpenedPart& part : view.parts()) {
      if (part.signer) found_.signers.push_back(*part.signer);
      for (format::EntryReader entries(part.contents); entries.next();) {
        if (entries.entry().is_file()) used_.push_back(format::object_name(entries.entry()));
        bytes += entries.entry().size;
      }
    }
    std::ranges::sort(used_);
    listener_.begin(bytes);
    view.visit(
        [&](const VaultEntry& entry, const OpenedPart& part) {
          if (entry.is_file()) round_.push_back({entry, &part});
          if (round_.size() == files_in_round) finish_round();
        },
        std::bind_front(&VaultListener::failed, &listener_));
    finish_round();
  }

  void finish_round() {
    std::vector<std::uint64_t> sizes;
    for (const File& file : round_) sizes.push_back(file.entry.size);
    for_each_batch(sizes, files_in_round / 8, [&](std::size_t first, std::size_t count) {
      ProgressSink progress(listener_);
      for (File& file : std::span(round_).subspan(first, count)) {
        try {
          reading_entry(vault_, file.entry, progress).run();
        } catch (const Error& error) {
          file.error = error;
        }
      }
    });
    for (const File& file : round_) {
      file.error
          ? listener_.failed(file.entry.path, *file.error)
          : listener_.finished(file.entry, file.part->policy, VaultListener::Outcome::verified);
    }
    round_.clear();
  }

  // A younger file may belong to a revision that has not arrived yet.
  bool prune_if_old(const std::string& file, const os::Status& status) {
    const auto limit =
        std::chrono::floor<std::chrono::seconds>(context_.clock.now()) - std::chrono::weeks(1);
    // A sync tool gives a file that has only just arrived its old time of modification.
    const auto newest = std::max(status.modified.seconds, status.changed.seconds);
    if (!prunes_ || newest > limit.time_since_epoch().count()) return false;
    if (writer_) writer_->remove(file);
    add(found_.pruned, status);
    return true;
  }

  static void add(VaultCheck::Files& files, const os::Status& status) {
    ++files.count;
    files.bytes += status.size;
  }

  void look_for_unlisted(const VaultView& view) {
    const VaultHistory& history = view.history();
    const std::vector<format::VaultId> lagging = lagging_parts(vault_, history);
    std::set<format::VaultId> listed;
    for (const format::ListedPart& part : history.current().parts) listed.insert(part.name);
    for (const std::string& name : vault_.names_in(std::string(format::parts_folder))) {
      const auto part = format::parse_part_name(name);
      if (!part || listed.contains(*part)) continue;
      const std::string file = format::part_file(*part);
      const auto status = vault_.status_of(file);
      if (!status || status->is_directory() || prune_if_old(file, *status)) continue;
      std::ranges::binary_search(history.superseded, *part) ||
              std::ranges::binary_search(lagging, *part)
          ? listener_.failed({}, part_superseded(vault_, *part))
          : add(found_.unlisted_parts, *status);
    }
    for_each_object(vault_, [&](const format::VaultId& name, const os::Status& status) {
      if (!std::ranges::binary_search(used_, name) &&
          !prune_if_old(format::object_file(name), status))
        add(found_.unlisted_objects, status);
    });
    if (prunes_ && writer_) writer_->remove_leftovers();
  }

  const Context& context_;
  const CheckRequest& request_;
  VaultListener& listener_;
  VaultDirectory vault_;
  std::optional<VaultWriter> writer_;
  VaultCheck found_;
  std::vector<format::VaultId> used_;
  std::vector<File> round_;
  bool prunes_ = false;
};

}  // namespace

VaultCheck check_vault(const Context& context, Keyring& keys, const CheckRequest& request,
                       VaultListener& listener) {
  const UseThreads use(context.threads);
  return CheckRun(context, request, listener).run(keys);
}

std::vector<format::VaultId> lagging_parts(VaultStorage& vault, const VaultHistory& history) {
  if (history.unlisted.empty()) return {};
  std::vector<Protection> present;
  for (const format::ListedPart& listed : history.current().parts) {
    const UnverifiedPart part(vault, listed);
    if (!part.fault) present.push_back(Protection::of(part.header.value()));
  }
  std::vector<format::VaultId> lagging;
  for (const format::VaultId& name : history.unlisted) {
    const UnverifiedPart part(vault, name);
    if (!part.header) continue;
    const Protection own = Protection::of(part.header.value());
    const auto revokes_more = [&](const Protection& other) {
      return !Replacement(other, own).change.unrevoked.empty();
    };
    if (std::ranges::any_of(present, revokes_more)) lagging.push_back(name);
  }
  return lagging;
}

void for_each_object(VaultDirectory& vault,
                     const std::function<void(const format::VaultId&, const os::Status&)>& visit) {
  for (const std::string& folder : object_folders_of(vault)) {
    const auto inside = vault.locate(folder + "/.");
    if (!inside) continue;
    for (const std::string& file : os::names_in(inside->directory())) {
      const auto name = format::parse_vault_id(file);
      if (!name || !folder.ends_with(file.substr(0, 2))) continue;
      const auto status =
          link_status_of(inside->beside(os::join(vault.path(), format::object_file(*name))));
      if (status && !status->is_directory()) visit(*name, *status);
    }
  }
}

}  // namespace cpabe::ops
