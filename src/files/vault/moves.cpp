#include "files/vault/moves.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "format/payload/block_digest.hpp"

namespace cpabe::ops::mirroring {
namespace {

Digest contents_of_link(const std::string& target) {
  return Transcript("link").text(target).digest();
}

// One empty file is like any other, so its contents say nothing of where it has come from.
bool has_telling_contents(const format::VaultEntry& entry) {
  return entry.is_file() ? entry.size != 0 : !entry.is_directory();
}

// Moves `first` on to the next that is so, if there is one.
template <class Predicate>
Item* next_such(const std::vector<Item*>& items, std::size_t& first, Predicate is_so) {
  while (first < items.size() && !is_so(items[first])) ++first;
  return first < items.size() ? items[first] : nullptr;
}

// What a path of the source has now. It is read only when asked for, and then once.
class AsItIsNow {
 public:
  explicit AsItIsNow(std::string path)
      : path_(std::move(path)), status_(os::link_status_of(path_)) {}

  const std::optional<os::Status>& status() const { return status_; }

  bool is_inode_of(const Item& item) const {
    return status_ && item.source.born != 0 && status_->id.inode == item.source.inode &&
           os::birth_of(path_).time == item.source.born;
  }

  const std::optional<Digest>& contents() {
    if (!status_ || std::exchange(is_read_, true)) return contents_;
    try {
      if (status_.value().is_regular()) {
        contents_ = digest_of(io::InputFile(path_), status_.value().size);
      } else if (const auto target = os::target_of_link(path_)) {
        contents_ = contents_of_link(*target);
      }
    } catch (const Error&) {
      // Its own job reports that.
    }
    return contents_;
  }

 private:
  std::string path_;
  std::optional<os::Status> status_;
  std::optional<Digest> contents_;
  bool is_read_ = false;
};

// The stored items that may be origins although they are not absent files or links.
class HiddenOrigins {
 public:
  explicit HiddenOrigins(Mirror& mirror) : mirror_(mirror) {
    for (Item* const item : mirror.order) {
      if (!item->has_changed && (item->is_in_source || !item->is_directory())) continue;
      if (item->source.born != 0) by_inode_[item->source.inode] = item;
      if (has_telling_contents(*item)) {
        by_size_[item->part][item->is_file() ? item->size : item->target.size()].push_back(item);
      } else {
        by_size_.try_emplace(item->part);
      }
    }
  }

  // Those that it has come from, of the parts that it may not come from.
  std::vector<Item*> barred_to(const Item& to, const Moves::PartHas& part_has) {
    const auto is_barred = [&](PartIndex part) {
      return refusal_to_move(mirror_, part, to.wanted).has_value();
    };
    const auto [any, is_new] = is_any_barred_.try_emplace(to.wanted);
    if (is_new) {
      any->second =
          std::ranges::any_of(by_size_, [&](const auto& sizes) { return is_barred(sizes.first); });
    }
    if (!any->second) return {};
    AsItIsNow now(mirror_.path_in_source(to));
    if (!now.status()) return {};
    const os::Status status = now.status().value();
    std::vector<Item*> found;
    if (const auto same = by_inode_.find(status.id.inode); same != by_inode_.end()) {
      Item& origin = *same->second;
      if (is_barred(origin.part) && now.is_inode_of(origin) &&
          !AsItIsNow(mirror_.path_in_source(origin)).is_inode_of(origin))
        found.push_back(&origin);
    }
    for (const auto& [part, sizes] : by_size_) {
      const auto alike = sizes.find(status.size);
      if (alike == sizes.end() || !is_barred(part)) continue;
      for (auto [at, end] = with_contents(alike->second, now.contents()); at != end; ++at)
        found.push_back(at->second);
    }
    std::erase_if(found, [&](const Item* origin) { return origin == &to || !has_left(*origin); });
    if (found.empty() || !now.contents()) return found;
    const Digest contents = now.contents().value();
    if (part_has(to.wanted, contents) || (to.is_stored && contents_of(to) == contents)) return {};
    return found;
  }

 private:
  using ByContents = std::multimap<Digest, Item*>;

  std::pair<ByContents::iterator, ByContents::iterator> with_contents(
      const std::vector<Item*>& of_one_size, const std::optional<Digest>& contents) {
    const auto [known, is_new] = by_contents_.try_emplace(&of_one_size);
    ByContents& index = known->second;
    if (is_new) {
      for (Item* const item : of_one_size) index.emplace(contents_of(*item), item);
    }
    return contents ? index.equal_range(*contents) : std::pair(index.end(), index.end());
  }

  // Otherwise it has only been copied.
  bool has_left(const Item& origin) {
    const auto [known, is_new] = has_left_.try_emplace(&origin, true);
    if (is_new && has_telling_contents(origin))
      known->second = AsItIsNow(mirror_.path_in_source(origin)).contents() != contents_of(origin);
    return known->second;
  }

