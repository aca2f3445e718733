add_executable(probe engine/probe.cpp)
target_link_libraries(probe PRIVATE cpabe_engine)

add_subdirectory(bench)
