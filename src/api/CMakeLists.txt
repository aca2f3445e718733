# libcpabe, from the same objects as the command.
file(GLOB units CONFIGURE_DEPENDS *.cpp)
add_library(cpabe_api OBJECT ${units})
target_compile_definitions(cpabe_api PRIVATE CPABE_VERSION="${PROJECT_VERSION}")
target_link_libraries(cpabe_api PRIVATE cpabe_admin)

set(abi 1)  # it would change only if cpabe.h broke its promise
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/package/cpabe.map)

function(add_c_library target directory)
  add_library(${target} SHARED ${ARGN} $<TARGET_OBJECTS:cpabe_api>)
  target_link_libraries(${target} PRIVATE cpabe_admin cpabe_platform)
  target_link_options(${target} PRIVATE ${link_hardening})
  if(NOT APPLE)  # which has no versions of symbols, and hides the rest as it is
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  endif()
  set_target_properties(
    ${target} PROPERTIES OUTPUT_NAME cpabe SOVERSION ${abi} VERSION ${abi}.${PROJECT_VERSION}
                         LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${directory}
                         RUNTIME_OUTPUT_DIRECTORY ${directory} ARCHIVE_OUTPUT_DIRECTORY ${directory})
endfunction()

add_c_library(cpabe_library ${PROJECT_BINARY_DIR})
target_include_directories(cpabe_library INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
set_target_properties(cpabe_library PROPERTIES EXPORT_NAME cpabe PUBLIC_HEADER cpabe.h)

if(TARGET cpabe_portable_runtime)
  add_c_library(cpabe_portable_library ${CMAKE_CURRENT_BINARY_DIR}/portable EXCLUDE_FROM_ALL)
  target_link_libraries(cpabe_portable_library PRIVATE cpabe_portable_runtime)
endif()

if(WIN32)
  return()
endif()

# The Python package finds the library beside itself. Here it can be imported from build/python.
file(GLOB modules CONFIGURE_DEPENDS python/cpabe/*.py python/cpabe/py.typed)
set(package ${PROJECT_BINARY_DIR}/python/cpabe)
file(MAKE_DIRECTORY ${package})
foreach(file ${modules})
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

if(APPLE)
  set(library_file libcpabe.${abi}.dylib)
else()
  set(library_file libcpabe.so.${abi})
endif()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/${library_file} ${package}/libcpabe.so.${abi} SYMBOLIC)

if(SKBUILD)
  # A wheel holds no links.
  install(PROGRAMS $<TARGET_FILE:cpabe_library> DESTINATION cpabe RENAME libcpabe.so.${abi}
          COMPONENT wheel)
  foreach(program cpabe age-plugin-cpabe)
    install(PROGRAMS $<TARGET_FILE:cpabe> DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME ${program}
            COMPONENT wheel)
  endforeach()
else()
  include(package/install.cmake)
endif()
