#include "engine/field/backend.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "base/error.hpp"
#include "platform/services.hpp"

#ifdef CPABE_HAS_ADX
#include <cpuid.h>
#endif

namespace cpabe {
namespace {

bool always() { return true; }

#ifdef CPABE_HAS_ADX
struct Features {
  unsigned extended = 0;  // what cpuid's leaf 7 has in ebx
  unsigned saved = 0;     // the registers that the system saves, as XCR0 has them
};

// The result is cached, because cpuid is slow in a virtual machine.
const Features& features() {
  static const Features found = [] {
    Features read;
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (__get_cpuid_max(0, nullptr) < 7) return read;
    __cpuid_count(7, 0, eax, read.extended, ecx, edx);
    __cpuid(1, eax, ebx, ecx, edx);
    if ((ecx & bit_OSXSAVE) != 0) asm("xgetbv" : "=a"(read.saved), "=d"(edx) : "c"(0));
    return read;
  }();
  return found;
}

template <unsigned needed, unsigned registers>
bool has() {
  return (features().extended & needed) == needed && (features().saved & registers) == registers;
}

constexpr unsigned adx = bit_BMI2 | bit_ADX, avx512 = adx | bit_AVX2 | bit_AVX512F;
constexpr unsigned ymm_registers = 0x06, zmm_registers = 0xe6;
#endif

struct Candidate {
  Backend backend;
  std::string_view name;
  bool (*runs)();
};

// Fastest first.
constexpr std::array candidates = {
#ifdef CPABE_HAS_ADX
    Candidate{Backend::avx512_ifma, "avx512-ifma", has<avx512 | bit_AVX512IFMA, zmm_registers>},
    Candidate{Backend::avx512, "avx512", has<avx512, zmm_registers>},
    Candidate{Backend::adx, "adx", has<adx, 0>},
    // AVX2's four lanes are slower than adx, so this is chosen only where ADX is missing.
    Candidate{Backend::avx2, "avx2", has<bit_AVX2, ymm_registers>},
#endif
#ifdef CPABE_HAS_AARCH64
    Candidate{Backend::aarch64, "aarch64", always},
#endif
#ifdef CPABE_HAS_NEON
    Candidate{Backend::neon, "neon", os::has_neon},
#endif
#ifdef CPABE_HAS_WASM
    Candidate{Backend::wasm, "wasm", always},
#else
    Candidate{Backend::portable, "portable", always},
#endif
};

std::optional<Backend> required;

Backend fastest() {
  return std::find_if(candidates.begin(), candidates.end(),
                      [](const Candidate& candidate) { return candidate.runs(); })
      ->backend;
}

}  // namespace

std::string_view name_of(Backend backend) {
  for (const Candidate& candidate : candidates) {
    if (candidate.backend == backend) return candidate.name;
  }
  return {};
}

std::optional<Backend> find_backend(std::string_view name) {
  for (const Candidate& candidate : candidates) {
    if (candidate.name == name) return candidate.backend;
  }
  return std::nullopt;
}

Backend active_backend() {
  static const Backend chosen = required ? *required : fastest();
  return chosen;
}

void require_backend(std::string_view name) {
  std::string available;
  for (const Candidate& candidate : candidates) {
    if (!candidate.runs()) continue;
    if (candidate.name == name) return assume_backend(candidate.backend);
    available += (available.empty() ? "" : ", ") + std::string(candidate.name);
  }
  throw Error(Reason::backend_unavailable, "names a backend that cannot run here",
              "choose one of: " + available);
}

void assume_backend(Backend backend) { required = backend; }

}  // namespace cpabe
