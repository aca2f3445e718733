#include "files/vault/batches.hpp"

#include <utility>

#include "base/threads.hpp"

namespace cpabe::ops {

void for_each_batch(std::span<const std::uint64_t> sizes, std::size_t most_open,
                    const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::uint64_t large = 8 << 20;
  constexpr std::size_t least_batch = 16;
  constexpr double microseconds = 40;
  if (sizes.empty()) return;
  ThreadBudget* const budget = UseThreads::current();
  const std::size_t threads = budget != nullptr ? budget->limit() : 1;
  const std::size_t most = std::max<std::size_t>(most_open / threads, 1);
  os::make_room_for_descriptors(2 * std::min(most_open, sizes.size()));
  for (std::size_t start = 0; start < sizes.size();) {
    std::size_t count = 0;
    while (start + count < sizes.size() && sizes[start + count] < large) ++count;
    // Slices shrink towards the end, and each would cost a sync. So they only bring the threads.
    const std::size_t batch = std::min(most, std::max(count / threads + 1, least_batch));
    std::atomic<std::size_t> next = 0;
    for_each_slice(count, microseconds, [&](std::size_t /*first*/, std::size_t /*size*/) {
      for (std::size_t first = 0; (first = next.fetch_add(batch)) < count;)
        work(start + first, std::min(batch, count - first));
    });
    start += count;
    if (start < sizes.size()) work(start++, 1);
  }
}

void DirectorySyncs::add(const os::Path& directory) {
  os::Descriptor opened = open_file(directory, os::Open::to_sync_directory);
  if (!opened) return sync_directory(directory);
  open_.emplace_back(std::move(opened), directory.text());
  if (open_.size() >= most_open_) finish();
}

void DirectorySyncs::finish() {
  const auto all = std::exchange(open_, {});
  std::vector<int> descriptors;
  for (const auto& [descriptor, path] : all) descriptors.push_back(descriptor.get());
  const std::vector<int> errors = os::sync_each(descriptors);
  for (std::size_t i = 0; i < errors.size(); ++i) {
    // EINVAL is from a file system that has nothing to sync.
    if (errors[i] != 0 && errors[i] != EINVAL)
      throw os::system_failure("sync", all[i].second, errors[i]);
  }
}

}  // namespace cpabe::ops
