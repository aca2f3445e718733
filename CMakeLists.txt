cmake_minimum_required(VERSION 3.21)
project(cpabe VERSION 0.3.0 LANGUAGES CXX ASM)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(BUILD_TESTING "Build the tests, which need Catch2 and pytest" ON)
option(CPABE_WERROR "Treat compiler warnings as errors" OFF)
option(CPABE_CHECK_CONTRACTS "Check preconditions, for tests only: it is not constant-time" OFF)
option(CPABE_HARDEN "Use stack protectors, fortified C functions and control-flow protection" ON)
option(CPABE_OPTIMISE_COMMANDS "Optimise the upper layers too; a build for tests may not" ON)
option(CPABE_TIME_TECHNIQUES "Let `cpabe speed` time inside the pairing, which is slow to build" ON)
option(CMAKE_UNITY_BUILD "Compile each layer as one unit: half the time, unless you are editing" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0 CACHE STRING "How many files make one such unit; 0 for all")
option(CPABE_LINUX_EXTRAS "On Linux, use what it has beyond POSIX; off, as other systems build" ON)
set(CPABE_CURVES "" CACHE STRING "Build only these curves, to save time in tests; empty for all")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The hot loops are assembly, so -O3 would only lengthen the build.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_program(CPABE_CCACHE ccache DOC "The compiler cache; set it to OFF to use none")
if(CPABE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # These let it cache units that use a precompiled header, and share them between checkouts.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      ${CPABE_CCACHE})
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>")
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

if(APPLE AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND CMAKE_PREFIX_PATH $ENV{HOMEBREW_PREFIX} /opt/homebrew /usr/local)
endif()
include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium>=1.0.18)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd>=1.4)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.32)
if(EMSCRIPTEN)
  add_compile_options(-fwasm-exceptions -msimd128)
  # The stack comes first in memory, so that an overflow traps and overwrites nothing.
  add_link_options(-fwasm-exceptions -msimd128 -sSTACK_SIZE=8MB -sALLOW_MEMORY_GROWTH
                   -sMAXIMUM_MEMORY=4GB LINKER:--stack-first)
else()
  find_package(CLI11 2.1 REQUIRED)
  find_path(CPABE_TOML_HEADERS toml++/toml.h REQUIRED DOC "Where toml++ 3.3 or later is")
endif()

if(WIN32)
  add_compile_definitions(_WIN32_WINNT=0x0a00)
  # GCC cannot align the stack for AVX there, but may still use the moves that need that.
  add_compile_options(-Wa,-muse-unaligned-vector-move -Wa,-mbig-obj)
  add_link_options(-static -fstack-protector LINKER:--stack,8388608)  # the second for libssp
endif()
add_compile_definitions(_FILE_OFFSET_BITS=64 _TIME_BITS=64)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>")  # notes on how old GCCs passed arguments
# The quick preset needs no such exception, because it optimises less.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU
   AND (CMAKE_UNITY_BUILD OR (CPABE_CHECK_CONTRACTS AND NOT CMAKE_CXX_FLAGS MATCHES "-O1")))
  # With more to inline, GCC 12 sees faults in std::string that are not there (its bug 105651).
  add_compile_options(-Wno-restrict -Wno-array-bounds -Wno-stringop-overflow)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # It declines to unroll the widest fields' loops, whose bounds are public either way.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-pass-failed>")
  # The kernels' macros recurse once a limb, and its assembler stops at 20 levels.
  add_compile_options("$<$<COMPILE_LANGUAGE:ASM>:SHELL:-mllvm -asm-macro-max-nesting-depth=100>")
endif()
if(CPABE_CHECK_CONTRACTS)
  add_compile_definitions(CPABE_CHECK_CONTRACTS _GLIBCXX_ASSERTIONS)
endif()
if(CPABE_WERROR)
  add_compile_options(-Werror)
endif()

# The hardening that Debian gives its packages. The build type None leaves it to CXXFLAGS, which is
# how distributions pass their own.
if(CPABE_HARDEN AND NOT CMAKE_BUILD_TYPE STREQUAL None)
  include(cli/package/hardening.cmake)
endif()

# A static library of all the units in a directory.
function(add_layer target directory)
  file(GLOB_RECURSE units CONFIGURE_DEPENDS ${directory}/*.cpp)
  add_library(${target} STATIC ${units})
endfunction()

# Lazy binding would save the vector registers, with whatever they hold, on the stack.
if(WIN32)
  set(link_hardening LINKER:--gc-sections,--dynamicbase,--nxcompat,--high-entropy-va)
elseif(APPLE)
  set(link_hardening LINKER:-dead_strip)
else()
  set(link_hardening LINKER:-z,now,-z,relro,--as-needed,--gc-sections)
endif()

# The command and libcpabe share their objects. With hidden symbols, that costs the command nothing.
if(UNIX AND NOT EMSCRIPTEN)
  add_compile_options(-fPIC)
endif()
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_subdirectory(src)
add_subdirectory(policy)
if(EMSCRIPTEN)
  add_subdirectory(src/api/javascript)
else()
  add_subdirectory(cli)
  add_subdirectory(src/api)
endif()
unset(CMAKE_CXX_VISIBILITY_PRESET)

set(upper_layers cpabe_policy cpabe_format cpabe_core cpabe_files cpabe_authority cpabe_roster
                 cpabe_admin cpabe_api cpabe)

# Most units would spend more time in parsing these than in their own code.
if(NOT CMAKE_UNITY_BUILD AND CPABE_OPTIMISE_COMMANDS)
  target_precompile_headers(cpabe_io PRIVATE <nlohmann/json.hpp> <chrono> <deque> <mutex> <span>)
  foreach(target ${upper_layers} cpabe_abe)
    target_precompile_headers(${target} REUSE_FROM cpabe_io)
  endforeach()
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  if(TARGET faults)
    # It defines the very functions that _FORTIFY_SOURCE would wrap.
    target_compile_options(faults PRIVATE ${without_fortify})
  endif()
endif()

if(NOT CPABE_OPTIMISE_COMMANDS)
  foreach(target ${upper_layers} core_test_code unit_tests fuzz_targets)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE -O0 ${without_fortify})
    endif()
  endforeach()
endif()
