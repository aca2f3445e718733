file(GLOB_RECURSE units CONFIGURE_DEPENDS *.cpp)
list(FILTER units EXCLUDE REGEX "/package/[^/]*$")
add_executable(cpabe ${units})
target_compile_definitions(cpabe PRIVATE CPABE_VERSION="${PROJECT_VERSION}")
target_link_libraries(cpabe PRIVATE cpabe_admin cpabe_platform cpabe_speed CLI11::CLI11)

# Loading and linking the shared C++ library takes as long as encrypting a small file does.
include(CheckLinkerFlag)
if(NOT APPLE)
  check_linker_flag(CXX "-static-libstdc++;-static-libgcc" has_static_runtime)
endif()
option(CPABE_STATIC_RUNTIME "Link the C++ library into the program" ${has_static_runtime})
if(CPABE_STATIC_RUNTIME)
  target_link_options(cpabe PRIVATE -static-libstdc++ -static-libgcc)
endif()
target_link_options(cpabe PRIVATE ${link_hardening})

# The same objects for the tarball, with every library but glibc linked in, because distributions
# have different versions of them. A static glibc could not load iconv's encodings.
set(CPABE_FIXED_LIBRARIES "" CACHE PATH "Where cli/package/libraries.sh has put the tarball's")
if(CPABE_FIXED_LIBRARIES)
  set(archives ${CPABE_FIXED_LIBRARIES}/lib/lib)
  add_library(cpabe_portable_runtime OBJECT EXCLUDE_FROM_ALL package/find_object.cpp)
  # The archives come first, so the system's libraries that follow are not needed, and are left out.
  target_link_options(
    cpabe_portable_runtime INTERFACE ${link_hardening} -static-libstdc++ -static-libgcc
    LINKER:--exclude-libs,ALL,--wrap=_dl_find_object
    LINKER:--whole-archive,${archives}sodium.a,${archives}zstd.a,${archives}utf8proc.a
    LINKER:${archives}pcre2-8.a,--no-whole-archive)
  add_executable(cpabe_portable EXCLUDE_FROM_ALL $<TARGET_OBJECTS:cpabe>)
  set_target_properties(cpabe_portable PROPERTIES LINKER_LANGUAGE CXX)
  add_dependencies(cpabe_portable cpabe)
  target_link_libraries(cpabe_portable PRIVATE cpabe_admin cpabe_platform cpabe_speed cpabe_portable_runtime)
endif()

set_target_properties(cpabe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(classic_programs cpabe-setup cpabe-keygen cpabe-enc cpabe-dec)
if(WIN32)
  foreach(program ${classic_programs} age-plugin-cpabe)
    add_executable(${program} ../src/platform/windows/programs/other_name.cpp)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  endforeach()
  add_custom_target(other_names DEPENDS ${classic_programs} age-plugin-cpabe)
  return()  # package/windows.sh lays out the zip
endif()
foreach(program ${classic_programs} age-plugin-cpabe)
  file(CREATE_LINK cpabe ${PROJECT_BINARY_DIR}/${program} SYMBOLIC)
endforeach()

include(package/install.cmake)
