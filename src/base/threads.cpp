#include "base/threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "base/bytes.hpp"

namespace cpabe {
namespace {

unsigned most_at_once = 1;
std::atomic<int> spare = 0;

std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

class Slices {
 public:
  Slices(std::size_t items, std::size_t threads, const SliceWork& work)
      : items_(items), threads_(threads), work_(work) {}

  void serve() {
    try {
      for (std::size_t first = next_; first < items_; first = next_) {
        const std::size_t size = size_from(first);
        if (next_.compare_exchange_strong(first, first + size)) work_(first, size);
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
  }

  void finish() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  // Long slices share their inversions better. Among threads they shrink towards the end, so that
  // all finish together.
  std::size_t size_from(std::size_t first) const {
    constexpr std::size_t longest = 256;
    const std::size_t rest = items_ - first;
    const std::size_t slices = std::max(divide_up(rest, longest), 2 * threads_ - 1);
    return std::min(rest, slice_granule * divide_up(rest, slice_granule * slices));
  }

  std::size_t items_, threads_;
  const SliceWork& work_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace

unsigned processor_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void set_thread_limit(unsigned limit) {
  most_at_once = limit;
  spare = static_cast<int>(limit) - 1;
}

unsigned thread_limit() { return most_at_once; }

bool try_take_thread() {
  for (int seen = spare; seen > 0;) {
    if (spare.compare_exchange_weak(seen, seen - 1)) return true;
  }
  return false;
}

void take_thread() { --spare; }
void give_back_thread() { ++spare; }

void move_off_this_processor(std::thread& thread) {
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof others, &others) != 0) return;
  pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
}

void for_each_slice(std::size_t items, double microseconds, const SliceWork& work) {
  if (items == 0) return;
  // Starting a thread, and its first touch of its stack and heap, take about a third of this.
  constexpr double least_share = 250;
  const auto repaid =
      static_cast<std::size_t>(static_cast<double>(items) * microseconds / least_share);
  std::vector<std::thread> helpers;
  helpers.reserve(most_at_once);
  std::size_t threads = 1;
  while (threads < std::min(repaid, divide_up(items, slice_granule)) && try_take_thread())
    ++threads;

  Slices slices(items, threads, work);
  for (std::size_t i = 1; i < threads; ++i) {
    try {
      helpers.emplace_back([&] {
        const StackWiper wiper;
        slices.serve();
      });
      move_off_this_processor(helpers.back());
    } catch (const std::exception&) {
      break;  // the threads that there are can do it all
    }
  }
  slices.serve();
  for (std::thread& helper : helpers) helper.join();
  for (std::size_t i = 1; i < threads; ++i) give_back_thread();
  slices.finish();
}

}  // namespace cpabe
