// Threads, and the budget of them that files, chunks and a policy's rows share.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <mutex>

#include "platform/threads.hpp"

namespace cpabe {

inline constexpr unsigned max_threads = 256;

// How many threads may work at once, the caller's included. Any thread may call it.
class ThreadBudget {
 public:
  explicit ThreadBudget(unsigned wanted = max_threads) : limit_(wanted) {}

  // No more than were wanted, can run, or fit in memory. The system is asked at the first call, so
  // a job that needs no second thread does not pay for that.
  unsigned limit();

  // A place for one more thread, if there is one. A thread that ends or waits long gives it back.
  bool try_take();
  void take() { ++helpers_; }  // even past the limit, to resume after a wait
  void give_back() { --helpers_; }

 private:
  std::once_flag asked_;
  unsigned limit_;
  std::atomic<int> helpers_ = 0;
};

// While this lives, the work of this thread and of those that it starts draws on the budget. Each
// operation holds one, so the engine below it needs no parameter for threads. Without one, all work
// stays on the calling thread.
class UseThreads {
 public:
  explicit UseThreads(ThreadBudget& budget);
  UseThreads(const UseThreads&) = delete;
  UseThreads& operator=(const UseThreads&) = delete;
  ~UseThreads();

  static ThreadBudget* current();  // may be null

 private:
  ThreadBudget* outer_;
};

// A thread that draws on the budget of the one that starts it.
class Thread {
 public:
  // `work` must not throw. Throws std::system_error if no thread can start.
  explicit Thread(std::function<void()> work);

 private:
  os::Thread thread_;
};

inline constexpr std::size_t slice_granule = 8;

// Calls work(first, size) on slices that cover the items, on as many threads as make it faster.
// `microseconds` is the rough cost of one item. Every slice but the last is a multiple of the
// granule, and none has more than 256 items, which bounds the memory of its work.
using SliceWork = std::function<void(std::size_t first, std::size_t size)>;
void for_each_slice(std::size_t items, double microseconds, const SliceWork& work);

// Whether work that started now would probably get a second thread.
bool has_spare_thread();

// Runs independent steps, each of which works on at most `items` items and takes a few hundred
// microseconds. Lists that are too short to be sliced still keep two threads busy this way. Longer
// ones leave the threads to their slices, and so their steps run one after the other. The first
// step runs on the calling thread.
void side_by_side(std::size_t items, std::initializer_list<std::function<void()>> steps);

}  // namespace cpabe
