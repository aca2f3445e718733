# cpabe.wasm: the parts of the C interface that need no files, and what only JavaScript calls.
file(GLOB units CONFIGURE_DEPENDS ../*.cpp native/*.cpp)
list(FILTER units EXCLUDE REGEX "/(authority|on_disk|rewrap)\\.cpp$")
add_executable(cpabe_wasm ${units})
target_compile_definitions(cpabe_wasm PRIVATE CPABE_VERSION="${PROJECT_VERSION}")
target_link_libraries(cpabe_wasm PRIVATE cpabe_core cpabe_platform)

set(from_c
    version error_status error_reason_name error_message error_free options_new options_add
    options_free buffer_free key_free encryptor_new encryptor_free encrypt_with_context
    decryptor_new decryptor_free check_policy vault_open vault_list vault_free)
list(TRANSFORM from_c PREPEND _cpabe_)
list(JOIN from_c "," exports)
# With no script of Emscripten's around it: module.ts supplies the few things that it imports.
target_link_options(cpabe_wasm PRIVATE --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0 -Wno-version-check
                    -sEXPORTED_FUNCTIONS=_malloc,_free,${exports})
set_target_properties(cpabe_wasm PROPERTIES OUTPUT_NAME cpabe SUFFIX .wasm
                                            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
