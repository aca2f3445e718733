// The keys that a run may open files with.
#pragma once

#include <deque>

#include "base/error.hpp"
#include "base/pool.hpp"
#include "core/keys/unlocking.hpp"
#include "format/container/header.hpp"
#include "format/legacy/keys.hpp"
#include "format/stanza/unwrapping.hpp"

namespace cpabe::ops {

class Keyring {
 public:
  // Only a key that is needed is unlocked, and then once.
  explicit Keyring(Unlock unlock) : unlock_(std::move(unlock)) {}

  // `name` is how messages call it.
  void add(format::SecretKey key, std::string name);
  void add(format::legacy::Key key, std::string name) {
    old_keys_.push_back({std::move(key), std::move(name)});
  }
  // For what was meant as a key, and cannot serve as one. A denial names it.
  void pass_over(const Error& cause) { passed_over_.push_back(cause); }
  bool empty() const { return entries_.empty(); }  // of keys for our own files

  struct OldKey {
    format::legacy::Key key;
    std::string name;
  };
  std::span<const OldKey> old_keys() const { return old_keys_; }

  struct Opened {
    Secret file_key;
    const format::Stanza& stanza;
    const format::Parameters& parameters;
    // A dishonest writer can put junk in some rows, so that keys which satisfy the policy fail.
    // This makes every row again, in each stanza that a key which is unlocked should open. The
    // keyring and the header must still be alive.
    std::function<bool()> has_junk_rows;

    void require_honest_rows() const;
  };

  // A master key uses no row, and its holder cannot tell what others would get. So it refuses junk
  // in any row, unless the caller is to replace the stanza.
  enum class Purpose { reading, replacing };

  // The header's MAC holds for the key that comes back. A denial is thrown with its explanation.
  // Any thread may call it.
  Opened open(const format::StoredHeader& header, Purpose purpose = Purpose::reading);
  // The same for stanzas from anywhere, with the caller's own check of the file key.
  Opened open(const format::Header& header, const std::function<bool(const Secret&)>& is_file_key,
              Purpose purpose = Purpose::reading);
  // A faster way to open many headers. It tries only the first key that `open` would, and only on
  // stanzas of one authority. Where it gives nothing, ask `open`, which also says why. A header may
  // be null.
  std::vector<std::optional<Opened>> open_each(std::span<const format::StoredHeader* const> headers,
                                               Purpose purpose = Purpose::reading);
  // For salvage of a header whose checksum is wrong. Only a master key can do without the rows; a
  // user's key is never tried, because each of its checks would have to be skipped.
  Secret recover_despite_damage(const format::StoredHeader& header);

 private:
  // What a key keeps from file to file: hashes, tables, decoded parts and Miller lines.
  struct Opener {
    explicit Opener(const format::SecretKey& key)
        : wrapper(format::Wrapper::to_open(key.parameters)), material(key.material()) {}

    format::Wrapper wrapper;
    abe::Material material;
  };

  struct Entry {
    format::SecretKey key;
    std::string name;
    Digest authority;
    std::vector<std::string> labels;
    bool ready = false;
    Pool<Opener> openers = {};
    std::optional<Error> unusable = {};
  };

  // A key that satisfies a clause.
  struct Candidate {
    Entry* entry;
    std::optional<abe::Recombination> recombination;  // none for a master key
  };
  class Search;

  Opened opened_by(Entry& entry, const format::Header& header, const format::Stanza& stanza,
                   const format::Unwrapped& unwrapped);
  static bool has_junk_rows(Entry& entry, const format::Stanza& stanza,
                            const format::Unwrapped& unwrapped);
  bool has_junk_for_any_key(const format::Stanza& stanza, const Secret& file_key);
  enum class Locked { last, left_out };
  std::vector<Entry*> in_order_of_trying(Locked locked = Locked::last);
  bool make_ready(Entry& entry);
  Error denial(const format::Header& header) const;

  Unlock unlock_;
  std::deque<Entry> entries_;
  std::vector<OldKey> old_keys_;
  std::vector<Error> passed_over_;
  std::unique_ptr<std::mutex> unlocking_ = std::make_unique<std::mutex>();
};

}  // namespace cpabe::ops
