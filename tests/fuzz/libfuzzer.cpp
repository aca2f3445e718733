// usage: fuzzer --TARGET [libFuzzer's options] CORPUS...
#include <sodium/core.h>

#include "fuzz/fuzz.hpp"

namespace {
void (*chosen)(cpabe::ByteView input) = nullptr;
}

// libFuzzer leaves options with two dashes alone.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  for (const cpabe::fuzz::Target& target : cpabe::fuzz::all_targets()) {
    for (const char* argument : std::span(*arguments, *count)) {
      if (argument == "--" + std::string(target.name)) chosen = target.run;
    }
  }
  cpabe::fuzz::promise(chosen != nullptr && sodium_init() >= 0, "a target is named");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen({data, size});
  return 0;
}
