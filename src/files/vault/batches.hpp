// What the operations on a vault share: many files side by side, and telling of them.
#pragma once

#include "files/io/output_file.hpp"
#include "format/vault/entries.hpp"

namespace cpabe::ops {

// All but `advance` are called by one thread.
class VaultListener {
 public:
  enum class Outcome { added, changed, moved, current, kept, deleted, written, verified };

  virtual void begin(std::uint64_t /*total_bytes*/) {}
  virtual void advance(std::uint64_t /*bytes*/) {}
  virtual void finished(const format::VaultEntry& entry, const std::string& policy, Outcome) = 0;
  // The run goes on. The path is that of an entry, or is empty.
  virtual void failed(const std::string& path, const Error& error) = 0;

 protected:
  ~VaultListener() = default;
};

// Tells the listener of all that passes through.
class ProgressSink final : public io::Sink {
 public:
  explicit ProgressSink(VaultListener& listener) : listener_(listener) {}
  void write(ByteView bytes) override { listener_.advance(bytes.size()); }

 private:
  VaultListener& listener_;
};

// So many files, or bytes, make a round of work. Between rounds all threads are at rest.
inline constexpr std::size_t files_in_round = 4096;
inline constexpr std::uint64_t bytes_in_round = 256 << 20;

// Calls work(first, count) on batches that cover the files, side by side. A thread may hold the
// outputs of a whole batch open, so that they share a sync, and all together hold at most
// `most_open`. A large file is alone, and has the threads to itself.
void for_each_batch(std::span<const std::uint64_t> sizes, std::size_t most_open,
                    const std::function<void(std::size_t first, std::size_t count)>& work);

// Syncs directories, many at a time.
class DirectorySyncs {
 public:
  void add(const os::Path& directory);
  void finish();

 private:
  std::vector<std::pair<os::Descriptor, std::string>> open_;
  std::size_t most_open_ = io::OutputFile::most_at_once();
};

}  // namespace cpabe::ops
