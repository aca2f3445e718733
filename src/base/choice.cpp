// Nothing else may live in this unit: the constant-time test replaces it at link time.
#include "base/choice.hpp"

namespace cpabe {

void mark_secret(ByteView /*bytes*/) {}
void mark_public(ByteView /*bytes*/) {}

}  // namespace cpabe
