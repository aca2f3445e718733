include_directories(.)

add_executable(probe engine/probe.cpp)
target_compile_options(probe PRIVATE -O1 ${without_fortify})  # the work is in the library
target_link_libraries(probe PRIVATE cpabe_engine cpabe_platform)

add_executable(workload arm/workload.cpp)
target_link_libraries(workload PRIVATE cpabe_speed cpabe_platform)

if(CMAKE_CROSSCOMPILING)
  return()  # the tests of the native build run those two under qemu
endif()

add_library(tracer MODULE arm/tracer.cpp)

find_package(Catch2 REQUIRED)

file(GLOB units CONFIGURE_DEPENDS unit/*.cpp)
if(CPABE_CURVES AND NOT bn254 IN_LIST CPABE_CURVES)
  list(FILTER units EXCLUDE REGEX counting_test)  # it compares two curves
endif()
set(with_system ${units})
set(need_a_system "(authority|resources|stack|symmetric|threads)_test")
list(FILTER units EXCLUDE REGEX ${need_a_system})
list(FILTER with_system INCLUDE REGEX ${need_a_system})
add_library(core_test_code OBJECT ${units})
set_property(SOURCE unit/main.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE unit/main.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=all)  # it is all Catch2
target_compile_options(core_test_code PUBLIC -O1)  # Catch2 is slow to optimise
target_link_libraries(core_test_code PUBLIC cpabe_core PkgConfig::utf8proc Catch2::Catch2)
add_executable(unit_tests ${with_system})
target_link_libraries(unit_tests PRIVATE core_test_code cpabe_admin cpabe_speed cpabe_platform)

# All of the core, on a platform that only converts and matches text.
set(posix ${PROJECT_SOURCE_DIR}/src/platform/posix)
add_executable(bare_tests bare/platform.cpp ${posix}/encodings.cpp ${posix}/regex.cpp)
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
