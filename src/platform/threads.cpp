// On Windows too, since MinGW's C++ library destroys thread_local objects only on its pthreads.
#include "platform/threads.hpp"

#include <pthread.h>

#include <system_error>

#ifndef _WIN32
#include "platform/posix/extras.hpp"
#endif

namespace cpabe::os {

struct Thread::Native {
  std::function<void()> work;
  pthread_t handle{};
};

Thread::Thread(std::function<void()> work) : native_(new Native{std::move(work)}) {
  const auto run = [](void* native) -> void* {
    static_cast<Native*>(native)->work();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  const int code = pthread_create(&native_->handle, &attributes, run, native_.get());
  pthread_attr_destroy(&attributes);
  if (code != 0) throw std::system_error(code, std::generic_category());
#ifndef _WIN32
  extras::start_on_another_processor(native_->handle);
#endif
}

Thread::~Thread() { pthread_join(native_->handle, nullptr); }

}  // namespace cpabe::os
