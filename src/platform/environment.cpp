#include "platform/environment.hpp"

#include "platform/path.hpp"
#include "platform/services.hpp"

namespace cpabe::os {
namespace {

// The XDG specification says to ignore a relative path.
std::optional<std::string> directory_in(const char* name) {
  auto path = path_from_environment(name);
  return path && is_absolute(*path) ? path : std::nullopt;
}

std::optional<std::string> own_directory(const char* name, const std::string& below_home,
                                         const char* on_windows) {
  auto base = directory_in(name);
  if (!base && is_windows) base = directory_in(on_windows);
  if (base) return join(*base, "cpabe");
  const auto home = directory_in("HOME");
  return home ? std::optional(join(*home, below_home + "/cpabe")) : std::nullopt;
}

}  // namespace

std::optional<std::string> path_from_environment(const char* name) {
  const auto text = from_environment(name);
  return text ? std::optional(typed_path(*text)) : std::nullopt;
}

std::optional<std::string> from_environment(const char* name) {
  const char* const value = variable(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<std::string> configuration_directory() {
  return own_directory("XDG_CONFIG_HOME", ".config", "APPDATA");
}

std::optional<std::string> state_directory() {
  return own_directory("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA");
}

std::vector<std::string> private_places() {
  if (is_windows)
    return {directory_in("TEMP").value_or(""), directory_in("LOCALAPPDATA").value_or("")};
  return {directory_in("XDG_RUNTIME_DIR").value_or(""), "/dev/shm",
          directory_in("TMPDIR").value_or(""), "/tmp"};
}

}  // namespace cpabe::os
