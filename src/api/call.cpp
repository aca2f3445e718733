#include "api/call.hpp"

#include <cxxabi.h>
#include <sodium/core.h>

#include <utility>

#include "api/surroundings.hpp"
#include "engine/field/backend.hpp"
#include "platform/environment.hpp"

namespace cpabe::api {
namespace {

constinit const os::SystemClock library_clock;
thread_local Call* call_on_this_thread = nullptr;

// If it throws, the next call tries again.
void prepare_library() {
  [[maybe_unused]] static const bool prepared = [] {
    if (sodium_init() < 0) throw Error(Reason::system, "libsodium cannot start");
    if (const auto backend = os::from_environment("CPABE_BACKEND")) {
      concerning("CPABE_BACKEND", [&] { require_backend(*backend); });
    }
    return true;
  }();
}

// The program's code may throw, if it is C++, or may end its thread, as Python's does at exit.
template <class Callback>
bool succeeds(const Callback& callback) {
  try {
    return callback();
#ifdef __GLIBCXX__
  } catch (const abi::__forced_unwind&) {
    throw;
#endif
  } catch (...) {
    return false;
  }
}

}  // namespace

const Context& Call::begin(CommonOptions options) {
  options_ = std::move(options);
  const auto keep = [this](const Error& warning) {
    if (options_.on_warning == nullptr) return;
    const std::lock_guard lock(mutex_);
    warnings_.push_back(error_from(warning));
  };
  memory_ = users_memory();
  return context_.emplace(
      Context{library_clock, *options_.threads, keep, {}, options_.strict, {}, memory_.get()});
}

const Context& Call::begin_delaying_forks(CommonOptions options) {
  fork_delay_.hold();
  return begin(std::move(options));
}

Call& Call::current() {
  if (call_on_this_thread == nullptr) throw std::logic_error("a callback from a helper thread");
  return *call_on_this_thread;
}

// It throws only to end the caller's thread, if a callback asks for that.
void Call::attempt(const std::function<void(Call&)>& work) {
  Call* const outer = std::exchange(call_on_this_thread, this);
  try {
    prepare_library();
    work(*this);
#ifdef __GLIBCXX__
  } catch (const abi::__forced_unwind&) {
    throw;
#endif
  } catch (...) {
    error_ = error_from_current_exception();
  }
  call_on_this_thread = outer;
  fork_delay_.release();
  const std::lock_guard lock(mutex_);
  is_done_ = true;
  changed_.notify_all();
}

bool Call::ask_caller(const std::function<bool()>& callback) {
  const std::lock_guard turn(asking_);
  const bool delayed_forks = fork_delay_.release();
  const bool answer = has_own_thread_ ? wait_for_caller(callback) : succeeds(callback);
  if (delayed_forks) fork_delay_.hold();
  return answer;
}

bool Call::wait_for_caller(const std::function<bool()>& callback) {
  std::unique_lock lock(mutex_);
  request_ = &callback;
  changed_.notify_all();
  changed_.wait(lock, [&] { return request_ == nullptr || caller_has_left_; });
  return !caller_has_left_ && answer_;
}

void Call::serve_callbacks() {
  // The work must be able to end, even if a callback does not return.
  const std::unique_ptr<Call, void (*)(Call*)> leaving(this, [](Call* call) {
    const std::lock_guard lock(call->mutex_);
    call->caller_has_left_ = true;
    call->changed_.notify_all();
  });
  for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
    changed_.wait(lock, [&] { return request_ != nullptr || is_done_; });
    if (is_done_) return;
    const std::function<bool()>& callback = *request_;
    lock.unlock();
    const bool answer = succeeds(callback);
    lock.lock();
    answer_ = answer;
    request_ = nullptr;
  }
}

cpabe_status Call::complete(cpabe_error** error, const std::function<void(Call&)>& work,
                            Streams streams) {
  // A cancellation would unwind through frames that hold locks and threads.
  const os::WithoutCancellation uninterrupted;
  if (streams == Streams::no && os::has_enough_stack()) {
    attempt(work);
  } else {
    has_own_thread_ = true;
    std::optional<Thread> roomy;
    try {
      roomy.emplace([&] { attempt(work); });
    } catch (const std::exception&) {
      error_ = error_from_current_exception();
    }
    if (roomy) serve_callbacks();
  }
  for (const OwnedError& warning : warnings_) {
    succeeds([&] {
      options_.on_warning(options_.user, warning.get());
      return true;
    });
  }
  const cpabe_status status = cpabe_error_status(error_.get());
  if (error != nullptr) *error = error_.release();
  return status;
}

}  // namespace cpabe::api

const char* cpabe_version() { return CPABE_VERSION; }
