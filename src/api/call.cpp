#include "api/call.hpp"

#include <cxxabi.h>
#include <sodium/core.h>

#include <cstdlib>
#include <ctime>

#include "engine/field/backend.hpp"

namespace cpabe::api {
namespace {

class LibraryClock final : public Clock {
 public:
  Time now() const override {
    timespec time{};
    clock_gettime(CLOCK_REALTIME_COARSE, &time);
    return Time(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
  }
};

constinit const LibraryClock library_clock;

// If it throws, the next call tries again.
void prepare_library() {
  [[maybe_unused]] static const bool prepared = [] {
    if (sodium_init() < 0) throw Error(Reason::system, "libsodium cannot start");
    const char* const backend = secure_getenv("CPABE_BACKEND");
    if (backend != nullptr && *backend != '\0') {
      concerning("CPABE_BACKEND", [&] { require_backend(backend); });
    }
    return true;
  }();
}

// The engine's frames and the deepest policies need megabytes. A coroutine's stack lies outside
// the thread's, and so counts as too small.
bool has_enough_stack() {
  struct Bounds {
    std::uintptr_t lowest = 0;
    std::size_t size = 0;
  };
  thread_local const Bounds stack = [] {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return Bounds();
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return Bounds{reinterpret_cast<std::uintptr_t>(lowest), size};
  }();
  const auto left = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - stack.lowest;
  return left <= stack.size && left >= Thread::stack_size / 8 * 7;
}

// A cancellation would unwind through frames that hold locks and threads.
class WithoutCancellation {
 public:
  WithoutCancellation() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  WithoutCancellation(const WithoutCancellation&) = delete;
  ~WithoutCancellation() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = 0;
};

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
  return context_.emplace(Context{library_clock, *options_.threads, keep, {}, options_.strict});
}

void Call::attempt(const std::function<void(Call&)>& work) noexcept {
  try {
    prepare_library();
    work(*this);
  } catch (...) {
    error_ = error_from_current_exception();
  }
  const std::lock_guard lock(mutex_);
  is_done_ = true;
  changed_.notify_all();
}

bool Call::ask_caller(const std::function<bool()>& callback) {
  const std::lock_guard turn(asking_);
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
  const WithoutCancellation uninterrupted;
  if (streams == Streams::no && has_enough_stack()) {
    attempt(work);
  } else {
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
