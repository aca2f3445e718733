#include "api/errors.hpp"

#include <system_error>

#include "base/reason_names.hpp"
#include "base/text.hpp"

namespace cpabe::api {
namespace {

static_assert(CPABE_FAILED == int{exit_failed} && CPABE_INVALID == int{exit_usage} &&
              CPABE_DENIED == int{exit_denied} && CPABE_DAMAGED == int{exit_damaged});

// Its texts are short enough to need no memory.
cpabe_error* out_of_memory() {
  static cpabe_error error{CPABE_FAILED, CPABE_REASON_MEMORY, "memory", "out of memory"};
  return &error;
}

template <class Make>
OwnedError allocated(Make make) noexcept {
  try {
    return OwnedError(new cpabe_error(make()));
  } catch (const std::exception&) {
    return OwnedError(out_of_memory());
  }
}

// Reason is free to change, so only those that a program can act on get a number.
cpabe_reason public_reason(Reason reason) {
  constexpr std::array in_c = {
#define CPABE_REASON(name, code, in_c) CPABE_REASON_##in_c,
#include "base/reasons.inc"
#undef CPABE_REASON
  };
  return in_c.at(static_cast<std::size_t>(reason));
}

cpabe_error described(const Error& error) {
  std::string message = error.message();
  // The command puts a file's name before such a cause, but bytes in memory have none.
  for (const std::string_view verb : {"is ", "was ", "has ", "holds ", "uses "}) {
    if (message.starts_with(verb)) message.insert(0, "the input ");
  }
  const std::size_t cause_size = message.size();
  if (!error.advice().empty()) message += "; " + error.advice();
  if (!error.detail().empty()) message += "\n" + error.detail();
  return {static_cast<cpabe_status>(exit_code_for(error)),
          public_reason(error.reason()),
          public_name_of(error.reason()),
          std::string(trimmed(message)),
          error.reason(),
          cause_size};
}

OwnedError failure(cpabe_reason reason, const char* message) noexcept {
  const char* const name = reason == CPABE_REASON_CALLBACK ? "callback" : "failed";
  return allocated([&] { return cpabe_error{CPABE_FAILED, reason, name, message}; });
}

}  // namespace

OwnedError error_from(const Error& error) noexcept {
  return allocated([&] { return described(error); });
}

OwnedError error_from_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return error_from(error);
  } catch (const CallbackFailed& failed) {
    return failure(CPABE_REASON_CALLBACK, failed.message);
  } catch (const std::bad_alloc&) {
    return OwnedError(out_of_memory());
  } catch (const std::length_error&) {
    return OwnedError(out_of_memory());
  } catch (const std::system_error&) {
    return failure(CPABE_REASON_OTHER, "cannot start a thread");
  } catch (...) {
    // Its text is not shown, because a library's may quote a key file.
    return failure(CPABE_REASON_OTHER, "internal error; please report this bug");
  }
}

OwnedError copy_of(const cpabe_error& error) noexcept {
  return allocated([&] { return error; });
}

}  // namespace cpabe::api

cpabe_status cpabe_error_status(const cpabe_error* error) {
  return error != nullptr ? error->status : CPABE_OK;
}

cpabe_reason cpabe_error_reason(const cpabe_error* error) {
  return error != nullptr ? error->reason : CPABE_REASON_OTHER;
}

const char* cpabe_error_reason_name(const cpabe_error* error) {
  return error != nullptr ? error->reason_name.c_str() : "";
}

const char* cpabe_error_message(const cpabe_error* error) {
  return error != nullptr ? error->message.c_str() : "";
}

void cpabe_error_free(cpabe_error* error) {
  if (error != cpabe::api::out_of_memory()) delete error;
}
