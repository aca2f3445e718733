// Encodings and AES, from what Windows has.
#include "platform/services.hpp"

#include <utf8proc.h>

#include <cstring>

#include "base/text.hpp"
#include "platform/windows/native.hpp"

// It needs windows.h first.
#include <bcrypt.h>

namespace cpabe::os {
namespace {

using Take = std::function<void(ByteView)>;

// `name` is in lower case, with no hyphens or underscores.
std::optional<UINT> code_page_of(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, UINT>, 22> named = {
      {{"utf8", CP_UTF8},      {"ascii", 20127},    {"usascii", 20127},   {"latin1", 28591},
       {"latin2", 28592},      {"latin9", 28605},   {"macintosh", 10000}, {"mac", 10000},
       {"maccyrillic", 10007}, {"koi8r", 20866},    {"koi8u", 21866},     {"shiftjis", 932},
       {"sjis", 932},          {"windows31j", 932}, {"eucjp", 20932},     {"gbk", 936},
       {"gb2312", 936},        {"gb18030", 54936},  {"euckr", 949},       {"uhc", 949},
       {"big5", 950},          {"tis620", 874}}};
  for (const auto& [known, page] : named) {
    if (name == known) return page;
  }
  for (const auto& [prefix, base] : {std::pair<std::string_view, UINT>{"windows", 0},
                                     {"cp", 0},
                                     {"ibm", 0},
                                     {"iso8859", 28590}}) {
    const auto number =
        name.starts_with(prefix) ? parse_decimal(name.substr(prefix.size())) : std::nullopt;
    if (number && *number > (base == 0 ? 400 : 0) && *number < 65'536)
      return base + static_cast<UINT>(*number);
  }
  return std::nullopt;
}

void convert_units(std::size_t unit_size, bool is_big_endian, ByteView bytes, const Take& take) {
  const auto unit_at = [&](std::size_t at) {
    std::uint32_t unit = 0;
    for (std::size_t i = 0; i < unit_size; ++i)
      unit |= std::uint32_t{bytes[at + i]} << 8 * (is_big_endian ? unit_size - 1 - i : i);
    return unit;
  };
  SecretBytes text;
  for (std::size_t at = 0; at < bytes.size(); at += unit_size) {
    std::uint32_t point = at + unit_size <= bytes.size() ? unit_at(at) : 0xd800;
    if (unit_size == 2 && point >> 10 == 0x36 && at + 4 <= bytes.size() &&
        unit_at(at + 2) >> 10 == 0x37)
      point = 0x10000 + ((point & 0x3ff) << 10 | (unit_at(at += 2) & 0x3ff));
    std::array<std::uint8_t, 4> encoded = {0xff};
    const auto letter = static_cast<utf8proc_int32_t>(point);
    append(text, ByteView(encoded).first(utf8proc_codepoint_valid(letter)
                                             ? utf8proc_encode_char(letter, encoded.data())
                                             : 1));
    if (text.size() >= std::size_t{1} << 15) take(std::exchange(text, {}));
  }
  take(text);
}

// Line by line, since Windows does not say where in a text the fault is.
void convert_lines(UINT page, ByteView bytes, const Take& take) {
  SecretVector<wchar_t> wide;
  SecretBytes text;
  for (std::string_view rest = text_of(bytes); !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    rest.remove_prefix(line.size());
    const auto size = static_cast<int>(line.size());
    wide.resize(line.size());
    text.resize(3 * line.size());
    const int units =
        MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, line.data(), size, wide.data(), size);
    text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), units,
                                    reinterpret_cast<char*>(text.data()), 3 * size, nullptr,
                                    nullptr));
    take(units != 0 ? ByteView(text) : bytes_of("\xff\n"));
  }
}

void require_of_windows(NTSTATUS status) {
  if (!NT_SUCCESS(status))
    throw Error(Reason::system, "Windows refuses to decrypt with AES-128-CBC");
}

}  // namespace

bool convert_to_utf8(const std::string& encoding, std::size_t /*unit_size*/, ByteView bytes,
                     const Take& take) {
  std::string name = ascii_lower(encoding);
  std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
  for (const auto& [family, unit_size] :
       {std::pair<std::string, std::size_t>{"utf16", 2}, {"utf32", 4}}) {
    if (name != family && name != family + "le" && name != family + "be") continue;
    convert_units(unit_size, name.ends_with("be"), bytes, take);
    return true;
  }
  const auto page = code_page_of(name);
  if (!page || IsValidCodePage(*page) == 0) return false;
  convert_lines(*page, bytes, take);
  return true;
}

DecryptBlocks aes_cbc_decryptor(ByteView key, ByteView iv) {
  BCRYPT_ALG_HANDLE opened = nullptr;
  require_of_windows(
      BCryptOpenAlgorithmProvider(&opened, BCRYPT_AES_ALGORITHM, nullptr, 0));  // in CBC by default
  const std::shared_ptr<void> algorithm(
      opened, [](void* handle) { BCryptCloseAlgorithmProvider(handle, 0); });
  BCRYPT_KEY_HANDLE made = nullptr;
  require_of_windows(BCryptGenerateSymmetricKey(opened, &made, nullptr, 0,
                                                const_cast<std::uint8_t*>(key.data()),
                                                static_cast<ULONG>(key.size()), 0));
  const std::shared_ptr<void> schedule(made,
                                       [algorithm](void* handle) { BCryptDestroyKey(handle); });
  return [schedule, before = Bytes(iv.begin(), iv.end())](MutableBytes blocks) mutable {
    if (blocks.empty()) return;
    const auto size = static_cast<ULONG>(blocks.size());
    Bytes chain = std::exchange(before, Bytes(blocks.end() - 16, blocks.end()));
    ULONG written = 0;
    require_of_windows(BCryptDecrypt(schedule.get(), blocks.data(), size, nullptr, chain.data(), 16,
                                     blocks.data(), size, &written, 0));
  };
}

}  // namespace cpabe::os
