// Armor, read strictly and for salvage.
#include "format/container/armor.hpp"

#include "format/container/armor_mender.hpp"
#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {
namespace {

std::optional<Bytes> unarmored(ByteView text, std::size_t at_a_time, bool tolerant) {
  MemorySource file(text, false, at_a_time);
  io::Lookahead in(file);
  std::optional<format::ArmorMender> mender;
  format::ArmorReader reader(tolerant ? static_cast<io::Source&>(mender.emplace(in, false)) : in);
  if (tolerant) reader.tolerate_damage();
  Bytes bytes(text.size() + 4);
  return accepts([&] { bytes.resize(reader.read(bytes)); }) ? std::optional(bytes) : std::nullopt;
}

}  // namespace

void fuzz_armor(ByteView input) {
  const auto bytes = unarmored(input, SIZE_MAX, false);
  promise(unarmored(input, 1 + input.size() % 7, false) == bytes, "short reads change nothing");
  const auto salvaged = unarmored(input, 100, true);
  promise(salvaged.has_value(), "salvage goes on past any damage");
  const bool has_lost_sector =
      text_of(input).find(std::string(4096, '\0')) != std::string_view::npos;
  promise(!bytes || salvaged == bytes || has_lost_sector, "salvage reads sound armor as it is");

  MemorySink text;
  format::ArmorWriter writer(text);
  writer.write(input.first(input.size() / 3));
  writer.write(input.subspan(input.size() / 3));
  writer.finish();
  for (const bool tolerant : {false, true}) {
    promise(unarmored(text.bytes, 61, tolerant) == Bytes(input.begin(), input.end()),
            "armor reads back");
  }
}

}  // namespace cpabe::fuzz
