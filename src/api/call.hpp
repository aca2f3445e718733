// One call of the C interface. It supplies the Context and enough stack, runs the callbacks on the
// caller's thread, and lets no exception out.
#pragma once

#include <condition_variable>
#include <functional>

#include "api/errors.hpp"
#include "api/options.hpp"
#include "core/memory.hpp"
#include "platform/forks.hpp"

namespace cpabe::api {

// Streams are read and written by several threads, so the caller's must be free to serve them.
enum class Streams { no, yes };

class Call {
 public:
  // Calls work(Call&), and gives `error` what it throws.
  template <class Work>
  static cpabe_status run(cpabe_error** error, Work work, Streams streams = Streams::no) {
    return Call().complete(error, std::ref(work), streams);
  }

  // Call it once. The warnings are passed on when the work has ended.
  const Context& begin(CommonOptions options);
  // The same for work on what handles share, which the child of a fork must find whole and
  // unlocked. No lock of theirs may be held during a callback.
  const Context& begin_delaying_forks(CommonOptions options);

  static Call& current();  // whose work runs on this thread

  // Has the caller's thread run this, and waits. False if it failed. Any thread may call it if
  // there are streams, and otherwise only the one that runs the work.
  bool ask_caller(const std::function<bool()>& callback);

 private:
  cpabe_status complete(cpabe_error** error, const std::function<void(Call&)>& work,
                        Streams streams);
  void attempt(const std::function<void(Call&)>& work);
  bool wait_for_caller(const std::function<bool()>& callback);
  void serve_callbacks();

  CommonOptions options_;
  std::shared_ptr<ops::Memory> memory_;
  std::optional<Context> context_;
  OwnedError error_;
  os::ForkDelay fork_delay_;
  bool has_own_thread_ = false;

  std::mutex asking_;  // one thread at a time
  std::mutex mutex_;   // for all below
  std::vector<OwnedError> warnings_;
  std::condition_variable changed_;
  const std::function<bool()>* request_ = nullptr;
  bool answer_ = false, is_done_ = false, caller_has_left_ = false;
};

}  // namespace cpabe::api
