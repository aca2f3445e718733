add_library(
  cpabe_base STATIC
  base/base64.cpp base/bytes.cpp base/choice.cpp base/json.cpp base/pipeline.cpp base/text.cpp
  base/transcript.cpp)
target_include_directories(cpabe_base PUBLIC .)
target_link_libraries(
  cpabe_base
  PUBLIC PkgConfig::sodium Threads::Threads nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::utf8proc)

add_library(
  cpabe_io STATIC
  io/input_file.cpp io/interrupts.cpp io/metadata.cpp io/output_file.cpp io/stream.cpp
  io/system.cpp io/terminal.cpp io/text_file.cpp io/walk.cpp)
target_link_libraries(cpabe_io PUBLIC cpabe_base)

add_library(cpabe_engine STATIC field/backend.cpp curve/expand_message.cpp pairing/registry.cpp)
set(derived ${CMAKE_CURRENT_BINARY_DIR}/derived)
target_include_directories(cpabe_engine PUBLIC ${derived})
target_link_libraries(cpabe_engine PUBLIC cpabe_base)

if(CPABE_32_BIT_LIMBS)
  target_compile_definitions(cpabe_engine PUBLIC CPABE_32_BIT_LIMBS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|amd64" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(kernel_folder ${PROJECT_SOURCE_DIR}/asm/x86_64)
  target_compile_definitions(cpabe_engine PUBLIC CPABE_HAS_ADX)
  target_include_directories(cpabe_engine PRIVATE ${kernel_folder})
endif()

file(GLOB derivation CONFIGURE_DEPENDS pairing/derive/*.py)
foreach(curve bls12_381 bn254)
  set(stem ${derived}/${curve})
  add_custom_command(
    OUTPUT ${stem}_constants.hpp ${stem}_tables.cpp ${stem}_kernels.S
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/pairing/derive/generate.py
            ${curve} ${derived}
    DEPENDS ${derivation}
    COMMENT "Deriving the constants and tables of ${curve}")
  target_sources(cpabe_engine PRIVATE pairing/curves/${curve}.cpp ${stem}_constants.hpp
                                      ${stem}_tables.cpp)
  # A vector load of limbs that a kernel has just stored one by one stalls the processor.
  set_source_files_properties(pairing/curves/${curve}.cpp PROPERTIES COMPILE_OPTIONS
                                                                     -fno-tree-vectorize)
  if(kernel_folder)
    target_sources(cpabe_engine PRIVATE ${stem}_kernels.S)
  endif()
endforeach()

add_library(
  cpabe_abe STATIC
  abe/bases.cpp abe/coins.cpp abe/material.cpp abe/pairing_product.cpp abe/recombination.cpp
  abe/scheme.cpp abe/waters.cpp abe/workloads.cpp)
target_link_libraries(cpabe_abe PUBLIC cpabe_engine cpabe_policy)

add_library(
  cpabe_envelope STATIC
  envelope/armor.cpp envelope/chunks.cpp envelope/ciphertext.cpp envelope/declarations.cpp
  envelope/file_kind.cpp envelope/frames.cpp envelope/header.cpp envelope/key_files.cpp
  envelope/key_making.cpp envelope/keyring.cpp envelope/parameters.cpp envelope/payload.cpp
  envelope/protection.cpp envelope/public_key.cpp envelope/rewrap.cpp envelope/secret_field.cpp
  envelope/secret_key.cpp envelope/stanza.cpp envelope/stored_values.cpp)
target_link_libraries(
  cpabe_envelope
  PUBLIC cpabe_abe cpabe_io
  PRIVATE PkgConfig::zstd PkgConfig::utf8proc)

add_library(
  cpabe_authority STATIC
  authority/authority.cpp authority/csv.cpp authority/folder.cpp authority/json_table.cpp
  authority/ledger.cpp authority/roster.cpp authority/roster_issue.cpp authority/roster_plan.cpp
  authority/table.cpp)
target_link_libraries(cpabe_authority PUBLIC cpabe_envelope)
