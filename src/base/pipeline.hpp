// Work that is handed out in order, done on several threads, and delivered in order.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/error.hpp"

namespace cpabe {

// One thread's state, with room for one job.
class Worker {
 public:
  virtual ~Worker() = default;

  // Takes the next job, one worker at a time. Returns whether more may follow.
  virtual bool take() = 0;
  virtual void work() = 0;
  // One worker at a time, in the order in which the jobs were taken.
  virtual void deliver() = 0;
};

// Uneven jobs may keep a worker waiting long for its turn. It then lends its place in the budget
// of threads to the job that it waits for.
enum class Jobs { alike, uneven };

// The calling thread is the first worker, and more start only as more jobs turn up, up to `threads`
// and as far as the budget of threads.hpp goes. If a job throws, those before it are delivered,
// none after it is, and its exception comes out here.
void run_pipeline(unsigned threads, const std::function<std::unique_ptr<Worker>()>& make_worker,
                  Jobs jobs = Jobs::alike);

// A pipeline over a stream that has yet to run, and owns its state. A caller that cannot wait for
// input, as in a browser, takes it one job at a time.
class [[nodiscard]] Flow {
 public:
  using MakeWorker = std::function<std::unique_ptr<Worker>()>;

  Flow() = default;  // with nothing to do
  // No job reads more than `appetite` bytes.
  Flow(unsigned threads, std::size_t appetite, MakeWorker make_worker)
      : threads_(threads), appetite_(appetite), make_worker_(std::move(make_worker)) {}

  // The endings run after the last job, in this order.
  Flow then(std::function<void()> ending) &&;
  Flow keeping(std::shared_ptr<const void> state) &&;
  // `explain` sees an error first, and may throw another.
  Flow on_error(std::function<void(const Error&)> explain) &&;
  // For input that takes up to this many bytes for each of its own.
  Flow with_appetite_times(std::size_t factor) &&;

  std::size_t appetite() const { return appetite_; }

  void run();
  // One job, on this thread. Returns false after the last and the endings.
  bool step();

 private:
  template <class Work>
  bool advance(Work work);

  unsigned threads_ = 1;
  std::size_t appetite_ = 0;
  std::vector<std::shared_ptr<const void>> state_;
  std::vector<std::function<void()>> endings_;
  std::function<void(const Error&)> explain_;
  MakeWorker make_worker_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace cpabe
