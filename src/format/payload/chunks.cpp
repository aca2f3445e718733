#include "format/payload/chunks.hpp"

#include <utility>

#include "format/payload/padding.hpp"

namespace cpabe::format {
namespace {

// One job's input and output together fit a core's own cache.
constexpr std::size_t chunks_per_job = 4;

// Reads and writes are serial, so more threads would only wait.
constexpr unsigned most_chunk_threads = 8;

// How much of that chunk lies within the stream's first `real_size` bytes.
std::size_t real_part(std::uint64_t real_size, std::uint64_t index) {
  return static_cast<std::size_t>(
      std::min<std::uint64_t>(real_size - std::min(real_size, index * chunk_size), chunk_size));
}

struct Stream {
  const ChunkCipher& cipher;
  io::Lookahead& in;
  io::Sink& out;
  BlockDigest* digest = nullptr;
  std::uint64_t next_index = 0;
  bool in_padding = false;  // by the chunks that have been delivered
};

class ChunkWorker : public Worker {
 public:
  ChunkWorker(Stream& stream, std::size_t input_chunk_size)
      : stream_(stream),
        step_(input_chunk_size),
        input_(chunks_per_job * step_),
        output_(chunks_per_job * (step_ + stream.cipher.overhead())) {}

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
        std::uint8_t* const out =
            output_.resize(size + chunk.size() + stream_.cipher.overhead()).data() + size;
        size += convert(index++, at_end_ && rest.empty(), chunk, out);
      } while (!rest.empty() && !damage_);
    } catch (const PayloadDamage& damage) {
      damage_ = damage;
    }
    output_.resize(size);
    if (stream_.digest != nullptr)
      hashes_ = BlockDigest::Hashes(plain_part(first_index_, input_.view(), output_.view()));
  }

  void deliver() override {
    if (stream_.digest != nullptr) stream_.digest->add(hashes_);
    stream_.out.write(output_.view());
    if (damage_) throw PayloadDamage(*damage_);
  }

 protected:
  // Returns the size of what it wrote.
  virtual std::size_t convert(std::uint64_t index, bool at_end, ByteView chunk,
                              std::uint8_t* out) = 0;
  virtual bool shows_more_to_come(std::uint64_t index, ByteView chunk) const = 0;
  virtual ByteView plain_part(std::uint64_t first_index, ByteView input, ByteView output) const = 0;

  Stream& stream_;
  std::optional<PayloadDamage> damage_;

 private:
  std::size_t step_;
  io::Buffer input_, output_;
  BlockDigest::Hashes hashes_;
  std::uint64_t first_index_ = 0;
  bool at_end_ = false;
};

class Sealer final : public ChunkWorker {
 public:
  Sealer(Stream& stream, const PaddedSource& padded)
      : ChunkWorker(stream, chunk_size), padded_(padded) {}

  bool take() override {
    const bool more = ChunkWorker::take();
    real_size_ = padded_.real_size();
    return more;
  }

 private:
  std::size_t convert(std::uint64_t index, bool at_end, ByteView chunk,
                      std::uint8_t* out) override {
    stream_.cipher.seal(index, at_end, chunk, real_part(real_size_, index), out);
    return chunk.size() + stream_.cipher.overhead();
  }

  bool shows_more_to_come(std::uint64_t /*index*/, ByteView /*chunk*/) const override {
    return false;
  }

  ByteView plain_part(std::uint64_t first_index, ByteView input,
                      ByteView /*output*/) const override {
    if (!stream_.cipher.is_padded()) return input;
    const std::uint64_t rest = real_size_ - std::min(real_size_, first_index * chunk_size);
    return input.first(static_cast<std::size_t>(std::min<std::uint64_t>(rest, input.size())));
  }

  const PaddedSource& padded_;
  std::uint64_t real_size_ = 0;
};

// With a target, it writes each chunk under that one's key, and else its contents.
class Opener final : public ChunkWorker {
 public:
  Opener(Stream& stream, const ChunkCipher* target)
      : ChunkWorker(stream, stream.cipher.sealed_size()), target_(target) {}

  void work() override {
    has_contents_ = has_padding_ = false;
    ChunkWorker::work();
  }

  void deliver() override {
    if (stream_.in_padding && has_contents_) throw bad_padding();
    stream_.in_padding = stream_.in_padding || has_padding_;
    ChunkWorker::deliver();
  }

 private:
  std::size_t convert(std::uint64_t index, bool at_end, ByteView chunk,
                      std::uint8_t* out) override {
    const ChunkCipher::Opened opened =
        target_ != nullptr ? stream_.cipher.reseal(index, at_end, chunk, *target_, out)
                           : stream_.cipher.open(index, at_end, chunk, out);
    if (has_padding_ && opened.size != 0) throw bad_padding();
    has_contents_ = has_contents_ || opened.size != 0;
    has_padding_ = opened.has_padding;
    damage_ = opened.wrong_end;
    return target_ != nullptr ? chunk.size() : opened.size;
  }

  bool shows_more_to_come(std::uint64_t index, ByteView chunk) const override {
    return stream_.cipher.is_inner_chunk(index, chunk);
  }

