# The library cpabe_engine: each curve with its derived constants, and this processor's kernels.
set(with_all_kernels bls12_381 bls12_461 bls24_509 kss18_638 bn254)  # the default comes first
# The others only reproduce the papers. They have x86-64 assembly, but no SIMD and no ARM kernels.
set(curves ${with_all_kernels} kss18_511 bls24_637 cp_80 mnt_80 type_a)
# The others' generators get tables of a sixteenth of the size, which cost 15 doublings each time.
set(with_large_tables bls12_381 bn254)
if(CPABE_CURVES)
  string(REPLACE "-" "_" curves "${CPABE_CURVES}")
endif()

add_library(cpabe_engine STATIC engine/field/backend.cpp engine/curve/expand_message.cpp engine/pairing/registry.cpp)
set_target_properties(cpabe_engine PROPERTIES UNITY_BUILD OFF)
set(derived ${CMAKE_CURRENT_BINARY_DIR}/derived)
set(asm ${PROJECT_SOURCE_DIR}/asm)
set(neon ${PROJECT_SOURCE_DIR}/neon)
target_include_directories(cpabe_engine PUBLIC ${derived} PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(cpabe_engine PUBLIC cpabe_base)

# A vector load of limbs that a kernel has just stored one by one stalls the processor.
set(curve_options -fno-tree-vectorize ${arithmetic_hardening})

string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}/${CMAKE_SIZEOF_VOID_P}" processor)
if(EMSCRIPTEN)
  target_compile_definitions(cpabe_engine PUBLIC CPABE_HAS_WASM CPABE_HAS_DIGITS)
  target_sources(cpabe_engine PRIVATE ${PROJECT_SOURCE_DIR}/wasm/digits.cpp)
  # The rest is optimised for size.
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/wasm/digits.cpp PROPERTY COMPILE_OPTIONS -O2
               -fno-slp-vectorize)
  set(with_large_tables)
elseif(processor MATCHES "^(x86_64|amd64)/8$")
  set(kernel_folder ${asm}/x86_64)
  target_compile_definitions(cpabe_engine PUBLIC CPABE_HAS_ADX CPABE_HAS_LANES)
  target_sources(cpabe_engine PRIVATE ${asm}/x86_64/table.cpp)
  # tests/engine/test_objects.py checks that these share no code with the other units.
  foreach(unit avx2 avx512 ifma)
    target_sources(cpabe_engine PRIVATE ${asm}/x86_64/lanes_${unit}.cpp)
  endforeach()
  set_property(SOURCE ${asm}/x86_64/lanes_avx2.cpp PROPERTY COMPILE_OPTIONS -mavx2
               ${kernel_hardening})
  set_property(SOURCE ${asm}/x86_64/lanes_avx512.cpp PROPERTY COMPILE_OPTIONS -mavx512f
               ${kernel_hardening})
  set_property(SOURCE ${asm}/x86_64/lanes_ifma.cpp PROPERTY COMPILE_OPTIONS -mavx512ifma
               ${kernel_hardening})
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # The C library copies a value in lanes several times as fast as `rep movsq` does.
    list(APPEND curve_options -mstringop-strategy=libcall)
    # Or GCC keeps pointers in vector registers across calls, and tests/engine/test_objects.py could
    # not tell their way back from that of a secret.
    set_property(SOURCE ${asm}/x86_64/lanes_avx512.cpp ${asm}/x86_64/lanes_ifma.cpp APPEND
                 PROPERTY COMPILE_OPTIONS -fno-ipa-ra)
  endif()
elseif(processor MATCHES "^(aarch64|arm64)/8$")
  set(kernel_folder ${asm}/aarch64)
  target_compile_definitions(cpabe_engine PUBLIC CPABE_HAS_AARCH64 CPABE_HAS_NEON)
  target_sources(cpabe_engine PRIVATE ${asm}/aarch64/table.cpp)
  set(neon_sources ${neon}/two_way.cpp)
elseif(processor MATCHES "^(armv7|armv8|aarch64).*/4$")
  # The compiler's own target decides: Raspberry Pi OS builds for ARMv6 on any board.
  include(CheckCXXSourceCompiles)
  check_cxx_source_compiles(
    "static_assert(__ARM_ARCH >= 7 && __ARM_FP != 0); int main() {}" targets_armv7)
  if(targets_armv7)
    target_compile_definitions(cpabe_engine PUBLIC CPABE_HAS_NEON CPABE_HAS_DIGITS)
    set(neon_sources ${neon}/digits.cpp)
    set(neon_options -mfpu=neon)
  endif()
endif()
target_include_directories(cpabe_engine PRIVATE ${kernel_folder})

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Scheduling before registers are allocated spills the digits of a product.
  list(APPEND neon_options -fno-schedule-insns)
endif()
list(APPEND neon_options ${kernel_hardening})
target_sources(cpabe_engine PRIVATE ${neon_sources})
set_source_files_properties(${neon_sources} PROPERTIES COMPILE_OPTIONS "${neon_options}")

file(GLOB derivation CONFIGURE_DEPENDS engine/pairing/derive/*.py)
foreach(curve ${curves})
  set(stem ${derived}/${curve})
  set(kernels few)
  if(curve IN_LIST with_all_kernels)
    set(kernels all)
    string(APPEND each_with_all " X(${curve})")
  endif()
  set(columns 16)
  if(curve IN_LIST with_large_tables)
    set(columns 1)
  endif()
  add_custom_command(
    OUTPUT ${stem}_moduli.hpp ${stem}_constants.hpp ${stem}_tables.cpp ${stem}_kernels.S
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/engine/pairing/derive/generate.py
            ${curve} ${kernels} ${columns} ${derived}
    DEPENDS ${derivation}
    COMMENT "Deriving the constants and tables of ${curve}")
  target_sources(cpabe_engine PRIVATE engine/pairing/curves/${curve}.cpp ${stem}_constants.hpp
                                      ${stem}_tables.cpp)
  set_property(SOURCE engine/pairing/curves/${curve}.cpp PROPERTY COMPILE_OPTIONS ${curve_options})
  if(kernel_folder MATCHES "x86_64$" OR (kernel_folder AND kernels STREQUAL all))
    target_sources(cpabe_engine PRIVATE ${stem}_kernels.S)
  endif()
  # So that the linker drops the tables in digits of a curve that has no NEON kernels.
  set_property(SOURCE ${stem}_tables.cpp PROPERTY COMPILE_OPTIONS -fdata-sections)
  list(APPEND constants ${stem}_constants.hpp)
  string(APPEND moduli "#include \"${curve}_moduli.hpp\"\n")
  string(APPEND declarations "#include \"engine/pairing/curves/${curve}.hpp\"\n")
  string(APPEND each " X(${curve})")
endforeach()
add_custom_target(cpabe_constants DEPENDS ${constants})
add_dependencies(cpabe_engine cpabe_constants)
file(CONFIGURE OUTPUT ${derived}/built_curves.hpp
     CONTENT "#pragma once\n${moduli}#define CPABE_FOR_EACH_CURVE(X)${each}
#define CPABE_FOR_EACH_CURVE_WITH_ALL_KERNELS(X)${each_with_all}\n")
# For the tests that reach below the Engine interface.
file(CONFIGURE OUTPUT ${derived}/built_curve_types.hpp
     CONTENT "#pragma once\n#include \"built_curves.hpp\"\n${declarations}")
