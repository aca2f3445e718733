// Work that is handed out in order, done on several threads, and delivered in order.
#pragma once

#include <functional>
#include <memory>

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

}  // namespace cpabe
