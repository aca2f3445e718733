add_library(
  cpabe_base STATIC
  base/base64.cpp base/bech32.cpp base/bytes.cpp base/choice.cpp base/json.cpp base/nfc.cpp
  base/pipeline.cpp base/text.cpp base/threads.cpp base/transcript.cpp)
# The taint test links its own in place of this one.
set_property(SOURCE base/choice.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(cpabe_base PUBLIC .)
target_link_libraries(
  cpabe_base
  PUBLIC PkgConfig::sodium Threads::Threads nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::utf8proc)

add_library(
  cpabe_io STATIC
  io/age_messages.cpp io/input_file.cpp io/interrupts.cpp io/metadata.cpp io/output_file.cpp
  io/stream.cpp io/system.cpp io/terminal.cpp io/text_file.cpp io/walk.cpp)
target_link_libraries(cpabe_io PUBLIC cpabe_base)

include(pairing/engine.cmake)

add_library(
  cpabe_abe STATIC
  abe/bases.cpp abe/bb1.cpp abe/bsw.cpp abe/coins.cpp abe/material.cpp abe/pairing_product.cpp
  abe/recombination.cpp abe/scheme.cpp abe/stopwatch.cpp abe/waters.cpp abe/workloads.cpp)
target_link_libraries(cpabe_abe PUBLIC cpabe_engine cpabe_policy)

add_library(
  cpabe_envelope STATIC
  envelope/age_forms.cpp envelope/age_protocol.cpp envelope/armor.cpp envelope/chunks.cpp
  envelope/ciphertext.cpp envelope/declarations.cpp envelope/file_kind.cpp envelope/frames.cpp
  envelope/header.cpp envelope/identities.cpp envelope/key_files.cpp envelope/key_making.cpp
  envelope/keyring.cpp envelope/parameters.cpp envelope/payload.cpp envelope/protection.cpp
  envelope/public_key.cpp envelope/rewrap.cpp envelope/secret_field.cpp envelope/secret_key.cpp
  envelope/stanza.cpp envelope/stored_stanza.cpp envelope/stored_values.cpp)
target_link_libraries(
  cpabe_envelope
  PUBLIC cpabe_abe cpabe_io
  PRIVATE PkgConfig::zstd)

add_library(
  cpabe_authority STATIC
  authority/authority.cpp authority/csv.cpp authority/folder.cpp authority/json_table.cpp
  authority/ledger.cpp authority/roster.cpp authority/roster_issue.cpp authority/roster_plan.cpp
  authority/table.cpp)
target_link_libraries(cpabe_authority PUBLIC cpabe_envelope)
