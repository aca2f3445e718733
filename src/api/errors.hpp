// Exceptions as the C interface's errors.
#pragma once

#include <memory>
#include <string>

#include "api/cpabe.h"
#include "base/error.hpp"

struct cpabe_error {
  cpabe_status status;
  cpabe_reason reason;
  std::string reason_name, message;
  // For the page, which words its own advice: the exact reason, and where the cause ends.
  cpabe::Reason exact_reason = cpabe::Reason::system;
  std::size_t cause_size = std::string::npos;
};

namespace cpabe::api {

struct FreeError {
  void operator()(cpabe_error* error) const { cpabe_error_free(error); }
};
using OwnedError = std::unique_ptr<cpabe_error, FreeError>;

// It is no Error, so that nothing below takes it for damage or for one record's failure.
struct CallbackFailed {
  const char* message;
};

// These never fail: without memory, they return an error that says so.
OwnedError error_from(const Error& error) noexcept;
OwnedError error_from_current_exception() noexcept;
OwnedError copy_of(const cpabe_error& error) noexcept;

}  // namespace cpabe::api
