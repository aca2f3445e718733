#include <sodium/core.h>

#include "base/threads.hpp"
#include "chosen_backend.hpp"

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the run
  cpabe::testing::use_backend_from_environment();
  cpabe::ThreadBudget budget(3);
  const cpabe::UseThreads threads(budget);
  return sodium_init() < 0 ? 1 : Catch::Session().run(argc, argv);
}
