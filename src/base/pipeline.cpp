#include "base/pipeline.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace cpabe {
namespace {

template <class Step>
void attempt(std::exception_ptr& error, Step step) {
  if (error) return;
  try {
    step();
  } catch (...) {
    error = std::current_exception();
  }
}

class Pipeline {
 public:
  using Factory = std::function<std::unique_ptr<Worker>()>;

  Pipeline(unsigned threads, const Factory& make_worker)
      : most_threads_(threads), make_worker_(make_worker) {}

  void run() {
    serve();
    // Nothing is taken any more, so no more helpers start.
    for (std::thread& helper : helpers_) helper.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void serve() {
    std::unique_ptr<Worker> worker;
    while (true) {
      std::exception_ptr error;
      std::unique_lock taking(take_mutex_);
      if (!more_ || failed_) return;
      const std::uint64_t ticket = taken_++;
      more_ = false;
      attempt(error, [&] {
        if (!worker) worker = make_worker_();
        more_ = worker->take();
      });
      if (more_) start_helper();
      taking.unlock();

      attempt(error, [&] { worker->work(); });

      std::unique_lock delivering(deliver_mutex_);
      turn_.wait(delivering, [&] { return delivered_ == ticket; });
      if (!failure_) {
        attempt(error, [&] { worker->deliver(); });
        failure_ = error;
        failed_ = error != nullptr;
      }
      ++delivered_;
      turn_.notify_all();
    }
  }

  void start_helper() {
    if (helpers_.size() + 1 >= most_threads_) return;
    try {
      helpers_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {
      most_threads_ = 0;  // the threads that there are can do it all
    }
  }

  unsigned most_threads_;
  const Factory& make_worker_;

  std::mutex take_mutex_;
  std::vector<std::thread> helpers_;
  std::uint64_t taken_ = 0;
  bool more_ = true;

  std::mutex deliver_mutex_;
  std::condition_variable turn_;
  std::uint64_t delivered_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
};

}  // namespace

void run_pipeline(unsigned threads, const std::function<std::unique_ptr<Worker>()>& make_worker) {
  Pipeline(threads, make_worker).run();
}

unsigned processor_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace cpabe