  ByteView plain_part(std::uint64_t /*first_index*/, ByteView /*input*/,
                      ByteView output) const override {
    return output;
  }

  const ChunkCipher* target_;
  bool has_contents_ = false, has_padding_ = false;  // in this job
};

// A job also looks at the byte after its chunks.
std::size_t appetite_for(const ChunkCipher& cipher) {
  return chunks_per_job * cipher.sealed_size() + 1;
}

Flow opening(const Stream& start, const ChunkCipher* target) {
  const auto stream = std::make_shared<Stream>(start);
  return {most_chunk_threads, appetite_for(start.cipher),
          [=] { return std::make_unique<Opener>(*stream, target); }};
}

}  // namespace

Flow sealing_chunks(const ChunkCipher& cipher, io::Source& in, io::Sink& out, BlockDigest* digest) {
  const auto padded = std::make_shared<PaddedSource>(in);
  const auto source = std::make_shared<io::Lookahead>(cipher.is_padded() ? *padded : in);
  const auto stream = std::make_shared<Stream>(Stream{cipher, *source, out, digest});
  return Flow(most_chunk_threads, appetite_for(cipher),
              [=] { return std::make_unique<Sealer>(*stream, *padded); })
      .keeping(source);
}

Flow opening_chunks(const ChunkCipher& cipher, io::Lookahead& in, io::Sink& out,
                    BlockDigest* digest) {
  return opening({cipher, in, out, digest}, nullptr);
}

Flow resealing_chunks(const ChunkCipher& cipher, io::Lookahead& in, const ChunkCipher& target,
                      io::Sink& out) {
  return opening({cipher, in, out}, &target);
}

void ChunkWriter::write(ByteView bytes) {
  real_size_ += bytes.size();
  add(bytes);
}

void ChunkWriter::add(ByteView bytes) {
  while (!bytes.empty()) {
    // A full chunk waits, since it may turn out to be the last.
    if (plain_.size() == chunk_size) flush(false);
    const std::size_t count = std::min(bytes.size(), chunk_size - plain_.size());
    append(plain_, bytes.first(count));
    bytes = bytes.subspan(count);
  }
}

void ChunkWriter::finish() {
  static constexpr std::array<std::uint8_t, 1024> zeros{};
  for (std::uint64_t left = cipher_.is_padded() ? padded_size(real_size_) - real_size_ : 0;
       left > 0;) {
    const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(left, zeros.size()));
    add(ByteView(zeros).first(count));
    left -= count;
  }
  flush(true);
}

void ChunkWriter::flush(bool last) {
  sealed_.resize(plain_.size() + cipher_.overhead());
  cipher_.seal(index_, last, plain_, real_part(real_size_, index_), sealed_.data());
  ++index_;
  out_.write(sealed_);
  plain_.clear();
}

void ChunkReader::fetch() {
  sealed_.fill_from(in_);
  const bool more_to_come = sealed_.view().size() == cipher_.sealed_size() && in_.pauses() &&
                            cipher_.is_inner_chunk(next_index_, sealed_.view());
  ended_ = !more_to_come && in_.at_end();
  ++next_index_;
}

void ChunkReader::open_fetched() {
  const MutableBytes room = plain_.resize(sealed_.view().size());
  const ChunkCipher::Opened opened =
      cipher_.open(next_index_ - 1, ended_, sealed_.view(), room.data());
  if (in_padding_ && opened.size != 0) throw bad_padding();
  in_padding_ = opened.has_padding;
  unread_ = room.first(opened.size);
  unread_to_chunk_end_ = chunk_size;
  wrong_end_ = opened.wrong_end;
  if (wrong_end_) ended_ = true;
}

bool ChunkReader::passes_padding() {
  if (!unread_.empty() || ended_) return false;
  fetch();
  open_fetched();
  return unread_.empty();
}

std::size_t ChunkReader::consume(std::uint64_t count) {
  const auto taken = static_cast<std::size_t>(std::min<std::uint64_t>(count, unread_.size()));
  unread_ = unread_.subspan(taken);
  unread_to_chunk_end_ -= taken;
  return taken;
}

std::size_t ChunkReader::read_some(MutableBytes out) {
  try {
    while (unread_.empty() && !ended_) {
      fetch();
      open_fetched();
    }
    if (unread_.empty() && wrong_end_) throw *std::exchange(wrong_end_, std::nullopt);
  } catch (PayloadDamage& damage) {
    damage.only_surplus = damage.only_surplus || in_padding_;
    throw;
  }
  std::copy_n(unread_.begin(), std::min(out.size(), unread_.size()), out.begin());
  return consume(out.size());
}

std::uint64_t ChunkReader::skip(std::uint64_t count) {
  std::uint64_t left = count - consume(count);
  if (const auto stored = in_.remaining(); stored.value_or(0) > 0 && !ended_) {
    const std::uint64_t chunks = std::min(left / chunk_size, (*stored - 1) / cipher_.sealed_size());
    in_.skip(chunks * cipher_.sealed_size());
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
