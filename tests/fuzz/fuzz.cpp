#include "fuzz/fuzz.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>

#include "base/text.hpp"
#include "cli/hints/hints.hpp"
#include "files/io/input_file.hpp"
#include "files/loading.hpp"
#include "format/keys/key_files.hpp"
#include "io/text_file.hpp"

namespace cpabe::fuzz {

std::span<const Target> all_targets() {
#define CPABE_LIST_TARGET(name) Target{#name, fuzz_##name},
  static constexpr std::array targets = {CPABE_FOR_EACH_TARGET(CPABE_LIST_TARGET)};
  return targets;
}

void promise(bool kept, const char* what) {
  if (kept) return;
  std::fprintf(stderr, "broken promise: %s\n", what);
  std::abort();
}

static void promise_safe_to_print(const Error& error) {
  std::string lines = error.detail();
  std::erase(lines, '\n');
  const std::string all = error.subject() + error.what() + error.advice() + lines;
  promise(printable(all) == all, "a message is safe to print");
}

bool accepts(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    promise_safe_to_print(error);
    promise(!cli::hint_for(error).empty(), "an error has a hint");
    return false;
  }
}

const Context& context() {
  static testing::PlainContext plain;
  plain.context.on_warning = promise_safe_to_print;
  return plain.context;
}

std::string as_file(ByteView bytes) {
  static const os::Descriptor file(memfd_create("input", 0));
  promise(ftruncate(file.get(), 0) == 0 && lseek(file.get(), 0, SEEK_SET) == 0, "memfd works");
  os::write_all(file.get(), bytes, "the input");
  return "/proc/self/fd/" + std::to_string(file.get());
}

std::string sample_path(const std::string& name) { return CPABE_SAMPLES "/" + name; }

Bytes contents_of(const std::string& path) {
  io::InputFile file(path);
  const SecretBytes bytes = io::read_up_to(file, SIZE_MAX - 1);
  return {bytes.begin(), bytes.end()};
}

ops::Keyring& sample_keys() {
  static ops::Keyring keys = [] {
    ops::Keyring all({});
    for (const abe::Scheme* scheme : abe::all_schemes()) {
      if (scheme->is_joint()) continue;  // version 1 has none
      for (const char* name : {"/bn254/ana.key", "/bn254/master.json"}) {
        all.add(ops::load_secret_key(sample_path(std::string(scheme->name()) + name)), name);
      }
    }
    return all;
  }();
  return keys;
}

}  // namespace cpabe::fuzz
