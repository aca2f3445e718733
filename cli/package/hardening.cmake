# The compiler flags of dpkg-buildflags in Debian 13, where this compiler and processor have them.
include(CheckCXXSourceCompiles)

set(flags -fstack-protector-strong -fstack-clash-protection -fcf-protection
          -mbranch-protection=standard -Werror=format-security)
if(WIN32)
  # Code for Windows always probes its stack, and GCC 12 crashes if it is asked to as well.
  list(REMOVE_ITEM flags -fstack-clash-protection -fcf-protection)
endif()
foreach(flag ${flags})
  string(MAKE_C_IDENTIFIER "has${flag}" supported)
  set(CMAKE_REQUIRED_FLAGS "-Wall -Werror ${flag}")
  check_cxx_source_compiles("int main() {}" ${supported})
  if(${supported})
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flag}>")
  endif()
endforeach()

# Some compilers and some CXXFLAGS choose a level already, which may be a higher one.
set(CMAKE_REQUIRED_FLAGS -O2)
check_cxx_source_compiles("static_assert(_FORTIFY_SOURCE > 0); int main() {}" is_fortified)
unset(CMAKE_REQUIRED_FLAGS)
if(NOT is_fortified)
  add_compile_definitions("$<$<NOT:$<CONFIG:Debug>>:_FORTIFY_SOURCE=2>")  # it needs the optimiser
endif()
set(without_fortify -U_FORTIFY_SOURCE)

# In the curves' arithmetic nearly every small function has an array of limbs, whose size is fixed
# at compile time. There, only functions with buffers of bytes, which hold input, get a canary.
if(has_fstack_protector_strong)
  set(arithmetic_hardening -fstack-protector)
endif()

# The SIMD kernels see only arrays of limbs, and tests/engine/test_objects.py shows that they are
# constant-time by finding no branch in them. A canary or a loop of stack probes would add one.
set(kernel_hardening -fno-stack-protector)
if(has_fstack_clash_protection)
  list(APPEND kernel_hardening -fno-stack-clash-protection)
endif()
