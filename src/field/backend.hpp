// Which kernels this process runs.
#pragma once

#include <string_view>

namespace cpabe {

enum class Backend { portable, adx, aarch64, neon };

std::string_view name_of(Backend backend);

// The fastest that the processor runs, unless CPABE_BACKEND names another. Throws an Error if that
// one cannot run. The first call decides for the whole process.
Backend active_backend();

// Decides without asking the processor, for a test under an emulator that runs instructions which
// it does not announce. Call it before anything else. No command does.
void assume_backend(Backend backend);

}  // namespace cpabe
