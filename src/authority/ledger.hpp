// ledger.jsonl: what an authority has done, an event to a line. It holds no secret.
//
// The caller holds the directory's lock. Every `record` is durable when it returns.
#pragma once

#include <span>

#include "format/keys/public_key.hpp"
#include "format/keys/secret_key.hpp"
#include "io/stream.hpp"

namespace cpabe::authority {

// As it is stored: checked, trimmed and in NFC.
std::string read_key_name(std::string_view written);
// Two names are the same person's if these are equal.
std::string comparable_name(std::string_view name);

// A clock that is more days than this past the last event is not believed.
inline constexpr policy::Day longest_pause = 366;

// A line holds at most one key, or the declarations of two public keys. A ledger in a file may have
// any number of lines, but one from a pipe might never end.
inline constexpr std::size_t max_ledger_line = std::size_t{36} << 20;
inline constexpr std::size_t max_piped_ledger = std::size_t{48} << 20;

class Ledger {
 public:
  // An empty fingerprint accepts any authority.
  static Ledger read(const std::string& path, const std::string& fingerprint);
  static Ledger read(io::Source& file, const std::string& path, const std::string& fingerprint);
  // It replaces the file only when something is first recorded.
  static Ledger start(const std::string& path, const std::string& fingerprint);

  const std::string& fingerprint() const { return fingerprint_; }
  const std::vector<format::Holder>& keys() const { return keys_; }
  std::vector<const format::Holder*> keys_of(std::string_view name) const;  // oldest first
  std::uint64_t highest_serial() const { return highest_serial_; }
  policy::RangeSet duplicate_serials() const;

  // A key is entered before it is written, so a run that was killed leaves some without this.
  bool is_delivered(std::uint64_t serial) const { return delivered_.contains(serial); }

  // The last public key, as replaying the events gives it.
  const format::PublishedState& state() const { return state_; }
  // The date of the last publication, or of a later key unless the clock had leapt ahead.
  policy::Day last_day() const { return last_day_; }
  bool was_revoked_by_sync(std::uint64_t serial) const {
    return state_.revoked.contains(serial) && !revoked_by_hand_.contains(serial);
  }

  void record_keys(std::span<const format::Holder> holders);
  void record_delivery(const policy::RangeSet& serials);
  void record_publication(const format::PublishedState& state, bool by_sync = false);
  // Marks serials that a roster revoked as revoked by hand, so that no roster takes them back.
  void record_revocation_by_hand(const policy::RangeSet& serials);

 private:
  Ledger(std::string path, std::string fingerprint)
      : path_(std::move(path)), fingerprint_(std::move(fingerprint)) {}

  void replay_line(const nlohmann::ordered_json& line, bool first);
  void replay(const nlohmann::ordered_json& event);
  void restore(policy::RangeSet serials, std::uint64_t revision);
  void record_state(const format::PublishedState& state, const policy::RangeSet& revoked,
                    bool by_sync);
  void record(const std::vector<nlohmann::ordered_json>& events);

  std::string path_, fingerprint_;
  std::uint64_t sound_size_ = 0;  // of the file, without a torn last line
  bool lacks_newline_ = false;
  std::optional<std::string> to_write_anew_;  // where the file cannot simply be appended to

  std::vector<format::Holder> keys_;
  std::multimap<std::string, std::size_t> by_name_;
  std::uint64_t highest_serial_ = 0;
  policy::Day last_day_ = 0;
  policy::RangeSet delivered_, revoked_by_hand_;
  std::map<std::uint64_t, policy::RangeSet> revoked_in_;  // by revision
  format::PublishedState state_;
};

}  // namespace cpabe::authority
