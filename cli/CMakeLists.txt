file(GLOB_RECURSE units CONFIGURE_DEPENDS *.cpp)
add_executable(cpabe ${units})
target_compile_definitions(cpabe PRIVATE CPABE_VERSION="${PROJECT_VERSION}")
target_link_libraries(cpabe PRIVATE cpabe_ops cpabe_speed CLI11::CLI11)

# Loading and linking the shared C++ library takes as long as encrypting a small file does.
include(CheckLinkerFlag)
check_linker_flag(CXX "-static-libstdc++;-static-libgcc" has_static_runtime)
option(CPABE_STATIC_RUNTIME "Link the C++ library into the program" ${has_static_runtime})
if(CPABE_STATIC_RUNTIME)
  target_link_options(cpabe PRIVATE -static-libstdc++ -static-libgcc)
endif()
# Lazy binding would save the vector registers, with whatever they hold, on the stack.
target_link_options(cpabe PRIVATE LINKER:-z,now,-z,relro,--as-needed,--gc-sections)

set_target_properties(cpabe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(classic_programs cpabe-setup cpabe-keygen cpabe-enc cpabe-dec)
foreach(program ${classic_programs} age-plugin-cpabe)
  file(CREATE_LINK cpabe ${PROJECT_BINARY_DIR}/${program} SYMBOLIC)
endforeach()

include(package/install.cmake)
