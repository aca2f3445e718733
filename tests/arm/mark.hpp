#pragma once

namespace cpabe::testing {

// A guest closes this descriptor, which is never open, to start or stop the tracer.
inline constexpr int mark_descriptor = 0x7ac3'0000;

}  // namespace cpabe::testing
