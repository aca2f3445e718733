add_layer(cpabe_policy .)
target_include_directories(cpabe_policy PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(cpabe_policy PUBLIC cpabe_base PRIVATE PkgConfig::utf8proc)
