// The walk of the source, beside what the vault has. It reads no file.
#include <utility>

#include "base/text.hpp"
#include "core/control_files.hpp"
#include "files/vault/mirror.hpp"

namespace cpabe::ops::mirroring {
namespace {

using Type = format::VaultEntry::Type;

// Stands for whatever may come to lie in an empty directory. No pattern has this letter.
constexpr std::string_view any_file = "/\x01";

struct Destination {
  PartIndex part;
  int compression_level;
};

class Scan {
 public:
  explicit Scan(Mirror& mirror) : mirror_(mirror), stored_(std::exchange(mirror.order, {})) {
    if (const auto& state = request_.state_directory)
      listings_ = os::status_of(Listings::place_in(*state));
    vault_ = os::status_of(request_.vault);
  }

  void run() {
    io::Walker().walk(*mirror_.source, std::bind_front(&Scan::look, this), [&](const Error& error) {
      maybe_empty_.reset();
      has_missed_something_ = true;
      mirror_.listener.failed({}, error);
    });
    take_empty_directory();
    mirror_.order.insert(mirror_.order.end(), next_stored_, stored_.end());
    if (fatal_) throw Error(*fatal_);
    if (passed_over_ != 0) {
      mirror_.context.note(printable(request_.source) + ": passed over " +
                           counted(passed_over_, "special file"));
    }
    // A disk that is not mounted looks like that.
    if (!has_found_a_file_) {
      throw Error(Reason::system, "has no file to put in a vault",
                  "check the path and the rules; to empty a vault, remove it")
          .about(printable(request_.source));
    }
    for (Item* const item : mirror_.order) {
      if (item->is_absent()) place_absent(*item);
    }
    if (fatal_) throw Error(*fatal_);
    bar_directories_above();
    std::erase_if(mirror_.jobs, [&](const Job& job) {
      const auto& barred = mirror_.parts[job.item->wanted].barred;
      if (barred && !job.item->is_stored) mirror_.fail(*job.item, *barred);
      return job.item->has_failed;
    });
    std::erase_if(mirror_.order,
                  [](const Item* item) { return !item->is_stored && item->has_failed; });
  }

 private:
  Input input_at(const std::string& relative, std::optional<os::Status> status = {}) const {
    return {os::join(request_.source, relative), status, {}, mirror_.source, relative};
  }

  bool look(const os::Path& /*path*/, const std::string& relative, const os::Status& status) {
    const std::string name = os::name_of(relative);
    if (fatal_ || governs_other_files(name) || os::NewFile::is_temporary_name(name)) return false;
    if (maybe_empty_ && format::lies_below(relative, maybe_empty_->first)) maybe_empty_.reset();
    take_empty_directory();
    if (fatal_) return false;
    const Input input = input_at(relative, status);
    if (status.is_directory()) return enter(input, status);
    if (!status.is_regular() && !status.is_link()) {
      ++passed_over_;
    } else if (!audience_.follows_rules() || !audience_.trees().is_part_of_rules(input)) {
      take(relative, status);
    }
    return false;
  }

  bool enter(const Input& directory, const os::Status& status) {
    if (vault_ && vault_->id == status.id) fatal_ = vault_in_source(request_);
    if (fatal_ || (listings_ && listings_->id == status.id)) return false;
    if (audience_.follows_rules() && audience_.trees().passes_over(directory)) return false;
    describe(mirror_.directories[directory.below_root], status);
    maybe_empty_ = {directory.below_root, status};
    return true;
  }

  void take_empty_directory() {
    if (const auto empty = std::exchange(maybe_empty_, std::nullopt))
      take(empty->first, empty->second);
  }

  // An encrypted file's name says as much as that of its plaintext, so the earlier rule counts.
  Side side_of(const Input& file) const {
    if (!audience_.follows_rules() || !file.path.ends_with(ciphertext_suffix))
      return Side::plaintext;
    const auto own = audience_.trees().place_of(file, Side::plaintext),
               other = audience_.trees().place_of(file, Side::encrypted);
    const Rule* const rule = other ? other->rule() : nullptr;
    return own && rule != nullptr && !rule->skip && (own->rule() == nullptr || rule < own->rule())
               ? Side::encrypted
               : Side::plaintext;
  }

