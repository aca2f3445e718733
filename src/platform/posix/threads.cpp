#include "platform/threads.hpp"

#include "platform/posix/extras.hpp"
#include "platform/posix/native.hpp"

namespace cpabe::os {

// The usual limit on macOS is a little under 8 MiB.
bool has_enough_stack_at_start() { return soft_limit(RLIMIT_STACK) >= Thread::stack_size / 8 * 7; }

WithoutCancellation::WithoutCancellation() {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_);
}

WithoutCancellation::~WithoutCancellation() { pthread_setcancelstate(before_, nullptr); }

}  // namespace cpabe::os
