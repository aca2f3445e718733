// What the fuzz targets share. A target aborts if a promise is broken, and lets no exception out.
#pragma once

#include <functional>
#include <string>

#include "base/error.hpp"
#include "core/keys/keyring.hpp"
#include "memory_streams.hpp"
#include "plain_context.hpp"

namespace cpabe::fuzz {

using testing::MemorySink;
using testing::MemorySource;

#define CPABE_FOR_EACH_TARGET(X) \
  X(policy)                      \
  X(vault)                       \
  X(dotenv)                      \
  X(header)                      \
  X(signing)                     \
  X(legacy)                      \
  X(records)                     \
  X(data_keys)                   \
  X(payload) X(armor) X(keys) X(requests) X(shares) X(points) X(roster) X(rules) X(ledger) X(plugin)
#define CPABE_DECLARE_TARGET(name) void fuzz_##name(ByteView input);
CPABE_FOR_EACH_TARGET(CPABE_DECLARE_TARGET)

struct Target {
  std::string_view name;
  void (*run)(ByteView input);
};
std::span<const Target> all_targets();

void promise(bool kept, const char* what);

// Whether `work` ran to its end. If not, it must have thrown an Error that is safe to print.
bool accepts(const std::function<void()>& work);

// Each of its warnings must be safe to print too.
const Context& context();

// The path of a file in memory that holds these bytes, until the next call.
std::string as_file(ByteView bytes);

// Of one of the frozen samples.
std::string sample_path(const std::string& name);
Bytes contents_of(const std::string& path);
// Ana's key and the master key of each scheme on bn254, which is the fastest curve.
ops::Keyring& sample_keys();

}  // namespace cpabe::fuzz
