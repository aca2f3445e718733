// Which of a plaintext and its encrypted file has changed. That is known or it is not: no date is
// ever compared with another.
//
// Git replaces encrypted files with older and newer ones, and editors replace plaintexts. Neither
// file then shows which has moved on, so this user's memory keeps what they last agreed on.
#pragma once

#include <set>

#include "core/keys/keyring.hpp"
#include "files/pair_log.hpp"
#include "files/source_record.hpp"
#include "files/tree/trees.hpp"

namespace cpabe::ops {

enum class Changed { neither, plaintext, encrypted, both, unknown };

// Keys that may be used without asking, or null. Any thread may call it.
using KeysAtHand = std::function<Keyring*()>;

// Any thread may call it.
class SyncIndex {
 public:
  SyncIndex(const Context& context, Trees& trees) : context_(context), trees_(trees) {}

  Pair pair_of(const Input& plaintext, const Input& encrypted) {
    return {trees_.real_path(plaintext), trees_.real_path(encrypted)};
  }
  bool is_in_tree(const Pair& pair) { return trees_.root_above(pair.plaintext).has_value(); }

  // `header` is that of `encrypted`, with its payload's size. A plaintext that has only been
  // touched counts as changed, and so does one whose encrypted file is cut short. Where the answer
  // is one of the last three, equal contents make it the first, if a key opens the file.
  Changed which_changed(const Pair& pair, const io::InputFile& plaintext,
                        const io::InputFile& encrypted, const UnverifiedHeader& header,
                        const KeysAtHand& keys = {});

  // Notes that the two agree, unless another run has replaced the encrypted file since it had that
  // status. If the plaintext's state is not `certain`, it will count as changed.
  struct Sides {
    int plaintext;  // its descriptor
    os::Status plaintext_status;
    bool certain;
    const os::Path& encrypted;
    os::Status encrypted_status;
  };
  void note(const Pair& pair, const format::Header& header, const Sides& sides, bool is_new);
  void note_removal(const Pair& pair);
  // For an encrypted file that a walk has met.
  void note_if_removed(const Pair& pair);
  // For those in the output directory of this directory's rules, which a walk may not meet.
  void note_removals_below(const Input& directory);

  // Whether the plaintext had an encrypted file, which has been moved or removed by other means.
  bool has_lost_its_copy(const Pair& pair);

  // If the pair's plaintext has moved under a stricter rule and its encrypted file is still as it
  // was, the pair that has taken its place.
  std::optional<Pair> stricter_successor(const Pair& pair);
  // Those that have such a successor among the pairs of this run, each with it.
  std::vector<std::pair<Pair, Pair>> left_behind();

 private:
  PairLog* log_of(const Pair& pair);
  Changed by_records(const Pair& pair, const io::InputFile& plaintext, const os::Path& encrypted,
                     const UnverifiedHeader& header);

  const Context& context_;
  Trees& trees_;
  std::recursive_mutex mutex_;
  std::map<std::string, PairLog> logs_;  // by the tree's root, or else the plaintext's directory
  std::set<std::string> met_;            // the plaintexts of this run
};

Error left_behind(const Pair& before, const Pair& now);

// Whether the first holds exactly what `write` writes.
bool holds_what_is_written(io::Source& file, const std::function<void(io::Sink&)>& write);

}  // namespace cpabe::ops
