add_layer(cpabe_base base)
# The taint test links its own in place of this one.
set_property(SOURCE base/choice.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(cpabe_base PUBLIC .)
target_link_libraries(
  cpabe_base
  PUBLIC PkgConfig::sodium Threads::Threads nlohmann_json::nlohmann_json
  PRIVATE PkgConfig::utf8proc)
# A program takes PCRE2's archive if there is one, since loading another library would slow each run.
find_library(pcre2_archive libpcre2-8.a HINTS ${pcre2_LIBRARY_DIRS})
target_compile_options(cpabe_base PRIVATE ${pcre2_CFLAGS})
set(takes_archive $<AND:$<BOOL:${pcre2_archive}>,$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>)
target_link_libraries(cpabe_base INTERFACE $<IF:${takes_archive},${pcre2_archive},PkgConfig::pcre2>)

add_layer(cpabe_io io)
target_link_libraries(cpabe_io PUBLIC cpabe_base)

# Every layer calls the platform through its headers alone, and a program links in one back end.
if(EMSCRIPTEN)
  set(back_end platform/web/*.cpp platform/posix/encodings.cpp)
elseif(WIN32)
  set(back_end platform/*.cpp platform/windows/*.cpp)
  set(system_libraries ntdll bcrypt PkgConfig::utf8proc)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux AND CPABE_LINUX_EXTRAS)
  set(back_end platform/*.cpp platform/posix/*.cpp platform/linux/*.cpp)
else()
  set(back_end platform/*.cpp platform/posix/*.cpp platform/plain/*.cpp)
  find_package(Iconv REQUIRED)
  set(system_libraries Iconv::Iconv)
endif()
file(GLOB units CONFIGURE_DEPENDS ${back_end})
add_library(cpabe_platform OBJECT ${units})
target_link_libraries(cpabe_platform PUBLIC cpabe_io Threads::Threads ${CMAKE_DL_LIBS} ${system_libraries})

include(engine/engine.cmake)

add_layer(cpabe_abe abe)
target_link_libraries(cpabe_abe PUBLIC cpabe_engine cpabe_policy)

add_layer(cpabe_speed speed)
if(CPABE_TIME_TECHNIQUES)
  target_compile_definitions(cpabe_speed PRIVATE CPABE_TIME_TECHNIQUES)
  set(timed_curves ${curves})
endif()
foreach(curve ${timed_curves})
  set(unit ${derived}/${curve}_techniques.cpp)
  configure_file(speed/curve_techniques.cpp.in ${unit} @ONLY)
  target_sources(cpabe_speed PRIVATE ${unit})
  set_source_files_properties(
    ${unit} PROPERTIES COMPILE_OPTIONS "${curve_options}" SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()
target_link_libraries(cpabe_speed PUBLIC cpabe_core)

add_layer(cpabe_format format)
target_link_libraries(cpabe_format PUBLIC cpabe_abe cpabe_io PRIVATE PkgConfig::zstd)

add_layer(cpabe_core core)
target_link_libraries(cpabe_core PUBLIC cpabe_format PRIVATE PkgConfig::utf8proc)

if(EMSCRIPTEN)
  return()  # all the rest needs files
endif()

add_layer(cpabe_files files)
# It sets macros for toml++ that no other unit should see.
set_source_files_properties(
  files/tree/rules.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
# After the system's own, which a cross compiler must find first.
target_compile_options(cpabe_files PRIVATE -idirafter${CPABE_TOML_HEADERS})
target_link_libraries(cpabe_files PUBLIC cpabe_core PRIVATE PkgConfig::utf8proc)

# So that the linker can leave out of libcpabe what starts programs and handles signals.
foreach(target cpabe_platform cpabe_files)
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
endforeach()

add_layer(cpabe_authority authority)
target_link_libraries(cpabe_authority PUBLIC cpabe_files)

add_layer(cpabe_roster roster)
target_link_libraries(cpabe_roster PUBLIC cpabe_format)

add_layer(cpabe_admin admin)
target_link_libraries(cpabe_admin PUBLIC cpabe_authority cpabe_roster)