  Mirror& mirror_;
  std::map<std::uint64_t, Item*> by_inode_;
  std::map<PartIndex, std::map<std::uint64_t, std::vector<Item*>>> by_size_;
  std::map<const std::vector<Item*>*, ByContents> by_contents_;
  std::map<PartIndex, bool> is_any_barred_;
  std::map<const Item*, bool> has_left_;
};

}  // namespace

Digest contents_of(const format::VaultEntry& entry) {
  return entry.is_file() ? entry.digest : contents_of_link(entry.target);
}

Digest digest_of(const io::InputFile& file, std::uint64_t size) {
  io::Rereading again(file, size);
  format::BlockDigest digest;
  io::copy(again, digest);
  return digest.finish();
}

Moves::Moves(Mirror& mirror) : mirror_(mirror) {
  for (Item* const item : mirror.order) {
    if (!item->is_absent() || item->is_held) continue;
    if (item->source.born != 0) by_inode_[item->source.inode] = item;
    if (has_telling_contents(*item))
      by_contents_[contents_of(*item)][item->part].all.push_back(item);
    if (item->is_file() && !item->is_kept) by_name_[os::name_of(item->path)] = item;
  }
  if (by_name_.empty()) return;
  for (const Item* const item : mirror.order) {
    const auto found = item->is_stored ? by_name_.find(os::name_of(item->path)) : by_name_.end();
    if (found != by_name_.end() && found->second != item) found->second = nullptr;
  }
}

// An editor that saves a moved file gives it a new inode and new contents, so only its name is
// left.
Item* Moves::namesake_of(const Item& item) const {
  const auto found = item.is_stored ? by_name_.end() : by_name_.find(os::name_of(item.path));
  return found != by_name_.end() && item.is_file() ? found->second : nullptr;
}

void Moves::bar_moved_directories() {
  if (by_inode_.empty()) return;
  for (const Job& job : mirror_.jobs) {
    const Item& item = *job.item;
    const os::Path path = mirror_.path_in_source(item);
    const auto status = item.is_stored ? std::nullopt : link_status_of(path);
    const Item* const origin = status ? same_file(path, *status) : nullptr;
    if (origin == nullptr) continue;
    by_name_.erase(os::name_of(origin->path));  // since it is known where it has gone
    const std::optional<Error>& refusal = refusal_to_move(mirror_, origin->part, item.wanted);
    std::string from = parent_of(origin->path), to = parent_of(item.path);
    for (; refusal && !from.empty() && !to.empty() && !mirror_.directories.contains(from);
         from = parent_of(from), to = parent_of(to)) {
      mirror_.barred_directories.try_emplace({to, item.wanted}, *refusal);
      if (os::name_of(from) != os::name_of(to)) break;
    }
  }
}

std::optional<Error> Moves::refusal_by_directory(const Item& item) const {
  const auto& barred = mirror_.barred_directories;
  if (item.is_stored || barred.empty()) return std::nullopt;
  std::string above = parent_of(item.path);
  do {
    if (const auto found = barred.find({above, item.wanted}); found != barred.end()) {
      return Error(found->second.reason(),
                   "is not stored, because the files that its directory had may not get its rule");
    }
  } while (!(above = parent_of(above)).empty());
  return std::nullopt;
}

void Moves::refuse_hidden(const PartHas& part_has) {
  HiddenOrigins hidden(mirror_);
  for (const Job& job : mirror_.jobs) {
    const Item& to = *job.item;
    if (to.is_stored && !to.has_changed) continue;
    for (Item* const origin : hidden.barred_to(to, part_has)) {
      const Error refusal = refuse(*origin, to);
      refused_items_.insert_or_assign(&to, refusal);
      if (origin->is_in_source) {
        refused_items_.try_emplace(
            origin, refusal.reason(),
            "is not brought up to date, because what it had may not move to " +
                in_quotes(to.path, 300));
      } else {
        origin->is_stored = origin->is_held = true;
      }
    }
  }
}

Item* Moves::same_file(const os::Path& path, const os::Status& status) const {
  const auto found = by_inode_.find(status.id.inode);
  return found != by_inode_.end() && found->second->source.born == birth_of(path).time
             ? found->second
             : nullptr;
}

bool Moves::follow(const Arrival& arrival) {
  const Item& item = arrival.item;
  if (const auto refused = refused_items_.find(&item); refused != refused_items_.end())
    arrival.error = refused->second;
  // It may have come along with what was refused, and its name alone can tell much.
  if (const auto refused = refused_parts_.find(item.wanted);
      refused != refused_parts_.end() && item.is_directory() && !item.is_stored && !arrival.error) {
    arrival.error = Error(refused->second.reason(),
                          "is not stored, because a move to its rule has been refused");
  }
  const format::VaultEntry* const entry = arrival.entry;
  if (item.is_stored && (entry == nullptr || contents_of(item) == contents_of(*entry)))
    return false;

  OriginsByPart none;
  const auto found = entry != nullptr && has_telling_contents(*entry)
                         ? by_contents_.find(contents_of(*entry))
                         : by_contents_.end();
  OriginsByPart& alike = found != by_contents_.end() ? found->second : none;
  if (!arrival.error) arrival.error = refusal_of(arrival, alike);
  if (!arrival.error) arrival.error = refusal_by_directory(item);
  if (!arrival.error) {
    Item* const origin = origin_to_drop(arrival, alike);
    if (origin != nullptr) drop(*origin, item, Outcome::current);
    return origin != nullptr;
  }
  if (arrival.same_file != nullptr) hold(*arrival.same_file, item);
  for (const auto& [part, origins] : alike) {
    for (Item* const origin : origins.all) hold(*origin, item);
  }
  return false;
}

// One origin that may go there is enough, since the contents are then no news to that audience.
std::optional<Error> Moves::refusal_of(const Arrival& arrival, OriginsByPart& alike) {
  if (arrival.is_in_its_part) return std::nullopt;
  const Item* barred = nullptr;
  if (const Item* const same = arrival.same_file) {
    if (!refusal_to_move(mirror_, same->part, arrival.item.wanted)) return std::nullopt;
    if (same->is_stored) barred = same;
  }
  for (auto& [part, origins] : alike) {
    if (!refusal_to_move(mirror_, part, arrival.item.wanted)) return std::nullopt;
    if (barred == nullptr)
      barred = next_such(origins.all, origins.first_stored, std::mem_fn(&Item::is_stored));
  }
  if (Item* const namesake = barred == nullptr ? namesake_of(arrival.item) : nullptr;
      namesake != nullptr && namesake->is_stored &&
      refusal_to_move(mirror_, namesake->part, arrival.item.wanted)) {
    hold(*namesake, arrival.item);
    const Error refusal = refuse(*namesake, arrival.item);
    return Error(
        refusal.reason(), "by its name, " + std::string(refusal.what()),
        "if it is another file, move it aside for one run that deletes or keeps the old one");
  }
  if (barred == nullptr) return std::nullopt;
  return refuse(*barred, arrival.item);
}

// A new file stands for one that has gone, and for none that the user has said to keep.
Item* Moves::origin_to_drop(const Arrival& arrival, OriginsByPart& alike) {
  const PartIndex wanted = arrival.item.wanted;
  const auto is_spare = [](const Item* origin) { return origin->is_stored && !origin->is_kept; };
  if (Item* const same = arrival.same_file; same != nullptr && same->is_stored) {
    if (!same->is_kept || is_stricter(mirror_, wanted, same->wanted)) return same;
  }
  Item* chosen = nullptr;
  for (auto& [part, origins] : alike) {
    Item* const spare = next_such(origins.all, origins.first_spare, is_spare);
    if (spare != nullptr && (chosen == nullptr || part == wanted)) chosen = spare;
  }
  return chosen;
}

Error Moves::refuse(const Item& origin, const Item& to) {
  const Error& refusal = refusal_to_move(mirror_, origin.part, to.wanted).value();
  refused_parts_.try_emplace(to.wanted, refusal);
  return {refusal.reason(), "was " + in_quotes(origin.path, 300) + ", which " + refusal.what()};
}

void Moves::drop(Item& origin, const Item& to, Outcome outcome) {
  mirror_.drop(origin, outcome);
  done_.push_back({&origin, &to});
}

void Moves::hold(Item& origin, const Item& to) {
  if (!origin.is_stored) return;
  origin.is_held = true;
  if (!refusal_to_move(mirror_, origin.part, to.wanted) &&
      is_stricter(mirror_, to.wanted, origin.part))
    origin.wanted = to.wanted;
}

void Moves::drop_what_is_stricter_elsewhere() {
  if (by_contents_.empty()) return;
  std::set<std::pair<Digest, PartIndex>> seen;
  for (const Item* const item : mirror_.order) {
    if (!item->is_stored || !item->is_in_source || !has_telling_contents(*item)) continue;
    const auto alike = by_contents_.find(contents_of(*item));
    if (alike == by_contents_.end() || !seen.emplace(alike->first, item->wanted).second) continue;
    for (const auto& [part, origins] : alike->second) {
      for (Item* const origin : origins.all) {
        if (origin->is_stored && !origin->is_held &&
            is_stricter(mirror_, item->wanted, origin->wanted))
          drop(*origin, *item, Outcome::deleted);
      }
    }
  }
}

bool Moves::is_any_blocked() {
  if (done_.empty()) return false;
  mark_blocked(mirror_);
  return std::ranges::any_of(done_, [](const Move& move) { return move.to->is_blocked; });
}

// An origin that comes back may be in the way of a further move.
void Moves::undo_blocked() {
  while (is_any_blocked()) {
    std::erase_if(done_, [&](const Move& move) {
      if (!move.to->is_blocked) return false;
      move.origin->is_stored = true;
      move.origin->outcome = Outcome::current;
      hold(*move.origin, *move.to);
      return true;
    });
  }
}

}  // namespace cpabe::ops::mirroring
