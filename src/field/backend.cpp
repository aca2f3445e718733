#include "field/backend.hpp"

#include <array>
#include <cstdlib>
#include <optional>
#include <string>

#include "base/error.hpp"

#ifdef CPABE_HAS_ADX
#include <cpuid.h>
#endif
#ifdef CPABE_HAS_NEON
#include <sys/auxv.h>
#endif

namespace cpabe {
namespace {

bool always() { return true; }

#ifdef CPABE_HAS_ADX
bool has_adx() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_BMI2) != 0 &&
         (ebx & bit_ADX) != 0;
}
#endif

#ifdef CPABE_HAS_NEON
bool has_neon() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_ASIMD) != 0;
#else
  return (getauxval(AT_HWCAP) & HWCAP_ARM_NEON) != 0;
#endif
}
#endif

struct Candidate {
  Backend backend;
  std::string_view name;
  bool (*runs)();
};

// Fastest first.
constexpr std::array candidates = {
#ifdef CPABE_HAS_ADX
    Candidate{Backend::adx, "adx", has_adx},
#endif
#ifdef CPABE_HAS_AARCH64
    Candidate{Backend::aarch64, "aarch64", always},
#endif
#ifdef CPABE_HAS_NEON
    Candidate{Backend::neon, "neon", has_neon},
#endif
    Candidate{Backend::portable, "portable", always},
};

std::optional<Backend> assumed;

Backend choose() {
  const char* const variable = std::getenv("CPABE_BACKEND");
  const std::string_view wanted = variable != nullptr ? variable : "";
  std::string available;
  for (const Candidate& candidate : candidates) {
    if (!candidate.runs()) continue;
    if (wanted.empty() || wanted == candidate.name) return candidate.backend;
    available += (available.empty() ? "" : ", ") + std::string(candidate.name);
  }
  throw Error(Failure::system, "CPABE_BACKEND names a backend that cannot run here",
              "unset it, or choose one of: " + available);
}

}  // namespace

std::string_view name_of(Backend backend) {
  for (const Candidate& candidate : candidates) {
    if (candidate.backend == backend) return candidate.name;
  }
  return {};
}

Backend active_backend() {
  static const Backend chosen = assumed ? *assumed : choose();
  return chosen;
}

void assume_backend(Backend backend) { assumed = backend; }

}  // namespace cpabe
