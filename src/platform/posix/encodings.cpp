#include <iconv.h>

#include <cerrno>

#include "platform/services.hpp"

namespace cpabe::os {
namespace {

void convert(iconv_t handle, std::size_t unit_size, ByteView bytes,
             const std::function<void(ByteView)>& take) {
  SecretBytes piece(std::size_t{1} << 15);
  char* in = const_cast<char*>(text_of(bytes).data());
  std::size_t left = bytes.size();
  for (bool done = false; !done;) {
    char* out = reinterpret_cast<char*>(piece.data());
    std::size_t room = piece.size();
    // Some encodings hold a letter back in case an accent follows. Null input releases it.
    done = left == 0;
    const bool invalid =
        iconv(handle, done ? nullptr : &in, &left, &out, &room) == SIZE_MAX && errno != E2BIG;
    take(ByteView(piece).first(piece.size() - room));
    if (!invalid) continue;
    take(bytes_of("\xff"));
    in += std::min(left, unit_size);
    left -= std::min(left, unit_size);
  }
}

}  // namespace

bool convert_to_utf8(const std::string& encoding, std::size_t unit_size, ByteView bytes,
                     const std::function<void(ByteView)>& take) {
  iconv_t handle = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(handle) == -1) return false;
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> closing(handle,
                                                                                  iconv_close);
  convert(handle, unit_size, bytes, take);
  // The text may be a secret, and iconv frees its own buffer unwiped. So fill that with zeros.
  convert(handle, unit_size, Bytes(std::min<std::size_t>(bytes.size(), 1 << 16)), [](ByteView) {});
  return true;
}

}  // namespace cpabe::os
