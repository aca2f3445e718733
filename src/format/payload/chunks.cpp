#include "format/payload/chunks.hpp"

#include <sodium/crypto_aead_chacha20poly1305.h>

#include <utility>

#include "base/pipeline.hpp"
#include "base/text.hpp"

namespace cpabe::format {
namespace {

// One job's input and output together fit a core's own cache.
constexpr std::size_t chunks_per_job = 4;

// Reads and writes are serial, so more threads would only wait.
constexpr unsigned most_chunk_threads = 8;

std::array<std::uint8_t, 12> nonce_of(std::uint64_t index, bool last) {
  std::array<std::uint8_t, 12> nonce;
  store_big_endian(MutableBytes(nonce).first(11), index);
  nonce.back() = last ? 1 : 0;
  return nonce;
}

void seal_chunk(const Secret& key, std::uint64_t index, bool last, ByteView plain,
                std::uint8_t* out) {
  crypto_aead_chacha20poly1305_ietf_encrypt(out, nullptr, plain.data(), plain.size(), nullptr, 0,
                                            nullptr, nonce_of(index, last).data(), key.data());
}

struct Opened {
  std::size_t size;
  // A sound chunk can still show that the file ends too early or too late.
  std::optional<PayloadDamage> wrong_end = {};
};

// With no `out`, the tag is checked and nothing is decrypted.
bool opens_as(const Secret& key, std::uint64_t index, bool last, ByteView sealed,
              std::uint8_t* out) {
  return crypto_aead_chacha20poly1305_ietf_decrypt(out, nullptr, nullptr, sealed.data(),
                                                   sealed.size(), nullptr, 0,
                                                   nonce_of(index, last).data(), key.data()) == 0;
}

// Only an empty file has an empty chunk.
std::size_t least_size(std::uint64_t index) { return tag_size + (index == 0 ? 0 : 1); }

std::string place_of(std::uint64_t index) {
  return "chunk " + with_commas(index + 1) + " of its payload";
}

std::optional<Opened> try_to_open(const Secret& key, std::uint64_t index, bool at_end,
                                  ByteView sealed, std::uint8_t* out) {
  if (sealed.size() < least_size(index)) return std::nullopt;
  if (opens_as(key, index, at_end, sealed, out)) return Opened{sealed.size() - tag_size};
  if (at_end && sealed.size() == sealed_chunk_size && opens_as(key, index, false, sealed, out)) {
    return Opened{chunk_size, PayloadDamage("cut short: it ends after " + place_of(index))};
  }
  // Editors add a line ending, and tapes pad with zeros. A tag may end in a few such bytes too.
  const std::size_t bare = text_of(sealed).find_last_not_of(std::string_view("\0\r\n\x1a", 4)) + 1;
  for (std::size_t size = std::max(bare, least_size(index));
       size <= std::min(bare + 4, sealed.size()); ++size) {
    if (!opens_as(key, index, true, sealed.first(size), out)) continue;
    return Opened{size - tag_size,
                  PayloadDamage("damaged: something follows the end of its payload", true)};
  }
  return std::nullopt;
}

Opened open_chunk(const Secret& key, std::uint64_t index, bool at_end, ByteView sealed,
                  std::uint8_t* out) {
  if (auto opened = try_to_open(key, index, at_end, sealed, out)) return std::move(*opened);
  if (sealed.size() < least_size(index))
    throw PayloadDamage("cut short: it ends in " + place_of(index));
  throw PayloadDamage((at_end ? "damaged or cut short: " : "damaged: ") + place_of(index) +
                      " does not verify");
}

struct Stream {
  const Secret& key;
  io::Lookahead& in;
  io::Sink& out;
  std::uint64_t next_index = 0;
};

class ChunkWorker : public Worker {
 public:
  ChunkWorker(Stream& stream, std::size_t input_chunk_size)
      : stream_(stream), step_(input_chunk_size), input_(chunks_per_job * step_) {}

  bool take() override {
    const bool paused = input_.fill_until_pause(stream_.in, step_);
    first_index_ = stream_.next_index;
    // Only a further byte, or the chunk's own tag, shows that a chunk is not the last.
    const ByteView all = input_.view();
    std::size_t ready = paused ? all.size() / step_ : 0;
    if (ready != 0 && all.size() % step_ == 0 &&
        !shows_more_to_come(first_index_ + ready - 1, all.last(step_))) {
      --ready;
    }
    if (ready != 0) {
      stream_.in.put_back(all.subspan(ready * step_));
      input_.resize(ready * step_);
    }
    stream_.next_index += input_.view().size() / step_;
    at_end_ = ready == 0 && stream_.in.at_end();
    return !at_end_;
  }

  void work() override {
    ByteView rest = input_.view();
    std::uint64_t index = first_index_;
    std::size_t size = 0;
    try {
      do {
        const ByteView chunk = rest.first(std::min(rest.size(), step_));
        rest = rest.subspan(chunk.size());
        std::uint8_t* const out = output_.resize(size + chunk.size() + tag_size).data() + size;
        size += convert(index++, at_end_ && rest.empty(), chunk, out);
      } while (!rest.empty() && !damage_);
    } catch (const PayloadDamage& damage) {
      damage_ = damage;
    }
    output_.resize(size);
  }

