// Making keys and writing their files, for one person or for all of a roster or a renewal.
#pragma once

#include <deque>

#include "files/guard.hpp"
#include "format/keys/key_making.hpp"
#include "format/keys/sealed_key.hpp"

namespace cpabe::authority {

struct KeyOrder {
  format::Holder holder;
  std::optional<format::Request> request = {};  // with one, the file is a sealed key
  std::optional<format::Passphrase> passphrase = {};

  // The text of a new key's file.
  SecretBytes make(format::KeyMaker& maker, const format::SecretKey& master) const;
};

struct KeyFile {
  KeyOrder order;
  std::string path;  // no other key of the run has it
  bool replace = false;
  std::optional<std::string> aside = {};  // where the file that has the path moves to first
};

// One that an earlier run has written.
format::SealedKey load_sealed_key(const std::string& path);

// Gives each key that is not sealed a generated passphrase, and appends those to the list, durably.
void generate_passphrases(const std::string& list, std::span<KeyFile> files);

class KeyWriter {
 public:
  // `master` is unlocked.
  KeyWriter(const format::SecretKey& master, ops::Guard& guard) : master_(master), guard_(guard) {}

  // On several threads. `on_written` gets the index of each, in order, once its file is durable.
  using OnWritten = std::function<void(std::size_t)>;
  void write(std::span<const KeyFile> files, const OnWritten& on_written);

 private:
  class Group;

  const format::SecretKey& master_;
  ops::Guard& guard_;
  std::deque<format::KeyMaker> makers_;  // one to a thread; their tables outlive a call
};

// Calls `work` on each run of `size` items, and on the rest.
template <class Item, class Work>
void in_batches(const std::vector<Item>& items, std::size_t size, Work&& work) {
  for (std::size_t first = 0; first < items.size(); first += size) {
    work(std::span(items).subspan(first, std::min(size, items.size() - first)));
  }
}

}  // namespace cpabe::authority
