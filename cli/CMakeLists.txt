add_executable(
  cpabe
  authority_options.cpp conversion.cpp declare.cpp decrypt.cpp delegate.cpp describe.cpp
  encrypt.cpp guard.cpp inputs.cpp inspect.cpp key_options.cpp keygen.cpp keygen_roster.cpp
  list.cpp main.cpp options.cpp passphrase.cpp passphrases.cpp policy.cpp publish.cpp
  recipient_options.cpp report.cpp revoke.cpp rewrap.cpp setup.cpp speed.cpp)
target_compile_definitions(cpabe PRIVATE CPABE_VERSION="${PROJECT_VERSION}")
target_link_libraries(cpabe PRIVATE cpabe_authority CLI11::CLI11)
set_target_properties(cpabe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS cpabe)
