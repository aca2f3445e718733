// In the builds that check contracts, breaking one stops the program.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "engine/pairing/registry.hpp"
#include "unit/testing.hpp"

#ifdef CPABE_CHECK_CONTRACTS
namespace cpabe::testing {
namespace {

template <class Work>
bool aborts(Work work) {
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGABRT, [](int) { _exit(1); });
    close(STDERR_FILENO);
    work();
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  REQUIRE(WIFEXITED(status));
  return WEXITSTATUS(status) == 1;
}

TEST_CASE("a broken contract aborts") {
  CHECK(aborts([] { Choice::of_lanes(0x10).reveal(); }));
  CHECK_FALSE(aborts([] { Choice::of_lanes(0x10).in_all_lanes().reveal(); }));

  const Engine& engine = find_curve("bls12-381")->engine();
  const Elements one = engine.g1().generator(), two = one.repeated(2);
  CHECK(aborts([&] { engine.g1().add(one, two); }));
  CHECK(aborts([&] { engine.g2().add(one, one); }));
  CHECK(aborts([&] { one.at(1); }));
  CHECK_FALSE(aborts([&] { engine.g1().add(two, two); }));
}

}  // namespace
}  // namespace cpabe::testing
#endif
