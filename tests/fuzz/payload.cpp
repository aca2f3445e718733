// What a hostile sender can put under good tags: the stream of compressed frames.
#include "format/payload/payload.hpp"

#include "base/transcript.hpp"
#include "format/payload/frames.hpp"
#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {

void fuzz_payload(ByteView input) {
  using format::Extent;
  const format::PayloadFormat format{true};
  const format::Payload payload(format, {});
  const Secret key = Transcript("payload")
                         .bytes(Secret{})
                         .bytes(format.nonce)
                         .text(format::cipher_name)
                         .text("zstd")
                         .secret();

  // An input spells the marker in letters, and can ask for zeros up to the next chunk.
  std::string stream;
  const Secret marker = Transcript("frame-marker").bytes(key).secret();
  std::size_t padded = 0;
  for (std::string_view rest = text_of(input); !rest.empty();) {
    const bool marks = rest.starts_with("<marker>"),
               pads = rest.starts_with("<padding") && padded++ < 2;
    stream += marks ? text_of(marker).substr(0, 8) : rest.substr(0, pads ? 0 : 1);
    if (pads) stream.resize((stream.size() / format::chunk_size + 1) * format::chunk_size);
    rest.remove_prefix(marks || pads ? 8 : 1);
  }
  MemorySink sealed;
  const format::ChunkCipher cipher(key);
  format::ChunkWriter chunks(cipher, sealed);
  chunks.write(bytes_of(stream));
  chunks.finish();

  const auto read = [&](bool seekable, const auto& work) {
    MemorySource file(sealed.bytes, seekable);
    io::Lookahead in(file);
    MemorySink out;
    return accepts([&] { work(in, out); }) ? std::optional(out.bytes) : std::nullopt;
  };
  const auto whole = read(false, [&](auto& in, auto& out) { payload.decrypting(in, out).run(); });
  const Extent wanted{input.size() % 3 * (format::frame_size - 1), 70'000};
  const auto part =
      read(true, [&](auto& in, auto& out) { payload.extract(in, out, wanted, nullptr); });
  if (whole) {
    const std::string_view rest =
        text_of(*whole).substr(std::min<std::size_t>(wanted.offset, whole->size()));
    promise(part && text_of(*part) == rest.substr(0, wanted.length),
            "a range is a part of the whole");
  }

  if (padded > 0) sealed.bytes[0] ^= 1;
  std::vector<Extent> gaps;
  const auto saved =
      read(false, [&](auto& in, auto& out) { payload.extract(in, out, wanted, &gaps); });
  promise(saved && saved->size() <= wanted.length, "salvage goes on past any damage");
  promise(padded > 0 || !whole || (saved == part && gaps.empty()),
          "and finds none in a sound file");
}

}  // namespace cpabe::fuzz
