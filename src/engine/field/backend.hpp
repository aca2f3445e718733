// Which kernels this process runs.
#pragma once

#include <optional>
#include <string_view>

namespace cpabe {

enum class Backend { portable, adx, avx2, avx512, avx512_ifma, aarch64, neon };

std::string_view name_of(Backend backend);
std::optional<Backend> find_backend(std::string_view name);  // among those of this build

// The one that was required, or else the fastest that the processor runs. The first call decides
// for the whole process.
Backend active_backend();

// Call it before anything else. Throws an Error if that backend cannot run.
void require_backend(std::string_view name);

// Decides without asking the processor, for a test under an emulator that runs instructions which
// it does not announce. Call it before anything else. No command does.
void assume_backend(Backend backend);

}  // namespace cpabe
