#include "format/payload/payload.hpp"
#include "base/threads.hpp"
#include "format/payload/frames.hpp"
#include "memory_streams.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

using format::chunk_size;
using format::Extent;
using format::frame_size;
constexpr std::size_t sealed_chunk_size = chunk_size + format::tag_size;

struct Sample {
  Sample(std::size_t size, bool compressed)
      : plain(size), payload(format::PayloadFormat::fresh(compressed), random_secret()) {
    Dice dice(size);
    for (std::uint8_t& byte : plain) byte = static_cast<std::uint8_t>(1 + dice.below(16));
    MemorySource in(plain, false);
    MemorySink out;
    payload.encrypting(in, out, 1).run();
    sealed = out.bytes;
  }

  struct Result {
    Bytes bytes;
    std::string complaint;
    std::size_t bytes_read;
  };

  template <class Work>
  Result run(bool seekable, Work work) const {
    MemorySource file(sealed, seekable);
    io::Lookahead in(file);
    MemorySink out;
    const std::string complaint = complaint_of([&] { work(in, out); });
    return {out.bytes, complaint, file.bytes_read};
  }

  Result decrypt(unsigned threads = 3) const {
    ThreadBudget budget(threads);
    const UseThreads use(budget);
    return run(false, [&](io::Lookahead& in, io::Sink& out) { payload.decrypting(in, out).run(); });
  }

  Result extract(Extent wanted, bool seekable, std::vector<Extent>* gaps = nullptr) const {
    return run(seekable,
               [&](io::Lookahead& in, io::Sink& out) { payload.extract(in, out, wanted, gaps); });
  }

  bool is_part(const Bytes& bytes, std::size_t offset, std::size_t length) const {
    const ByteView rest = ByteView(plain).subspan(std::min(offset, plain.size()));
    return text_of(bytes) == text_of(rest).substr(0, length);
  }

  Bytes plain, sealed;
  format::Payload payload;
};

TEST_CASE("every size around the ends of chunks, jobs and frames round-trips") {
  for (const bool compressed : {false, true}) {
    for (const std::size_t end :
         {std::size_t{1}, chunk_size, 2 * chunk_size, 4 * chunk_size, frame_size, 2 * frame_size}) {
      for (const std::size_t size : {end - 1, end, end + 1}) {
        INFO(size << (compressed ? " compressed" : ""));
        const Sample sample(size, compressed);
        if (!compressed) CHECK(format::content_size(sample.sealed.size()) == size);
        for (const auto& result :
             {sample.decrypt(1), sample.decrypt(3), sample.extract({}, true)}) {
          CHECK(result.complaint.empty());
          CHECK(sample.is_part(result.bytes, 0, size));
        }
      }
    }
  }
}

TEST_CASE("chunks cannot be moved, dropped or added, and only verified ones come out") {
  const Sample whole(9 * chunk_size, false);
  const auto with_chunks = [&](const std::vector<std::size_t>& order) {
    Sample changed = whole;
    changed.sealed.clear();
    for (const std::size_t i : order) {
      append(changed.sealed,
             ByteView(whole.sealed).subspan(i * sealed_chunk_size, sealed_chunk_size));
    }
    return changed.decrypt();
  };
  const auto expect = [&](const Sample::Result& result, const std::string& cause,
                          std::size_t chunks) {
    CHECK(mentions(result.complaint, cause));
    CHECK(whole.is_part(result.bytes, 0, chunks * chunk_size));
  };
  expect(with_chunks({0, 1, 2, 3, 4, 6, 5, 7, 8}), "chunk 6 of its payload does not verify", 5);
  expect(with_chunks({0, 1, 2, 3}), "cut short", 4);
  expect(with_chunks({}), "cut short", 0);
  expect(with_chunks({0, 1, 2, 3, 4, 5, 6, 7, 8, 8}), "something follows", 9);
}

TEST_CASE("any extent comes out right, from a file or a pipe") {
  for (const bool compressed : {false, true}) {
    const Sample sample(2 * frame_size + 3 * chunk_size, compressed);
    const std::size_t size = sample.plain.size();
    for (const std::size_t offset : {std::size_t{0}, chunk_size - 1, chunk_size, frame_size - 1,
                                     frame_size, size - 1, size, 9 * size}) {
      for (const std::size_t length : {std::size_t{0}, std::size_t{2}, chunk_size, SIZE_MAX}) {
        for (const bool seekable : {false, true}) {
          const auto result = sample.extract({offset, length}, seekable);
          INFO(offset << " + " << length << ": " << result.complaint);
          CHECK((result.complaint.empty() && sample.is_part(result.bytes, offset, length)));
        }
      }
    }
  }
}

TEST_CASE("an extent reads only the chunks that it needs") {
  CHECK(Sample(4 * frame_size, false).extract({3 * frame_size + 5, 100}, true).bytes_read <=
        sealed_chunk_size + 1);
  const Sample packed(4 * frame_size + 100, true);
  CHECK(packed.extract({4 * frame_size, 100}, true).bytes_read <= 6 * (sealed_chunk_size + 1));
  CHECK(packed.sealed.size() > 30 * sealed_chunk_size);
}

TEST_CASE("an extent past a cut is damage, not an empty result") {
  for (const bool compressed : {false, true}) {
    Sample sample(2 * frame_size, compressed);
    sample.sealed.resize(3 * sealed_chunk_size);
    for (const bool seekable : {false, true}) {
      CHECK_FALSE(sample.extract({frame_size + 5, 10}, seekable).complaint.empty());
    }
  }
}

TEST_CASE("salvage loses only the pieces that damage touches, and keeps the rest in place") {
  for (const bool compressed : {false, true}) {
    const std::size_t piece = compressed ? frame_size : chunk_size;
    const Sample whole(3 * piece + 77, compressed);
    for (std::size_t at = 5; at < whole.sealed.size(); at += sealed_chunk_size) {
      Sample damaged = whole;
      damaged.sealed[at] ^= 1;
      std::vector<Extent> gaps;
      const auto result = damaged.extract({}, true, &gaps);
      INFO(at);
      REQUIRE(gaps.size() == 1);
      Bytes expected = whole.plain;
      const auto offset = static_cast<std::ptrdiff_t>(gaps[0].offset);
      if (gaps[0].length == Extent::to_the_end) {
        CHECK(gaps[0].offset >= (compressed ? 2 : 3) * piece);
        expected.resize(offset);
      } else {
        CHECK(gaps[0].length <= (compressed ? 2 : 1) * piece);
        std::fill_n(expected.begin() + offset, gaps[0].length, 0);
      }
      CHECK((result.complaint.empty() && result.bytes == expected));
    }
  }
}

TEST_CASE("rekeying keeps the contents, and leaves nothing of the old key") {
  for (const bool compressed : {false, true}) {
    const Sample before(frame_size + 9, compressed);
    Sample after(0, compressed), stale = before;
    const auto form = format::PayloadFormat::fresh(compressed);
    const Secret key = random_secret();
    after.payload = {form, key};
    after.sealed = before
                       .run(true, [&](io::Lookahead& in,
                                      io::Sink& out) { before.payload.rekey(in, form, key, out); })
                       .bytes;
    CHECK(before.is_part(after.decrypt().bytes, 0, SIZE_MAX));
    stale.sealed = after.sealed;
    CHECK(mentions(stale.decrypt().complaint, "does not verify"));
  }
}

}  // namespace
}  // namespace cpabe::testing
