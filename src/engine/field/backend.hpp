// Chooses the backend: the implementation of field arithmetic that this process uses.
#pragma once

#include <optional>
#include <string_view>

namespace cpabe {

enum class Backend { portable, adx, avx2, avx512, avx512_ifma, aarch64, neon, wasm };

std::string_view name_of(Backend backend);
std::optional<Backend> find_backend(std::string_view name);  // among those of this build

// The backend that was set below, or else the fastest that the processor supports. The first call
// fixes it for the whole process.
Backend active_backend();

// Selects a backend; call it before any arithmetic. Throws an Error if the processor cannot run it.
void require_backend(std::string_view name);

// The same without the check, for tests under an emulator that supports more instructions than it
// reports. No command calls it.
void assume_backend(Backend backend);

}  // namespace cpabe