  bool is_skipped(const Input& file) const {
    const auto place =
        audience_.follows_rules() ? audience_.trees().place_of(file, side_of(file)) : std::nullopt;
    return place && place->rule() != nullptr && place->rule()->skip;
  }

  // Nothing if a rule says to skip it.
  std::optional<Destination> destination_of(const std::string& relative, bool is_directory,
                                            bool is_new) {
    const Input file = input_at(is_directory ? relative + std::string(any_file) : relative);
    try {
      const Audience::Choice choice = audience_.for_file(file, side_of(file));
      if (!choice.by_rule && is_skipped(file)) return std::nullopt;
      const PartIndex part = part_or_fatal(choice.recipients);
      if (!choice.by_rule || choice.place.value().rules.size() > 1) {
        const Input as_encrypted = file.beside(file.path + std::string(ciphertext_suffix));
        try {
          audience_.check_destination(as_encrypted, mirror_.parts[part].planned.access,
                                      choice.rule());
        } catch (const Error& error) {
          throw Error(error.reason(), error.what(), error.advice());  // about the file itself
        }
      }
      if (is_new) audience_.check_new_file(choice);
      return Destination{part, choice.form(request_.form).compression_level.value_or(0)};
    } catch (const Error& error) {
      if (error.reason() == Reason::no_rule && (is_directory || is_skipped(file)))
        return std::nullopt;
      throw;
    }
  }

  // What is wrong with an audience is said once, and not for each of its files.
  PartIndex part_or_fatal(const Recipients& recipients) {
    try {
      return part_for(mirror_, recipients);
    } catch (const Error& error) {
      fatal_ = error;
      throw;
    }
  }

  // The stored item of that path, which `take` then adds to the order. Those before it are absent.
  Item* stored_item(const std::string& relative, bool is_directory) {
    for (; next_stored_ != stored_.end(); mirror_.order.push_back(*next_stored_++)) {
      Item* const item = *next_stored_;
      if (item->path == relative && item->is_directory() == is_directory) return item;
      if (format::comes_before(relative, item->path)) break;
    }
    return nullptr;
  }

  void take(const std::string& relative, const os::Status& status) {
    Item* item = stored_item(relative, status.is_directory());
    Destination destination{};
    std::optional<Error> fault;
    try {
      const auto found = destination_of(relative, status.is_directory(), item == nullptr);
      if (!found) return;
      destination = *found;
    } catch (const Error& error) {
      if (fatal_) return;
      fault = error;
    }
    has_found_a_file_ = has_found_a_file_ || !status.is_directory();
    if (item != nullptr) {
      ++next_stored_;
    } else {
      (item = &mirror_.items.emplace_back())->path = relative;
      describe(*item, status);
    }
    mirror_.order.push_back(item);
    item->is_in_source = true;
    item->has_changed = item->is_stored && !is_state_of(*item, status);
    if (std::exchange(item->is_kept, false)) mirror_.listing_is_current = false;
    if (fault) return refuse(*item, *fault);
    if (item->is_directory()) destination.part = part_of_empty(*item, destination.part);
    const PartIndex from = item->is_stored ? item->part : destination.part;
    if (const std::optional<Error>& refusal = refusal_to_move(mirror_, from, destination.part)) {
      // A rule that has become wider is so for its new files too.
      if (Part& part = mirror_.parts[destination.part]; !part.before()) part.barred = *refusal;
      mirror_.barred_directories.try_emplace({parent_of(relative), destination.part}, *refusal);
      return refuse(*item, *refusal);
    }
    item->wanted = destination.part;
    if (!is_current(*item)) {
      mirror_.jobs.push_back({item, status.is_regular() ? status.size : 0,
                              static_cast<std::uint8_t>(destination.compression_level)});
    }
  }

  // The old rule may have been for a directory further up, unless the part has something there.
  void bar_directories_above() {
    auto& barred = mirror_.barred_directories;
    if (barred.empty()) return;
    std::set<std::pair<std::string, PartIndex>> seen;
    for (const Item* const item : stored_) {
      for (std::string above = parent_of(item->path);
           !above.empty() && seen.emplace(above, item->part).second;)
        above = parent_of(above);
    }
    for (const auto& [place, refusal] : std::map(barred)) {
      for (std::string above = parent_of(place.first);
           !above.empty() && !seen.contains({above, place.second}); above = parent_of(above))
        barred.try_emplace({above, place.second}, refusal);
    }
  }

