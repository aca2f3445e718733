file(GLOB hints CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cli/hints/*.cpp)
add_library(
  fuzz_targets STATIC
  armor.cpp fuzz.cpp header.cpp keys.cpp ledger.cpp payload.cpp plugin.cpp points.cpp policy.cpp
  legacy.cpp mending.cpp records.cpp requests.cpp shares.cpp signing.cpp
  data_keys.cpp dotenv.cpp roster.cpp rules.cpp vault.cpp ${hints})
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(fuzz_targets PUBLIC ..)
target_compile_options(fuzz_targets PRIVATE -O1)
target_compile_definitions(fuzz_targets PRIVATE CPABE_SAMPLES="${PROJECT_SOURCE_DIR}/tests/frozen/1")
target_link_libraries(fuzz_targets PUBLIC cpabe_admin)

add_executable(replay replay.cpp)
target_link_libraries(replay PRIVATE fuzz_targets cpabe_platform)
add_test(NAME fuzz-corpus COMMAND replay ${CMAKE_CURRENT_SOURCE_DIR}/corpus)

add_library(fuzzer_entry OBJECT libfuzzer.cpp)
target_link_libraries(fuzzer_entry PUBLIC fuzz_targets)

option(CPABE_FUZZ "Build tests/fuzz/fuzzer, which needs Clang's libFuzzer" OFF)
if(CPABE_FUZZ)
  # No branch or address of the engine depends on data, so it would only be slowed.
  target_compile_options(cpabe_engine PRIVATE -fno-sanitize=all -g0)
  foreach(library cpabe_base cpabe_io cpabe_policy cpabe_format cpabe_core cpabe_files cpabe_authority
                  cpabe_roster cpabe_admin fuzz_targets)
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzzer_entry cpabe_platform)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
