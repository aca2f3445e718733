#include "base/contract.hpp"

#include <cstdio>
#include <cstdlib>

namespace cpabe {

void broken_contract(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: broken contract: %s\n", file, line, condition);
  std::abort();
}

}  // namespace cpabe
