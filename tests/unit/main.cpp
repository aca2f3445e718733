#include <sodium/core.h>

#include "base/threads.hpp"

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

int main(int argc, char** argv) {
  cpabe::set_thread_limit(3);
  return sodium_init() < 0 ? 1 : Catch::Session().run(argc, argv);
}
