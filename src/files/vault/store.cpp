// Reads what is new or has changed, and writes the objects.

#include <utility>

#include "base/text.hpp"
#include "core/vault/view.hpp"
#include "files/source_record.hpp"
#include "files/vault/moves.hpp"
#include "files/vault/object_index.hpp"

namespace cpabe::ops::mirroring {
namespace {

// Up to this size a file is read once, into memory.
constexpr std::size_t small_file = 1 << 20;

struct Result {
  ListedEntry entry = {};
  Item* same_file = nullptr;  // an absent item that was read from this very file
  bool has_new_object = false;
  std::unique_ptr<NewObject> object = {};  // until it is synced
  std::optional<Error> error = {};
};

class Store {
 public:
  explicit Store(Mirror& mirror) : mirror_(mirror) {}

  void run() {
    index_stored_items();
    moves_.refuse_hidden([&](PartIndex part, const Digest& digest) {
      return objects_.find(digest, part) != nullptr;
    });
    moves_.bar_moved_directories();
    // By then it is known which moves are refused.
    std::stable_partition(mirror_.jobs.begin(), mirror_.jobs.end(),
                          [](const Job& job) { return !job.item->is_directory(); });
    work_through(mirror_.jobs, &Store::read_source);
    moves_.drop_what_is_stricter_elsewhere();
    for (Item* const item : mirror_.order) {
      if (item->is_absent() && !item->is_held) settle_gone(*item);
    }
    moves_.undo_blocked();
    report_unfollowed_rules();
    std::vector<Job> renewals;
    for (Item* const item : mirror_.order) {
      if (!item->is_stored) continue;
      if (item->is_file() &&
          (item->part != item->wanted || (item->owes_key && !item->has_failed) ||
           (request_.rekey && !item->has_new_key) || (!item->has_object && !item->has_failed))) {
        renewals.push_back({item, item->size, format::default_compression_level});
      } else {
        move_to_own_part(*item);
      }
    }
    is_renewing_ = true;
    work_through(renewals, &Store::read_object);
  }

 private:
  using Read = void (Store::*)(io::Walker&, const Job&, Result&);

  void index_stored_items() {
    for (Item* const item : mirror_.order) {
      if (!item->is_stored) continue;
      // Until it has its part by the rules, nothing shows who may see an adopted entry.
      if ((item->is_adopted && (item->is_absent() || item->part != item->wanted)) ||
          !mirror_.parts[item->part].recipients)
        may_commit_early_ = false;
      if (mirror_.jobs.empty() || !item->is_file()) continue;
      if (item->size > small_file) large_sizes_.insert(item->size);
      if (item->has_object && !item->owes_key && !request_.rekey) objects_.add(*item, item->part);
    }
  }

  void work_through(std::span<const Job> jobs, Read read) {
    std::uint64_t total = 0;
    for (const Job& job : jobs) total += job.size;
    if (!jobs.empty()) mirror_.listener.begin(total);
    while (!jobs.empty()) {
      std::vector<std::uint64_t> sizes;
      for (std::uint64_t bytes = 0;
           sizes.size() < std::min(jobs.size(), files_in_round) && bytes < bytes_in_round;)
        bytes += sizes.emplace_back(std::uint64_t{jobs[sizes.size()].size});
      std::vector<Result> results(sizes.size());
      for_each_batch(sizes, NewObject::most_at_once(), [&](std::size_t first, std::size_t count) {
        work_on_batch(jobs.subspan(first, count), std::span(results).subspan(first, count), read);
      });
      for (std::size_t i = 0; i < results.size(); ++i) settle(*jobs[i].item, results[i]);
      jobs = jobs.subspan(results.size());
      if (!jobs.empty()) commit_if_due();
    }
  }

  // It changes nothing but the results, so threads can do batches side by side.
  void work_on_batch(std::span<const Job> jobs, std::span<Result> results, Read read) {
    io::Walker walker;
    std::vector<const NewObject*> written;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      Result& result = results[i];
      try {
        (this->*read)(walker, jobs[i], result);
        if (!result.object) continue;
        result.object->take_name();
        result.entry.object_size = result.object->size();
        written.push_back(result.object.get());
      } catch (const Error& error) {
        result.error = error;
        result.object.reset();
      }
    }
    std::vector<std::optional<Error>> failures = NewObject::sync_each(written);
    auto failure = failures.begin();
    for (Result& result : results) {
      if (std::exchange(result.object, {})) result.error = std::move(*failure++);
    }
  }

