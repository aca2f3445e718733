// What the vault has: by this user's listing, and for other parts by opening them, if asked to.
#include "base/text.hpp"
#include "core/vault/view.hpp"
#include "files/vault/mirror.hpp"

namespace cpabe::ops::mirroring {
namespace {

class Recall {
 public:
  Recall(Mirror& mirror, const VaultHistory& history) : mirror_(mirror), history_(history) {}

  void run() {
    if (!request_.resolve) history_.current();
    const bool has_revision = choose_id(), has_listing = has_revision && read_listing();
    if (has_revision && !has_listing && !adopts()) {
      throw Error(Reason::vault_not_adopted, "this user has no listing of it on this machine")
          .about(history_.name);
    }
    std::set<format::VaultId> seen;
    for (const VaultHistory::Head& head : history_.heads) {
      if (!head.revision) continue;
      for (const format::ListedPart& part : head.revision->parts) {
        if (seen.insert(part.name).second) examine(head.revision.value(), part);
      }
    }
    if (has_adopted_) forget_replaced_parts();
    put_in_order();
    require_signature_kept();
    find_objects();
  }

 private:
  bool adopts() const { return request_.keys_to_adopt != nullptr; }

  // The heads of a conflict may be of different vaults.
  bool choose_id() {
    bool found = false;
    for (const VaultHistory::Head& head : history_.heads) {
      if (!head.revision) continue;
      const format::VaultId& id = head.revision->vault;
      const auto& directory = request_.state_directory;
      const bool is_known = directory && !Listings(*directory, id).names(history_).empty();
      if (is_known || !found) mirror_.id = id;
      found = true;
      if (is_known) break;
    }
    return found;
  }

  bool read_listing() {
    if (!request_.state_directory) return false;
    const Listings listings = Listings(*request_.state_directory, mirror_.id);
    const std::vector<format::RevisionName> names = listings.names(history_);
    if (names.empty()) return false;
    mirror_.listing_is_current = names.size() == 1 && names[0] == history_.heads[0].name;
    // Any others are of a run that was killed before it had removed what they alone list.
    for (const format::RevisionName& name : std::span(names).subspan(1)) {
      try {
        listings.read(name, [&](const ListedEntry& entry) {
          if (entry.is_file()) mirror_.own_objects.push_back(format::object_name(entry));
        });
      } catch (const Error&) {
        // Pruning removes those.
      }
    }
    try {
      const auto take = [&](ListedEntry entry) { add(std::move(entry)); };
      for (WrittenPart& written : listings.read(names[0], take)) {
        Part& part = mirror_.parts.emplace_back();
        part.policy = policy_of_part(Protection::of(written.header).access);
        part.written = std::move(written);
      }
    } catch (const Error& error) {
      if (!adopts() || error.reason() != Reason::vault_not_adopted) throw;
      mirror_.items.clear();
    }
    is_in_vault_.resize(mirror_.parts.size());
    return true;
  }

  Item& add(ListedEntry entry) {
    Item& item = mirror_.items.emplace_back(Item{std::move(entry)});
    item.is_stored = true;
    item.wanted = item.part;
    return item;
  }

  void examine(const format::Revision& revision, const format::ListedPart& listed) {
    const UnverifiedPart found(*mirror_.vault, listed);
    for (std::size_t i = 0; i < is_in_vault_.size(); ++i) {
      Part& own = mirror_.parts[i];
      const WrittenPart& written = own.written.value();
      if (written.name != listed.name && written.payload != found.payload) continue;
      // What is damaged is written again. So is what a conflict has twice.
      const bool is_first = !is_in_vault_[i],
                 is_sound = !found.fault && written.payload == found.payload;
      is_in_vault_[i] = true;
      if (is_sound && !is_first) add_foreign(found);
      if (!is_sound || !is_first) return own.listed.reset();
      own.present = Protection::of(found.header.value());
      own.listed = listed;
      own.written.value().name = listed.name;
      return;
    }
    if (adopts()) return adopt(revision, listed);
    if (history_.needs_resolving()) return add_foreign(found);
    throw Error(Reason::vault_not_adopted,
                "has a part that this user did not write on this machine, " +
                    format::part_file(listed.name),
                "if nobody else should write there, remove " + revision.name.file())
        .about(history_.name);
  }

  // It is given up, but what its header promises is not.
  void add_foreign(const UnverifiedPart& found) {
    if (found.fault) return;
    given_up_.push_back({.present = Protection::of(found.header.value()), .is_foreign = true});
  }

