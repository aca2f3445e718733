// What the vault has: by this user's listing, and for other parts by opening them, if asked to.
#include <utility>

#include "base/text.hpp"
#include "core/vault/view.hpp"
#include "files/vault/mirror.hpp"

namespace cpabe::ops::mirroring {
namespace {

class Recall {
 public:
  Recall(Mirror& mirror, const VaultHistory& history) : mirror_(mirror), history_(history) {}

  void run() {
    if (!request_.resolve && !history_.heads.empty()) history_.current();
    find_loose_parts();
    const bool has_revision = choose_id();
    has_id_ = has_revision || find_id_by_listing();
    const bool has_listing = has_id_ && read_listing();
    if (has_revision && !has_listing && !adopts()) {
      throw Error(Reason::vault_not_adopted, "this user has no listing of it on this machine")
          .about(history_.name);
    }
    if (has_listing && !adopts()) refuse_swapped();
    std::set<format::VaultId> seen;
    for (const VaultHistory::Head& head : history_.heads) {
      if (!head.revision) continue;
      for (const format::ListedPart& part : head.revision->parts) {
        if (seen.insert(part.name).second) examine(&head.revision.value(), {*mirror_.vault, part});
      }
    }
    for (const UnverifiedPart& part : loose_) examine(nullptr, part);
    if (has_adopted_) forget_replaced_parts();
    put_in_order();
    require_signature_kept();
    find_objects();
    if (has_passed_over_) {
      mirror_.context.note(
          history_.name +
          ": gives up what another writer has changed; it stays in that writer's source");
    }
  }

 private:
  bool adopts() const { return request_.keys_to_adopt != nullptr; }

  // The storage chooses the id, and with it the listing. So it could mix two of this user's vaults.
  void refuse_swapped() const {
    const std::set<format::VaultId>& known = mirror_.vaults_here.value().names();
    if (known.empty() || known.contains(mirror_.id)) return;
    throw Error(Reason::vault_not_adopted,
                "is another vault than this user has written at that path",
                "if you did not put it there, restore the right one")
        .about(history_.name);
  }

  // Where a head is missing or damaged, the parts that no revision lists stand for it.
  void find_loose_parts() {
    const auto is_damaged = [](const VaultHistory::Head& head) { return !head.revision; };
    if (!history_.heads.empty() && std::ranges::none_of(history_.heads, is_damaged)) return;
    for (const format::VaultId& name : history_.unlisted) loose_.emplace_back(*mirror_.vault, name);
  }

  static bool is_same_part(const WrittenPart& written, const UnverifiedPart& found) {
    return written.name == found.listed.name || written.payload == found.payload;
  }

  bool describes_this_vault(const Listings& listings, const format::RevisionName& name) const {
    if (std::ranges::binary_search(history_.revisions, name)) return true;
    try {
      return std::ranges::any_of(listings.read(name, {}), [&](const WrittenPart& written) {
        return std::ranges::any_of(loose_, std::bind_front(is_same_part, std::cref(written)));
      });
    } catch (const Error&) {
      return false;  // it may well be another vault's
    }
  }

  bool find_id_by_listing() {
    if (!request_.state_directory || (loose_.empty() && history_.heads.empty())) return false;
    const std::string& directory = request_.state_directory.value();
    for (const format::VaultId& id : Listings::vaults_in(directory)) {
      const Listings listings(directory, id);
      for (const format::RevisionName& name : listings.names(history_)) {
        if (!describes_this_vault(listings, name)) continue;
        mirror_.id = id;
        return true;
      }
    }
    return false;
  }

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
    is_behind_ = !std::ranges::binary_search(history_.revisions, names[0]);
    mirror_.listing_is_current =
        names.size() == 1 && !is_behind_ && names[0] == history_.heads[0].name;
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
        mirror_.own_parts.push_back(written.name);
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

