#include "platform/environment.hpp"

#include "platform/path.hpp"

namespace cpabe::os {
namespace {

// The XDG specification says to ignore a relative path.
std::optional<std::string> directory_in(const char* name) {
  auto path = from_environment(name);
  return path && path->starts_with('/') ? path : std::nullopt;
}

std::optional<std::string> own_directory(const char* name, const std::string& below_home) {
  if (const auto base = directory_in(name)) return join(*base, "cpabe");
  const auto home = directory_in("HOME");
  return home ? std::optional(join(*home, below_home + "/cpabe")) : std::nullopt;
}

}  // namespace

std::optional<std::string> from_environment(const char* name) {
  const char* const value = variable(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<std::string> configuration_directory() {
  return own_directory("XDG_CONFIG_HOME", ".config");
}

std::optional<std::string> state_directory() {
  return own_directory("XDG_STATE_HOME", ".local/state");
}

std::vector<std::string> private_places() {
  return {directory_in("XDG_RUNTIME_DIR").value_or(""), "/dev/shm",
          directory_in("TMPDIR").value_or(""), "/tmp"};
}

}  // namespace cpabe::os
