// Runs each target on its inputs in CORPUS/TARGET, with any compiler.
//
// usage: replay CORPUS
#include <sodium/core.h>

#include <cstdio>
#include <filesystem>

#include "fuzz/fuzz.hpp"

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): that is a finding
  using namespace cpabe::fuzz;
  if (count != 2 || sodium_init() < 0) return 2;
  for (const Target& target : all_targets()) {
    std::size_t inputs = 0;
    for (const auto& entry :
         std::filesystem::directory_iterator(std::filesystem::path(arguments[1]) / target.name)) {
      target.run(contents_of(entry.path()));
      ++inputs;
    }
    promise(inputs > 0, "each target has inputs");
    std::printf("%s: %zu inputs\n", std::string(target.name).c_str(), inputs);
    std::fflush(stdout);
  }
}