  void read_source(io::Walker& walker, const Job& job, Result& result) {
    const Item& item = *job.item;
    ListedEntry& entry = result.entry;
    entry.path = item.path;
    const os::Path path = walker.locate(*mirror_.source, item.path);
    const auto status = link_status_of(path);
    if (!status) throw os::system_failure("open", path.text());
    if (status->is_directory() != item.is_directory())
      throw Error(Reason::changed_meanwhile, "was replaced during this run");
    const auto note_state = [&](const os::Status& own, std::uint64_t born) {
      describe(entry, own);
      const bool is_certain = wait_until_settled(mirror_.context.clock, own);
      entry.source = {own.id.inode, born, is_certain ? own.changed.count() : 0};
    };
    if (status->is_directory() || status->is_link()) {
      note_state(*status, status->is_directory() ? birth_of(path).time : 0);
      const auto target = status->is_link() ? target_of_link(path) : "";
      if (!target) throw os::system_failure("read", path.text());
      entry.target = *target;
      return format::require_storable(entry);
    }
    format::require_storable(entry);
    result.same_file = moves_.same_file(path, *status);
    if (result.same_file != nullptr) {
      const Item& old = *result.same_file;
      // A file does not change when a directory above it is renamed.
      if (is_state_of(old, *status) && old.is_stored && reuse(old.digest, item.wanted, entry)) {
        note_state(*status, old.source.born);
        entry.size = old.size;
        return mirror_.listener.advance(job.size);
      }
    }
    io::InputFile file(path);
    note_state(file.status(), os::birth_of(file.descriptor()).time);
    read_file(job, file, result);
  }

  void read_file(const Job& job, io::InputFile& file, Result& result) {
    ListedEntry& entry = result.entry;
    const PartIndex part = job.item->wanted;
    const os::Status& status = file.status();
    file.stop_at_opening_size();
    file.observe([&](std::uint64_t count) { mirror_.listener.advance(count); });
    io::Lookahead contents(file);
    const bool is_small =
        status.size <= small_file &&
        contents.peek(static_cast<std::size_t>(status.size) + 1).size() <= status.size;
    if (const auto secret = identity_of(contents).secret) {
      throw Error(Reason::secret_in_source,
                  "is not stored, because it is " + *secret + ", which all its readers would get");
    }
    bool is_known = false;
    if (is_small) {
      const ByteView whole = contents.peek(small_file);
      entry.size = whole.size();
      is_known = reuse(entry.digest = format::BlockDigest::of(whole), part, entry);
    } else if (large_sizes_.contains(status.size)) {
      entry.size = status.size;
      is_known = reuse(entry.digest = digest_of(file, status.size), part, entry);
      if (is_known) mirror_.listener.advance(status.size);
    } else if (request_.dry_run) {
      entry.size = status.size;
      fill_random(entry.digest);  // like no other, as no other has that size
    }
    if (!is_known) write(entry, job.compression_level, contents, !is_small, result);

    const auto now = os::status_of(file.descriptor());
    if (is_unchanged(status, now) || request_.dry_run) return;
    // One that has only grown is stored as it was when it was opened.
    if (now.value_or(os::Status()).size < status.size ||
        digest_of(file, entry.size) != entry.digest)
      throw Error(Reason::changed_meanwhile, "changed while it was read");
  }

  // For an entry that the source cannot give, from its old object.
  void read_object(io::Walker& /*walker*/, const Job& job, Result& result) {
    const Item& item = *job.item;
    ListedEntry& entry = result.entry = item;
    entry.owes_key = false;
    if (reuse(item.digest, item.wanted, entry)) return;
    const auto contents = open_entry(*mirror_.vault, item);
    ProgressSink progress(mirror_.listener);
    io::TeeSource counted(*contents, progress);
    write(entry, item.compressed ? job.compression_level : 0, counted, true, result);
    if (entry.digest == item.digest) return;
    const std::string shown = mirror_.vault->shown(format::object_file(format::object_name(item)));
    throw Error(Reason::damaged,
                "its object " + shown + " does not have the contents that it lists",
                "restore that from a backup");
  }

  bool reuse(const Digest& digest, PartIndex part, ListedEntry& entry) const {
    const ListedEntry* const found = objects_.find(digest, part);
    if (found == nullptr) return false;
    entry.digest = found->digest;
    entry.key = found->key;
    entry.compressed = found->compressed;
    entry.object_size = found->object_size;
    return true;
  }

