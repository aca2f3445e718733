#include "base/reason_names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cpabe {

std::string public_name_of(Reason reason) {
  static constexpr std::array in_c = {
#define CPABE_REASON(name, code, in_c) #in_c,
#include "base/reasons.inc"
#undef CPABE_REASON
  };
  static constexpr std::array by_code = {"failed", "invalid", "denied", "damaged"};
  std::string name = ascii_lower(in_c.at(static_cast<std::size_t>(reason)));
  std::ranges::replace(name, '_', '-');
  return name != "other" ? name : by_code.at(exit_code_for(reason) - 1);
}

}  // namespace cpabe
