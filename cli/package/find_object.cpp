// For the tarball alone. A static libgcc finds a frame's unwinding tables with _dl_find_object,
// which glibc has only from 2.35. This does that job in the older way, so that 2.34 is enough.
#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <span>

#ifdef DLFO_EH_SEGMENT_TYPE  // if not, this glibc has no such function, and libgcc does not call it

namespace {

struct ObjectSearch {
  std::uintptr_t address;
  dl_find_object* result;
};

int search_object(dl_phdr_info* object, std::size_t /*size*/, void* argument) {
  const ObjectSearch& search = *static_cast<const ObjectSearch*>(argument);
  dl_find_object found{};
  bool holds_address = false;
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && search.address - start < segment.p_memsz) holds_address = true;
    if (segment.p_type == DLFO_EH_SEGMENT_TYPE) {
      found.dlfo_eh_frame = reinterpret_cast<void*>(start);  // NOLINT(performance-no-int-to-ptr)
    }
  }
  if (holds_address) *search.result = found;
  return holds_address ? 1 : 0;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's --wrap chooses the name
extern "C" int __wrap__dl_find_object(void* address, dl_find_object* result) {
  ObjectSearch search{reinterpret_cast<std::uintptr_t>(address), result};
  return dl_iterate_phdr(search_object, &search) == 1 ? 0 : -1;
}

#endif
