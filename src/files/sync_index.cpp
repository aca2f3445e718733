#include "files/sync_index.hpp"

#include "base/text.hpp"
#include "core/decryption.hpp"
#include "platform/locks.hpp"

namespace cpabe::ops {
namespace {

using Agreement = PairLog::Agreement;

// Throws Differs as soon as what is written is not what the file holds.
class ComparingSink final : public io::Sink {
 public:
  struct Differs {};

  explicit ComparingSink(io::Source& file) : file_(file) {}

  void write(ByteView bytes) override {
    if (!same_bytes(file_.peek(bytes.size()), bytes).reveal()) throw Differs();
    file_.skip(bytes.size());
  }

  bool is_at_end() { return file_.at_end(); }

 private:
  io::Lookahead file_;
};

// Without a time of birth, only an unchanged file is known to be the one that had this inode.
PairLog::Tag tag_of_file(const os::Birth& birth, const os::Status& status) {
  Transcript file("sync-file");
  file.number(birth.inode).number(birth.time != 0 ? birth.time : status.modified.count());
  return PairLog::tag_of(file.digest());
}

PairLog::Tag tag_of_place(const Pair& pair) {
  Transcript place("sync-place");
  place.text(identity_of_directory(os::directory_of(pair.plaintext)))
      .text(os::name_of(pair.plaintext));
  if (!pair.is_side_by_side()) place.text(identity_of_directory(os::directory_of(pair.encrypted)));
  return PairLog::tag_of(place.digest());
}

Agreement agreement_of(const Pair& pair, const format::Header& header, int plaintext,
                       const os::Status& status) {
  Transcript state("sync-state");
  state.number(status.id.inode).number(status.size).number(status.modified.count());
  state.number(std::max(status.modified.count(), status.changed.count()));
  return {PairLog::tag_of(contents_id(header)), PairLog::tag_of(state.digest()),
          tag_of_file(os::birth_of(plaintext), status), tag_of_place(pair)};
}

bool have_equal_contents(const Context& context, Keyring& keys, const io::InputFile& plaintext,
                         const io::InputFile& encrypted) {
  io::Rereading clear(plaintext), sealed(encrypted);
  try {
    Decryption decryption(context, keys, sealed);
    return holds_what_is_written(clear, [&](io::Sink& out) { decryption.write(out); }) &&
           !plaintext.has_changed();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool holds_what_is_written(io::Source& file, const std::function<void(io::Sink&)>& write) {
  ComparingSink comparison(file);
  try {
    write(comparison);
    return comparison.is_at_end();
  } catch (const ComparingSink::Differs&) {
    return false;
  }
}

Error left_behind(const Pair& before, const Pair& now) {
  return Error(Reason::copy_left_behind,
               "still opens for a wider policy, although its plaintext has moved to " +
                   printable(now.plaintext))
      .about(printable(before.encrypted))
      .with_values({before.encrypted});
}

PairLog* SyncIndex::log_of(const Pair& pair) {
  if (context_.memory == nullptr) return nullptr;
  const std::string root =
      trees_.root_above(pair.plaintext).value_or(os::directory_of(pair.plaintext));
  return &logs_.try_emplace(root, *context_.memory, root).first->second;
}

Changed SyncIndex::by_records(const Pair& pair, const io::InputFile& plaintext,
                              const os::Path& encrypted, const UnverifiedHeader& header) {
  const auto record = SourceRecord::in(header.header);
  if (record && record->has_state(plaintext.status(), header.payload_size.value_or(0)))
    return Changed::neither;

  const Agreement now =
      agreement_of(pair, header.header, plaintext.descriptor(), plaintext.status());
  const std::lock_guard lock(mutex_);
  PairLog* const log = log_of(pair);
  std::optional<Agreement> last = log != nullptr ? log->last(pair, now.place) : std::nullopt;
  if (log != nullptr && (!last || last->contents != now.contents)) {
    log->read_new_lines();
    last = log->last(pair, now.place);
    // The two may have moved together, or their directory may have a new name.
    const auto other = last && !last->has_ended ? std::nullopt : log->last_on(now.contents);
    if (other && (other->file == now.file || (!last && other->place == now.place))) last = other;
  }
  // A new file under a removed one's name may be one line that was meant to be appended.
  if (last && last->has_ended && last->file != now.file) return Changed::unknown;
  const bool is_unchanged = last && last->state == now.state;
  if (last && last->contents == now.contents)
    return is_unchanged && is_whole(header) ? Changed::neither : Changed::plaintext;
  // In a tree, Git brings old contents back on purpose. Elsewhere they may be a stale backup.
  const bool is_brought_back = last && log->has_ever_had(pair, now.contents);
  if (is_unchanged)
    return is_brought_back && !is_in_tree(pair) ? Changed::both : Changed::encrypted;

  // The log has missed these contents.
  // In a tree it misses few, so there the name alone is not trusted.
  const bool trusts_name = log == nullptr || !is_in_tree(pair) || !context_.memory->can_remember();
  if (record && !is_brought_back &&
      (record->is_from_file(plaintext) ||
       (trusts_name && record->is_from_place(plaintext, encrypted)))) {
    return Changed::plaintext;
  }
  return last ? Changed::both : Changed::unknown;
}

Changed SyncIndex::which_changed(const Pair& pair, const io::InputFile& plaintext,
                                 const io::InputFile& encrypted, const UnverifiedHeader& header,
                                 const KeysAtHand& keys) {
  const Changed found = by_records(pair, plaintext, encrypted.path(), header);
  Keyring* const keyring = found >= Changed::encrypted && keys ? keys() : nullptr;
  return keyring != nullptr && have_equal_contents(context_, *keyring, plaintext, encrypted)
             ? Changed::neither
             : found;
}

void SyncIndex::note(const Pair& pair, const format::Header& header, const Sides& sides,
                     bool is_new) {
  Agreement now = agreement_of(pair, header, sides.plaintext, sides.plaintext_status);
  if (!sides.certain) now.state = {};
  const std::lock_guard lock(mutex_);
  PairLog* const log = log_of(pair);
  met_.insert(pair.plaintext);
  if (log == nullptr || (!is_new && log->last(pair, now.place) == now)) return;
  try {
    // The lock puts the notes of parallel runs in the order of their files.
    const os::Descriptor held = lock_name(sides.encrypted);
    if (is_unchanged(sides.encrypted_status, status_of(sides.encrypted))) log->add(pair, now);
  } catch (const Error&) {
    // Both files are right by now, and without the note an update is only more careful.
  }
}

void SyncIndex::note_removal(const Pair& pair) {
  const std::lock_guard lock(mutex_);
  if (PairLog* const log = log_of(pair)) log->add(pair, {.has_ended = true});
}

void SyncIndex::note_if_removed(const Pair& pair) {
  const std::lock_guard lock(mutex_);
  PairLog* const log = os::is_missing(pair.plaintext) ? log_of(pair) : nullptr;
  auto last = log != nullptr ? log->last(pair) : std::nullopt;
  if (last && !std::exchange(last->has_ended, true)) log->add(pair, *last);
}

void SyncIndex::note_removals_below(const Input& directory) {
  const Pair inside{os::join(trees_.real_path(directory), "-"), {}};
  const std::vector<Place> places = trees_.places_of(directory, Side::plaintext);
  const auto output = places.empty() ? std::nullopt : places[0].tree->real_output_directory();
  PairLog* const log = log_of(inside);
  if (!output || log == nullptr) return;
  log->read_new_lines();
  for (const Pair& pair : log->pairs()) {
    if (!met_.contains(pair.plaintext) && os::path_below(*output, pair.encrypted))
      note_if_removed(pair);
  }
}

bool SyncIndex::has_lost_its_copy(const Pair& pair) {
  const std::lock_guard lock(mutex_);
  PairLog* const log = log_of(pair);
  if (log == nullptr) return false;
  std::optional<Agreement> last = log->last(pair);
  // Their directory may have a new name.
  const auto status = last ? std::nullopt : os::status_of(pair.plaintext);
  if (const auto old = status
                           ? log->last_pair_of(tag_of_file(os::birth_of(pair.plaintext), *status))
                           : std::nullopt) {
    last = log->last(*old);
    if (last && last->place != tag_of_place(pair)) return false;
  }
  return last && !last->has_ended && os::is_missing(pair.encrypted);
}

std::optional<Pair> SyncIndex::stricter_successor(const Pair& pair) {
  const std::lock_guard lock(mutex_);
  PairLog* const log = log_of(pair);
  const auto last = log != nullptr ? log->last(pair) : std::nullopt;
  auto next = last ? log->last_pair_of(last->file) : std::nullopt;
  if (!next || next->plaintext == pair.plaintext || !os::is_missing(pair.plaintext))
    return std::nullopt;
  const auto before = peek_header(pair.encrypted), after = peek_header(next->encrypted);
  const bool is_left_open =
      before && after && PairLog::tag_of(contents_id(before->header)) == last.value().contents &&
      excess_over(Protection::of(after->header).access, Protection::of(before->header).access);
  return is_left_open ? next : std::nullopt;
}

std::vector<std::pair<Pair, Pair>> SyncIndex::left_behind() {
  std::vector<std::pair<Pair, Pair>> found;
  for (auto& [root, log] : logs_) {
    for (const Pair& pair : log.pairs()) {
      const auto next = met_.contains(pair.plaintext) || !is_in_tree(pair)
                            ? std::nullopt
                            : stricter_successor(pair);
      if (next && met_.contains(next->plaintext)) found.emplace_back(pair, *next);
    }
  }
  return found;
}

}  // namespace cpabe::ops
