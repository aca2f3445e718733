include_directories(.)

add_executable(probe engine/probe.cpp)
target_compile_options(probe PRIVATE -O1 ${without_fortify})  # the work is in the library
target_link_libraries(probe PRIVATE cpabe_engine cpabe_platform)

if(NOT EMSCRIPTEN AND NOT WIN32)
  add_executable(workload arm/workload.cpp)
  target_link_libraries(workload PRIVATE cpabe_speed cpabe_platform)
endif()

if(CMAKE_CROSSCOMPILING AND NOT EMSCRIPTEN AND NOT WIN32)
  return()  # the tests of the native build run those two under qemu
endif()

if(CMAKE_CROSSCOMPILING)
  add_library(Catch2::Catch2 INTERFACE IMPORTED)  # its header lies beside the fixed libraries'
else()
  find_package(Catch2 REQUIRED)
endif()

file(GLOB units CONFIGURE_DEPENDS unit/*.cpp)
if(CPABE_CURVES AND NOT bn254 IN_LIST CPABE_CURVES)
  list(FILTER units EXCLUDE REGEX counting_test)  # it compares two curves
endif()
if(WIN32)
  list(FILTER units EXCLUDE REGEX "(contract|stack)_test")  # they fork, or give a thread its stack
endif()
set(with_system ${units})
set(need_a_system "(authority|resources|stack|symmetric)_test")
list(FILTER units EXCLUDE REGEX ${need_a_system})
list(FILTER with_system INCLUDE REGEX ${need_a_system})
add_library(core_test_code OBJECT ${units})
set_property(SOURCE unit/main.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE unit/main.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=all)  # it is all Catch2
target_compile_options(core_test_code PUBLIC -O1)  # Catch2 is slow to optimise
target_link_libraries(core_test_code PUBLIC cpabe_core PkgConfig::utf8proc Catch2::Catch2)

if(EMSCRIPTEN)
  add_executable(unit_tests)
  target_link_libraries(unit_tests PRIVATE core_test_code cpabe_platform)
  add_executable(pairing_for_node bench/pairing_for_node.cpp)
  target_link_libraries(pairing_for_node PRIVATE cpabe_abe cpabe_platform)
  target_link_options(pairing_for_node PRIVATE -sMODULARIZE -sEXPORT_ES6 -sEXPORTED_FUNCTIONS=_pair)
  # Node then runs them as programs. To optimise these would take longer than they run.
  foreach(target unit_tests probe)
    target_link_options(${target} PRIVATE -sNODERAWFS -sEXIT_RUNTIME -O1)
    set_target_properties(${target} PROPERTIES SUFFIX .cjs)
  endforeach()
  return()
endif()

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CPABE_LINUX_EXTRAS)
  list(FILTER with_system EXCLUDE REGEX resources_test)  # it is about control groups
endif()
add_executable(unit_tests ${with_system})
target_link_libraries(unit_tests PRIVATE core_test_code cpabe_admin cpabe_speed cpabe_platform)
if(WIN32)
  add_executable(helper windows/helper.cpp)
  target_link_libraries(helper PRIVATE cpabe_library)
  target_link_options(helper PRIVATE -municode)
  return()
endif()

add_library(tracer MODULE arm/tracer.cpp)

# All of the core, on a platform that only converts text.
set(platform ${PROJECT_SOURCE_DIR}/src/platform)
add_executable(bare_tests ${platform}/web/bare.cpp ${platform}/posix/encodings.cpp)
target_link_libraries(
  bare_tests PRIVATE -Wl,--whole-archive cpabe_core cpabe_format -Wl,--no-whole-archive core_test_code)

add_library(faults MODULE cli/faults.cpp)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
# It is loaded into other programs too.
target_compile_options(faults PRIVATE -fno-sanitize=all)
target_link_options(faults PRIVATE -fno-sanitize=all)

find_path(valgrind_headers valgrind/memcheck.h)
if(valgrind_headers)
  add_executable(taint constant_time/taint.cpp constant_time/plain_lanes.cpp
                       constant_time/engine.cpp constant_time/signing.cpp)
  target_include_directories(taint SYSTEM PRIVATE ${valgrind_headers})
  target_link_libraries(taint PRIVATE cpabe_format cpabe_platform)
endif()

add_test(NAME unit COMMAND unit_tests)
add_test(NAME bare COMMAND bare_tests)
add_test(NAME unit-portable COMMAND unit_tests)
set_tests_properties(unit-portable PROPERTIES ENVIRONMENT CPABE_BACKEND=portable)
foreach(suite engine faults cli access layout second frozen library)
  add_test(NAME ${suite} COMMAND Python3::Interpreter -B -m pytest -q
                                 ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT CPABE_BUILD=${PROJECT_BINARY_DIR})
endforeach()

set_tests_properties(engine faults cli access PROPERTIES COST 1000)  # the longest start first

add_subdirectory(bench)
add_subdirectory(fuzz)