  // Its name alone can tell much. So once its last file has gone, it stays with that file's readers
  // if its own rule is wider.
  PartIndex part_of_empty(const Item& directory, PartIndex by_rule) {
    const auto is_hidden = [&](const Item& item) {
      return !item.is_adopted && refusal_to_move(mirror_, item.part, by_rule) &&
             !is_stricter(mirror_, by_rule, item.part);
    };
    if (directory.is_stored) return is_hidden(directory) ? directory.part : by_rule;
    auto next = next_stored_;
    for (; next != stored_.end() && format::lies_below((*next)->path, directory.path); ++next) {
      if (!is_hidden(**next)) return by_rule;
    }
    return next != next_stored_ ? (*next_stored_)->part : by_rule;
  }

  bool is_current(const Item& item) const {
    return item.is_stored && item.part == item.wanted && !item.has_changed &&
           (!item.is_file() || (item.has_object && !item.owes_key && !request_.rekey));
  }

  void refuse(Item& item, const Error& error) {
    // If it stayed in a planted part while guesses of other names went, that would confirm a guess.
    if (item.is_adopted) {
      fatal_ = error.about(printable(mirror_.path_in_source(item)));
      return;
    }
    mirror_.fail(item, error);
  }

  // Its path's rule still counts, unless there is none or that is wider.
  void place_absent(Item& item) {
    item.is_held = has_missed_something_ && !os::is_missing(mirror_.path_in_source(item)) &&
                   !mirror_.directories.contains(item.path);
    if (item.is_directory() && !item.is_held) return mirror_.drop(item, Outcome::current);
    std::optional<Error> fault = Error(Reason::no_rule, "has no rule with a policy");
    try {
      if (const auto destination = destination_of(item.path, item.is_directory(), false)) {
        fault = refusal_to_move(mirror_, item.part, destination->part);
        if (fault) {
          mirror_.unfollowed_rules.emplace_back(&item, destination->part);
        } else {
          item.wanted = destination->part;
        }
      }
    } catch (const Error& error) {
      fault = error;
    }
    const bool stays = item.is_held || request_.gone != PutRequest::Gone::deleted;
    if (!fault || !item.is_adopted || !stays || fatal_) return;
    fatal_ =
        Error(Reason::gone_from_source,
              "is only in the vault, and cannot be kept there: it " + std::string(fault->what()),
              "to keep it, give it a rule that is no wider")
            .about(printable(item.path))
            .with_values({"unkept"});
  }

  Mirror& mirror_;
  const PutRequest& request_ = mirror_.request;
  Audience& audience_ = mirror_.audience;
  std::vector<Item*> stored_;
  std::vector<Item*>::iterator next_stored_ = stored_.begin();
  std::optional<os::Status> vault_, listings_;
  std::optional<std::pair<std::string, os::Status>> maybe_empty_;
  std::optional<Error> fatal_;
  std::uint64_t passed_over_ = 0;
  bool has_found_a_file_ = false, has_missed_something_ = false;
};

}  // namespace

void describe(format::VaultEntry& entry, const os::Status& status) {
  entry.type = status.is_directory() ? Type::directory : status.is_link() ? Type::link : Type::file;
  entry.mode = static_cast<std::uint16_t>(status.mode & 0777);
  entry.seconds = status.modified.seconds;
  entry.nanoseconds = static_cast<std::uint32_t>(status.modified.nanoseconds);
}

std::string parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return std::string(path.substr(0, slash == path.npos ? 0 : slash));
}

bool is_state_of(const Item& item, const os::Status& status) {
  return item.source.changed != 0 && item.source.changed == status.changed.count() &&
         item.source.inode == status.id.inode && item.seconds == status.modified.seconds &&
         item.nanoseconds == status.modified.nanoseconds && item.mode == (status.mode & 0777) &&
         item.is_file() == status.is_regular() && (!item.is_file() || item.size == status.size);
}

void scan(Mirror& mirror) { Scan(mirror).run(); }

}  // namespace cpabe::ops::mirroring