  // The revision is null for a loose part.
  void examine(const format::Revision* revision, const UnverifiedPart& found) {
    const format::ListedPart& listed = found.listed;
    for (std::size_t i = 0; i < is_in_vault_.size(); ++i) {
      Part& own = mirror_.parts[i];
      const WrittenPart& written = own.written.value();
      if (!is_same_part(written, found)) continue;
      mirror_.own_parts.push_back(listed.name);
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
    if (revision == nullptr && mirror_.pending && mirror_.pending->names().contains(listed.name))
      return;
    if (adopts()) return adopt(revision, found);
    if (!(revision == nullptr ? request_.resolve : history_.needs_resolving()))
      throw not_own(revision, listed).about(history_.name);
    has_passed_over_ = true;
    add_foreign(found);
  }

  Error not_own(const format::Revision* revision, const format::ListedPart& listed) const {
    if (revision == nullptr) {
      return {Reason::vault_not_adopted, "has parts, but no revision",
              "finish copying the vault, unless its revisions are lost"};
    }
    if (is_behind_) {
      return {Reason::vault_not_adopted,
              "lacks this user's last revision: it is another copy, or has been rolled back",
              "if there is a newer copy, bring this one up to date from that"};
    }
    return {Reason::vault_not_adopted,
            "has a part that this user did not write on this machine, " +
                format::part_file(listed.name),
            advice_to_remove(revision)};
  }

  // Only if what it follows is still a whole vault.
  std::string advice_to_remove(const format::Revision* revision) const {
    if (revision == nullptr || revision->follows.empty()) return {};
    try {
      for (const format::RevisionName& name : revision->follows) {
        const auto file = open_arrived(*mirror_.vault, name.file());
        for (const format::ListedPart& part : format::Revision::read(name, *file).parts)
          open_arrived(*mirror_.vault, format::part_file(part.name));
      }
    } catch (const Error&) {
      return {};
    }
    return "if nobody else should write there, remove " + revision->name.file() +
           " from every copy of the vault";
  }

  // It is given up, but what its header promises is not.
  void add_foreign(const UnverifiedPart& found) {
    if (found.fault) return;
    given_up_.push_back({.present = Protection::of(found.header.value()), .is_foreign = true});
  }

  void adopt(const format::Revision* revision, const UnverifiedPart& found) {
    const format::ListedPart& listed = found.listed;
    if (found.fault) return give_up(found.fault.value());
    const std::string shown = mirror_.vault->shown(format::part_file(listed.name));
    // A rewrapped part is signed for its old policy, and no part keeps a policy that no rule has.
    Context quiet = mirror_.context;
    quiet.strict = false;
    quiet.on_warning = [](const Error&) {};
    try {
      std::optional<format::VaultId> id;
      if (has_id_) id = revision != nullptr ? revision->vault : mirror_.id;
      const OpenedPart opened(quiet, *mirror_.vault, *request_.keys_to_adopt, id, listed,
                              {own_signers()}, room_);
      if (!std::exchange(has_id_, true)) mirror_.id = format::EntryReader(opened.contents).vault();
      for (format::EntryReader entries(opened.contents); entries.next();) {
        if (entries.entry().is_directory()) continue;
        if (mirror_.items.size() >= format::max_vault_entries)
          throw malformed("the vault has more entries than cpabe writes").about(shown);
        add({entries.entry(), {}, static_cast<PartIndex>(mirror_.parts.size())}).is_adopted = true;
      }
      mirror_.parts.push_back(
          {.present = opened.protection, .is_foreign = true, .policy = opened.policy});
    } catch (const Error& error) {
      if (error.reason() == Reason::part_damaged) return give_up(error);
      if (error.reason() == Reason::signer_revoked || error.reason() == Reason::signer_unwanted)
        throw Error(Reason::signer_not_adoptable, error.what()).about(shown);
      if (exit_code_for(error) != exit_denied) throw;
      throw Error(Reason::part_not_adoptable, error.what(), advice_to_remove(revision))
          .about(shown);
    }
    mirror_.own_parts.push_back(listed.name);
    has_adopted_ = true;
  }

  // For a part that cannot be adopted. No ordinary run can make it anew, as it does its own.
  void give_up(const Error& fault) {
    const bool is_missing = fault.reason() == Reason::not_arrived;
    if (!is_missing && fault.reason() != Reason::part_damaged) throw fault;
    if (!request_.resolve) {
      throw Error(is_missing ? Reason::vault_conflict : Reason::revision_damaged, fault.what(),
                  is_missing ? "finish copying the vault, unless that part is lost" : "")
          .about(fault.subject());
    }
    mirror_.context.note(fault.subject() + ": is " + (is_missing ? "missing" : "damaged") +
                         ", and is given up with any file that it alone had");
    has_given_up_ = true;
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
  // But nobody has chosen to delete an entry that the adopted parts never knew of.
  void forget_replaced_parts() {
    for (std::size_t i = 0; i < is_in_vault_.size(); ++i)
      mirror_.parts[i].is_replaced = !is_in_vault_[i];
    for (Item& item : mirror_.items) {
      if (item.is_adopted || is_in_vault_[item.part]) continue;
      if (item.is_file()) mirror_.own_objects.push_back(format::object_name(item));
      item.is_stored = (is_behind_ || has_given_up_) && !item.is_directory() && has_contents(item);
    }
  }

  bool has_contents(const Item& item) const {
    return !item.is_file() ||
           mirror_.vault->status_of(format::object_file(format::object_name(item)));
  }

  // An entry of a replaced part yields to an adopted one, unless that has lost its object.
  void order_by_claim() {
    std::vector<Item*>& order = mirror_.order;
    const auto is_replaced = [&](const Item* item) {
      return mirror_.parts[item->part].is_replaced;
    };
    if (std::ranges::none_of(order, is_replaced)) return;
    std::stable_partition(order.begin(), order.end(), [&](const Item* item) {
      return !is_replaced(item) && (!item->is_adopted || has_contents(*item));
    });
  }

  void put_in_order() {
    std::vector<Item*>& order = mirror_.order;
    for (Item& item : mirror_.items) {
      if (item.is_stored) order.push_back(&item);
    }
    if (has_adopted_) {
      order_by_claim();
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
  bool has_sound_object(Item& item, const format::VaultId& name) const {
    const auto status = mirror_.vault->status_of(format::object_file(name));
    if (!item.is_adopted) {
      return status && status->is_regular() &&
             status->size == format::object_size(item).value_or(item.object_size);
    }
    item.object_size = status.value_or(os::Status()).size;
    try {
      ProgressSink progress(mirror_.listener);
      reading_entry(*mirror_.vault, item, progress).run();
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
  std::vector<UnverifiedPart> loose_;
  bool has_id_ = false, has_adopted_ = false, has_given_up_ = false, has_passed_over_ = false;
  bool is_behind_ = false;  // the vault lacks the revision of the listing
  std::uint64_t room_ = format::max_listed_bytes;
  std::shared_ptr<const TrustedSigners> signers_;
};

}  // namespace

void recall(Mirror& mirror, const VaultHistory& history) { Recall(mirror, history).run(); }

}  // namespace cpabe::ops::mirroring
