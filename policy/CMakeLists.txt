add_library(
  cpabe_policy STATIC
  attribute.cpp classic.cpp date.cpp explain.cpp lsss.cpp parser.cpp ranges.cpp scanner.cpp tree.cpp
  unicode.cpp value.cpp weights.cpp)
target_include_directories(cpabe_policy PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(cpabe_policy PUBLIC cpabe_base PRIVATE PkgConfig::utf8proc)