  void write(VaultEntry& entry, int level, io::Source& contents, bool hashes, Result& result) {
    entry.key = random_secret();
    entry.compressed = level != 0;
    result.has_new_object = true;
    if (request_.dry_run) return;
    result.object = mirror_.writer->new_object(format::object_name(entry));
    format::BlockDigest digest;
    format::write_object(entry, level, contents, *result.object, hashes ? &digest : nullptr);
    if (!hashes) return;
    entry.size = digest.size();
    entry.digest = digest.finish();
  }

  void settle(Item& item, Result& result) {
    ListedEntry& entry = result.entry;
    if (result.has_new_object) mirror_.own_objects.push_back(format::object_name(entry));
    const bool has_other_contents =
        !item.is_stored || (!result.error && contents_of(item) != contents_of(entry));
    const bool has_moved =
        !is_renewing_ && moves_.follow({item, result.error ? nullptr : &entry, result.same_file,
                                        entry.is_file() && !result.has_new_object, result.error});
    if (result.error) {
      mirror_.fail(item, *result.error);
      // It must not stay under a wider rule for want of a new key.
      if (!is_renewing_) return;
      item.owes_key = item.owes_key || item.part != item.wanted;
      move_to_own_part(item);
      return;
    }
    if (result.has_new_object) {
      // Another file of this round may have had the same contents.
      reuse(entry.digest, item.wanted, entry);
      if (entry.size > small_file) large_sizes_.insert(entry.size);
    }
    const bool is_same = !has_other_contents && item.part == item.wanted && item.key == entry.key &&
                         item.mode == entry.mode && item.seconds == entry.seconds &&
                         item.nanoseconds == entry.nanoseconds;
    if (!is_same && item.outcome != Outcome::kept)
      item.outcome = has_moved        ? Outcome::moved
                     : item.is_stored ? Outcome::changed
                                      : Outcome::added;
    // A new directory shows in its part, unless kept entries lie in it and stand for it.
    if (item.is_stored || !entry.is_directory()) mirror_.listing_is_current = false;
    objects_.release(item);
    static_cast<ListedEntry&>(item) = std::move(entry);
    item.part = item.wanted;
    if (result.has_new_object) objects_.add(item, item.part);
    item.is_stored = item.has_object = item.has_new_key = true;
  }

  // A rule that is only wider asks nothing of a kept entry, but one that shuts someone out does.
  void report_unfollowed_rules() {
    for (const auto& [item, part] : mirror_.unfollowed_rules) {
      if (item->is_stored && is_stricter(mirror_, part, item->wanted))
        mirror_.fail(*item, refusal_to_move(mirror_, item->part, part).value());
    }
  }

  void settle_gone(Item& item) {
    using enum PutRequest::Gone;
    if (request_.gone == deleted) return mirror_.drop(item, Outcome::deleted);
    if (request_.gone == kept && !std::exchange(item.is_kept, true))
      mirror_.listing_is_current = false;
    item.outcome = Outcome::kept;
    if (item.is_kept) return;
    mirror_.listener.failed(item.path, Error(Reason::gone_from_source,
                                             "has gone from the source, and is still in the vault")
                                           .about(printable(mirror_.path_in_source(item))));
  }

  void move_to_own_part(Item& item) {
    if (std::exchange(item.part, item.wanted) != item.wanted) mirror_.listing_is_current = false;
  }

  // A commit writes whole parts, so they come ever more rarely and take a small share of the time.
  void commit_if_due() {
    using namespace std::chrono_literals;
    const Clock::Time now = mirror_.context.clock.now();
    if (request_.dry_run || !may_commit_early_ || now < next_commit_) return;
    const std::size_t objects_before = mirror_.own_objects.size();
    if (!moves_.is_any_blocked()) commit(mirror_);
    if (mirror_.own_objects.size() != objects_before) {
      objects_.keep_only(mirror_.own_objects);
    }
    const Clock::Time end = mirror_.context.clock.now();
    next_commit_ =
        end + std::max<Clock::Time::duration>({2s, 20 * (end - now), (end - start_) / 8});
  }

  Mirror& mirror_;
  const PutRequest& request_ = mirror_.request;
  ObjectIndex objects_;
  std::set<std::uint64_t> large_sizes_;
  Moves moves_{mirror_};
  bool may_commit_early_ = true, is_renewing_ = false;
  Clock::Time start_ = mirror_.context.clock.now(), next_commit_ = start_ + std::chrono::seconds(2);
};

}  // namespace

void store(Mirror& mirror) { Store(mirror).run(); }

}  // namespace cpabe::ops::mirroring
