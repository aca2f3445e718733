#include "base/pipeline.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/threads.hpp"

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

// Spin first: most waits are shorter than the time to wake a sleeping thread.
template <class Condition>
bool holds_soon(Condition condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::yield();
  }
  return true;
}

class Pipeline {
 public:
  using Factory = std::function<std::unique_ptr<Worker>()>;

  Pipeline(unsigned threads, const Factory& make_worker, Jobs jobs)
      : most_threads_(threads), make_worker_(make_worker), jobs_(jobs) {}

  void run() {
    serve();
    // Nothing is taken any more, so no more helpers start.
    const bool lends = jobs_ == Jobs::uneven && !helpers_.empty();
    if (lends) budget_->give_back();
    helpers_.clear();
    if (lends) budget_->take();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void serve() {
    std::unique_ptr<Worker> worker;
    while (true) {
      std::exception_ptr error;
      std::unique_lock taking(take_mutex_, std::defer_lock);
      if (!holds_soon([&] { return taking.try_lock(); })) taking.lock();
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

      holds_soon([&] { return delivered_ == ticket; });
      std::unique_lock delivering(deliver_mutex_);
      const bool lends = jobs_ == Jobs::uneven && delivered_ != ticket;
      if (lends) budget_->give_back();
      turn_.wait(delivering, [&] { return delivered_ == ticket; });
      if (lends) budget_->take();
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
    if (helpers_.size() + 1 >= most_threads_ || budget_ == nullptr || !budget_->try_take()) return;
    try {
      helpers_.emplace_back([this] {
        serve();
        budget_->give_back();
      });
    } catch (const std::system_error&) {
      budget_->give_back();
      most_threads_ = 0;  // the running threads finish the work without it
    }
  }

  unsigned most_threads_;
  const Factory& make_worker_;
  Jobs jobs_;
  ThreadBudget* budget_ = UseThreads::current();

  std::mutex take_mutex_;
  std::list<Thread> helpers_;
  std::uint64_t taken_ = 0;
  bool more_ = true;

  std::mutex deliver_mutex_;
  std::condition_variable turn_;
  std::atomic<std::uint64_t> delivered_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> failed_ = false;
};

}  // namespace

void run_pipeline(unsigned threads, const std::function<std::unique_ptr<Worker>()>& make_worker,
                  Jobs jobs) {
  Pipeline(threads, make_worker, jobs).run();
}

Flow Flow::then(std::function<void()> ending) && {
  endings_.push_back(std::move(ending));
  return std::move(*this);
}

Flow Flow::keeping(std::shared_ptr<const void> state) && {
  state_.push_back(std::move(state));
  return std::move(*this);
}

Flow Flow::on_error(std::function<void(const Error&)> explain) && {
  explain_ = std::move(explain);
  return std::move(*this);
}

Flow Flow::with_appetite_times(std::size_t factor) && {
  appetite_ *= factor;
  return std::move(*this);
}

template <class Work>
bool Flow::advance(Work work) try {
  if (make_worker_ && work()) return true;
  for (const auto& ending : endings_) ending();
  return false;
} catch (const Error& error) {
  if (explain_) explain_(error);
  throw;
}

void Flow::run() {
  advance([&] {
    run_pipeline(threads_, make_worker_);
    return false;
  });
}

bool Flow::step() {
  return advance([&] {
    if (!worker_) worker_ = make_worker_();
    const bool more = worker_->take();
    worker_->work();
    worker_->deliver();
    return more;
  });
}

}  // namespace cpabe
