# Compiled with the tests, so that it cannot rot. Only `./run bench` links it, which needs Rust.
add_library(versus_code OBJECT versus.cpp)
target_link_libraries(versus_code PUBLIC cpabe_format cpabe_speed)

set(peers ${CMAKE_CURRENT_BINARY_DIR}/peers/release/libpeers.a)
add_custom_target(
  peers
  COMMAND cargo build --release --quiet --target-dir ${CMAKE_CURRENT_BINARY_DIR}/peers
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/peers
  BYPRODUCTS ${peers})
add_executable(versus EXCLUDE_FROM_ALL)
add_dependencies(versus peers)
target_link_libraries(versus PRIVATE versus_code cpabe_platform ${peers} ${CMAKE_DL_LIBS})

add_executable(decade decade.cpp)
target_link_libraries(decade PRIVATE cpabe_authority cpabe_platform)
