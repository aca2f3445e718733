#include "base/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <list>
#include <system_error>
#include <utility>

#include "base/bytes.hpp"
#include "base/resources.hpp"

namespace cpabe {
namespace {

thread_local ThreadBudget* budget_in_use = nullptr;

// Linux may queue a new thread behind its parent for milliseconds, while another processor idles.
void move_off_this_processor(pthread_t thread) {
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  if (pthread_setaffinity_np(thread, sizeof others, &others) != 0) return;
  pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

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

unsigned ThreadBudget::limit() {
  // A stack, the C library's heap for the thread, and zstd's work space at its highest level.
  constexpr std::uint64_t memory_of_a_thread = std::uint64_t{128} << 20;
  std::call_once(asked_, [this] {
    if (limit_ <= 1) return;
    const Allowance allowed = process_allowance();
    const std::uint64_t most = std::min(allowed.processors, allowed.memory / memory_of_a_thread);
    limit_ = static_cast<unsigned>(std::clamp<std::uint64_t>(most, 1, limit_));
  });
  return limit_;
}

bool ThreadBudget::try_take() {
  const int most_helpers = static_cast<int>(limit()) - 1;
  for (int seen = helpers_; seen < most_helpers;) {
    if (helpers_.compare_exchange_weak(seen, seen + 1)) return true;
  }
  return false;
}

UseThreads::UseThreads(ThreadBudget& budget) : outer_(std::exchange(budget_in_use, &budget)) {}
UseThreads::~UseThreads() { budget_in_use = outer_; }
ThreadBudget* UseThreads::current() { return budget_in_use; }

Thread::Thread(std::function<void()> work) : work_(std::move(work)), budget_(budget_in_use) {
  const auto run = [](void* thread) -> void* {
    budget_in_use = static_cast<Thread*>(thread)->budget_;
    static_cast<Thread*>(thread)->work_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  const int code = pthread_create(&handle_, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  if (code != 0) throw std::system_error(code, std::generic_category());
  move_off_this_processor(handle_);
}

Thread::~Thread() { pthread_join(handle_, nullptr); }

void for_each_slice(std::size_t items, double microseconds, const SliceWork& work) {
  if (items == 0) return;
  // Starting a thread, and its first touch of its stack and heap, take about a third of this.
  constexpr double least_share = 250;
  const auto repaid =
      static_cast<std::size_t>(static_cast<double>(items) * microseconds / least_share);
  ThreadBudget* const budget = budget_in_use;
  const std::size_t useful =
      budget == nullptr ? 1 : std::min(repaid, divide_up(items, slice_granule));
  std::size_t threads = 1;
  while (threads < useful && budget->try_take()) ++threads;

  Slices slices(items, threads, work);
  std::list<Thread> helpers;
  for (std::size_t i = 1; i < threads; ++i) {
    try {
      helpers.emplace_back([&] {
        const StackWiper wiper;
        slices.serve();
      });
    } catch (const std::exception&) {
      break;  // the running threads finish the work without it
    }
  }
  slices.serve();
  helpers.clear();
  for (std::size_t i = 1; i < threads; ++i) budget->give_back();
  slices.finish();
}

}  // namespace cpabe
