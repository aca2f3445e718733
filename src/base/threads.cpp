#include "base/threads.hpp"

#include <algorithm>
#include <list>
#include <system_error>
#include <thread>
#include <utility>

#include "base/bytes.hpp"

namespace cpabe {
namespace {

thread_local ThreadBudget* budget_in_use = nullptr;

std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

// Long slices share their inversions better. Among threads they shrink towards the end, so that
// all finish together.
std::size_t slice_size(std::size_t rest, std::size_t threads) {
  constexpr std::size_t longest = 256;
  const std::size_t slices = std::max(divide_up(rest, longest), 2 * threads - 1);
  return std::min(rest, slice_granule * divide_up(rest, slice_granule * slices));
}

// Calls serve(threads) on this thread, and on as many of the `useful` others as the budget has.
void on_threads(std::size_t useful, const std::function<void(std::size_t)>& serve) {
  ThreadBudget* const budget = budget_in_use;
  std::size_t threads = 1;
  while (budget != nullptr && threads < useful && budget->try_take()) ++threads;

  std::mutex mutex;
  std::exception_ptr failure;
  const auto serve_and_catch = [&] {
    try {
      serve(threads);
    } catch (...) {
      const std::lock_guard lock(mutex);
      failure = std::current_exception();
    }
  };
  std::list<Thread> helpers;
  for (std::size_t i = 1; i < threads; ++i) {
    try {
      helpers.emplace_back([&] {
        const StackWiper wiper;
        serve_and_catch();
        budget->give_back();
      });
    } catch (const std::exception&) {
      budget->give_back();  // the running threads finish the work without it
    }
  }
  serve_and_catch();
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

unsigned ThreadBudget::limit() {
  // A stack, the C library's heap for the thread, and zstd's work space at its highest level.
  constexpr std::uint64_t memory_of_a_thread = std::uint64_t{128} << 20;
  std::call_once(asked_, [this] {
    if (limit_ <= 1) return;
    const os::Allowance allowed = os::process_allowance();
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

Thread::Thread(std::function<void()> work)
    : thread_([work = std::move(work), budget = budget_in_use] {
        budget_in_use = budget;
        work();
      }) {}

void for_each_slice(std::size_t items, double microseconds, const SliceWork& work) {
  if (items == 0) return;
  // Starting a thread, and its first touch of its stack and heap, take about a third of this.
  constexpr double least_share = 250;
  const auto repaid =
      static_cast<std::size_t>(static_cast<double>(items) * microseconds / least_share);
  std::atomic<std::size_t> next = 0;
  on_threads(std::min(repaid, divide_up(items, slice_granule)), [&](std::size_t threads) {
    for (std::size_t first = next; first < items; first = next) {
      const std::size_t size = slice_size(items - first, threads);
      if (next.compare_exchange_strong(first, first + size)) work(first, size);
    }
  });
}

bool has_spare_thread() {
  if (budget_in_use == nullptr || !budget_in_use->try_take()) return false;
  budget_in_use->give_back();
  return true;
}

void side_by_side(std::size_t items, std::initializer_list<std::function<void()>> steps) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<std::size_t> next = 1;
  // A single item's steps are over too soon to repay a thread.
  on_threads(items >= 2 && items <= 2 * slice_granule ? 2 : 1, [&](std::size_t /*threads*/) {
    if (std::this_thread::get_id() == caller) steps.begin()[0]();
    for (std::size_t i = next++; i < steps.size(); i = next++) steps.begin()[i]();
  });
}

}  // namespace cpabe