  void adopt(const format::Revision& revision, const format::ListedPart& listed) {
    const std::string shown = mirror_.vault->shown(format::part_file(listed.name));
    // A rewrapped part is signed for its old policy, and no part keeps a policy that no rule has.
    Context quiet = mirror_.context;
    quiet.strict = false;
    quiet.on_warning = [](const Error&) {};
    try {
      const OpenedPart opened(quiet, *mirror_.vault, *request_.keys_to_adopt, revision.vault,
                              listed, {own_signers()}, room_);
      for (format::EntryReader entries(opened.contents); entries.next();) {
        if (entries.entry().is_directory()) continue;
        if (mirror_.items.size() >= format::max_vault_entries)
          throw malformed("the vault has more entries than cpabe writes").about(shown);
        add({entries.entry(), {}, static_cast<PartIndex>(mirror_.parts.size())}).is_adopted = true;
      }
      mirror_.parts.push_back(
          {.present = opened.protection, .is_foreign = true, .policy = opened.policy});
    } catch (const Error& error) {
      if (exit_code_for(error) != exit_denied) throw;
      throw Error(Reason::part_not_adoptable, error.what(),
                  "if nobody else should write there, remove " + revision.name.file())
          .about(shown);
    }
    has_adopted_ = true;
  }

  // Those of the signing key's own authority and name, or null if the run does not sign.
  std::shared_ptr<const TrustedSigners> own_signers() {
    if (!request_.form.sender || signers_) return signers_;
    const format::Certificate& own = request_.form.sender->certificate;
    const Input top{request_.source, os::status_of(request_.source)};
    const Recipient* const voucher =
        mirror_.audience.for_own_policies(top).recipients.find(own.authority);
    if (voucher == nullptr) {
      throw Error(Reason::signer_unwanted,
                  "nothing can be adopted, because the signing key is from none of the vault's "
                  "authorities");
    }
    Recipients authority;
    authority.add_as_it_is(voucher->key(), voucher->name(), std::nullopt);
    return signers_ = std::make_shared<const TrustedSigners>(mirror_.context, authority,
                                                             SignerDemand{{}, own.holder.name});
  }

  // The other writer's entries stand for them now. Objects that those do not use are removed.
  void forget_replaced_parts() {
    for (std::size_t i = 0; i < is_in_vault_.size(); ++i)
      mirror_.parts[i].is_replaced = !is_in_vault_[i];
    for (Item& item : mirror_.items) {
      if (item.is_adopted || is_in_vault_[item.part]) continue;
      if (item.is_file()) mirror_.own_objects.push_back(format::object_name(item));
      item.is_stored = false;
    }
  }

  void put_in_order() {
    std::vector<Item*>& order = mirror_.order;
    for (Item& item : mirror_.items) {
      if (item.is_stored) order.push_back(&item);
    }
    if (has_adopted_) {
      std::ranges::stable_sort(order, format::comes_before, &Item::path);
      // Several parts may claim one path, as a file or as a directory.
      const auto is_claimed = [](const Item* first, const Item* later) {
        return first->path == later->path || format::lies_below(later->path, first->path);
      };
      std::size_t kept = 0;
      for (Item* const item : order) {
        if (kept == 0 || !is_claimed(order[kept - 1], item)) order[kept++] = item;
      }
      order.resize(kept);
    }
    std::ranges::move(given_up_, std::back_inserter(mirror_.parts));
  }

  void require_signature_kept() const {
    const auto is_signed = [](const Part& part) { return part.before().value().is_signed; };
    const Replacement replacement({{}, std::ranges::any_of(mirror_.parts, is_signed)},
                                  {{}, request_.form.sender != nullptr});
    concerning(history_.name, [&] { replacement.check(request_.allowed); });
  }

  // An adopted entry's digest is only a claim, and its object must bear that out.
  bool has_sound_object(const Item& item, const format::VaultId& name) const {
    if (!item.is_adopted) {
      const auto status = mirror_.vault->status_of(format::object_file(name));
      return status && status->is_regular() &&
             status->size == format::object_size(item).value_or(status->size);
    }
    try {
      ProgressSink progress(mirror_.listener);
      read_entry(*mirror_.vault, item, progress);
      return true;
    } catch (const Error& error) {
      if (error.reason() != Reason::not_arrived && error.reason() != Reason::object_damaged) throw;
      return false;
    }
  }

  void find_objects() {
    std::vector<Item*> files;
    std::ranges::copy_if(mirror_.order, std::back_inserter(files), &Item::is_file);
    std::uint64_t to_verify = 0;
    for (const Item* const file : files) to_verify += file->is_adopted ? file->size : 0;
    mirror_.listener.begin(to_verify);
    std::vector<format::VaultId>& names = mirror_.own_objects;
    const std::size_t start = names.size();
    names.resize(start + files.size());
    for_each_slice(files.size(), has_adopted_ ? 40 : 4, [&](std::size_t first, std::size_t count) {
      for (std::size_t i = first; i < first + count; ++i) {
        names[start + i] = format::object_name(*files[i]);
        files[i]->has_object = has_sound_object(*files[i], names[start + i]);
      }
    });
  }

  Mirror& mirror_;
  const VaultHistory& history_;
  const PutRequest& request_ = mirror_.request;
  std::vector<bool> is_in_vault_;  // for each part of the listing
  std::vector<Part> given_up_;
  bool has_adopted_ = false;
  std::uint64_t room_ = format::max_listed_bytes;
  std::shared_ptr<const TrustedSigners> signers_;
};

}  // namespace

void recall(Mirror& mirror, const VaultHistory& history) { Recall(mirror, history).run(); }

}  // namespace cpabe::ops::mirroring