  void deliver() override {
    stream_.out.write(output_.view());
    if (damage_) throw PayloadDamage(*damage_);
  }

 protected:
  // Returns the size of what it wrote.
  virtual std::size_t convert(std::uint64_t index, bool at_end, ByteView chunk,
                              std::uint8_t* out) = 0;
  virtual bool shows_more_to_come(std::uint64_t index, ByteView chunk) const = 0;

  Stream& stream_;
  std::optional<PayloadDamage> damage_;

 private:
  std::size_t step_;
  io::Buffer input_, output_{chunks_per_job * (sealed_chunk_size + tag_size)};
  std::uint64_t first_index_ = 0;
  bool at_end_ = false;
};

class Sealer final : public ChunkWorker {
 public:
  explicit Sealer(Stream& stream) : ChunkWorker(stream, chunk_size) {}

 private:
  std::size_t convert(std::uint64_t index, bool at_end, ByteView chunk,
                      std::uint8_t* out) override {
    seal_chunk(stream_.key, index, at_end, chunk, out);
    return chunk.size() + tag_size;
  }

  bool shows_more_to_come(std::uint64_t /*index*/, ByteView /*chunk*/) const override {
    return false;
  }
};

class Opener final : public ChunkWorker {
 public:
  explicit Opener(Stream& stream) : ChunkWorker(stream, sealed_chunk_size) {}

 private:
  std::size_t convert(std::uint64_t index, bool at_end, ByteView chunk,
                      std::uint8_t* out) override {
    const Opened opened = open_chunk(stream_.key, index, at_end, chunk, out);
    damage_ = opened.wrong_end;
    return opened.size;
  }

  bool shows_more_to_come(std::uint64_t index, ByteView chunk) const override {
    return opens_as(stream_.key, index, false, chunk, nullptr);
  }
};

}  // namespace

bool chunk_verifies(const Secret& key, std::uint64_t index, bool at_end, ByteView sealed) {
  return try_to_open(key, index, at_end, sealed, nullptr).has_value();
}

void seal_chunks(const Secret& key, io::Lookahead& in, io::Sink& out) {
  Stream stream{key, in, out};
  run_pipeline(most_chunk_threads, [&] { return std::make_unique<Sealer>(stream); });
}

void open_chunks(const Secret& key, io::Lookahead& in, io::Sink& out) {
  Stream stream{key, in, out};
  run_pipeline(most_chunk_threads, [&] { return std::make_unique<Opener>(stream); });
}

void ChunkWriter::write(ByteView bytes) {
  while (!bytes.empty()) {
    // A full chunk waits, since it may turn out to be the last.
    if (plain_.size() == chunk_size) flush(false);
    const std::size_t count = std::min(bytes.size(), chunk_size - plain_.size());
    append(plain_, bytes.first(count));
    bytes = bytes.subspan(count);
  }
}

void ChunkWriter::flush(bool last) {
  sealed_.resize(plain_.size() + tag_size);
  seal_chunk(key_, index_++, last, plain_, sealed_.data());
  out_.write(sealed_);
  plain_.clear();
}

void ChunkReader::fetch() {
  sealed_.fill_from(in_);
  const bool more_to_come = sealed_.view().size() == sealed_chunk_size && in_.pauses() &&
                            opens_as(key_, next_index_, false, sealed_.view(), nullptr);
  ended_ = !more_to_come && in_.at_end();
  ++next_index_;
}

void ChunkReader::open_fetched() {
  const MutableBytes room = plain_.resize(std::min(sealed_.view().size(), chunk_size));
  const Opened opened = open_chunk(key_, next_index_ - 1, ended_, sealed_.view(), room.data());
  unread_ = room.first(opened.size);
  unread_to_chunk_end_ = chunk_size;
  wrong_end_ = opened.wrong_end;
  if (wrong_end_) ended_ = true;
}

std::size_t ChunkReader::consume(std::uint64_t count) {
  const auto taken = static_cast<std::size_t>(std::min<std::uint64_t>(count, unread_.size()));
  unread_ = unread_.subspan(taken);
  unread_to_chunk_end_ -= taken;
  return taken;
}

std::size_t ChunkReader::read_some(MutableBytes out) {
  if (unread_.empty() && !ended_) {
    fetch();
    open_fetched();
  }
  if (unread_.empty() && wrong_end_) throw *std::exchange(wrong_end_, std::nullopt);
  std::copy_n(unread_.begin(), std::min(out.size(), unread_.size()), out.begin());
  return consume(out.size());
}

std::uint64_t ChunkReader::skip(std::uint64_t count) {
  std::uint64_t left = count - consume(count);
  if (const auto stored = in_.remaining(); stored.value_or(0) > 0 && !ended_) {
    const std::uint64_t chunks = std::min(left / chunk_size, (*stored - 1) / sealed_chunk_size);
    in_.skip(chunks * sealed_chunk_size);
    next_index_ += chunks;
    left -= chunks * chunk_size;
  }
  while (left > 0 && !ended_) {
    fetch();
    if (left >= chunk_size && !ended_) {
      left -= chunk_size;
      continue;
    }
    open_fetched();
    left -= consume(left);
  }
  return count - left;
}

}  // namespace cpabe::format
