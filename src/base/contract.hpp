// Preconditions, which test builds check and release builds leave out.
//
// A condition may look at secret values, so a build with these checks is not constant-time.
#pragma once

namespace cpabe {

#ifdef CPABE_CHECK_CONTRACTS
inline constexpr bool checks_contracts = true;
#else
inline constexpr bool checks_contracts = false;
#endif

// Prints the condition and its place, and aborts.
[[noreturn]] void broken_contract(const char* condition, const char* file, int line);

}  // namespace cpabe

// The condition is compiled in every build, so that it cannot fall out of date.
#define CPABE_EXPECT(condition)                                                   \
  do {                                                                            \
    if constexpr (::cpabe::checks_contracts) {                                    \
      if (!(condition)) ::cpabe::broken_contract(#condition, __FILE__, __LINE__); \
    }                                                                             \
  } while (false)
