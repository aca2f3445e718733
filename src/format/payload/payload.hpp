// What follows a ciphertext's header.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "base/pipeline.hpp"
#include "format/payload/chunk_cipher.hpp"
#include "format/payload/statement.hpp"

namespace cpabe::format {

inline constexpr std::string_view cipher_name = "chacha20-poly1305";

struct PayloadFormat {
  bool compressed = false;
  std::array<std::uint8_t, 16> nonce{};
  bool is_signed = false, padded = false;
  Holds holds = Holds::contents;
  std::optional<ContextTag> context_tag = {};  // if it has a context

  static PayloadFormat fresh(bool compressed, bool is_signed = false, bool padded = false);
  void bind(const Binding& binding, const Secret& file_key);
  // Throws unless this is the context that it was bound to, or there is none on either side.
  Binding binding_with(const std::optional<std::string>& context, const Secret& file_key) const;

  std::size_t version() const {
    return holds != Holds::contents || context_tag ? 3 : is_signed || padded ? 2 : 1;
  }
  std::string_view compression_name() const { return compressed ? "zstd" : "none"; }
};

// Bytes of the plaintext.
struct Extent {
  static constexpr std::uint64_t to_the_end = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t offset = 0, length = to_the_end;

  bool is_everything() const { return offset == 0 && length == to_the_end; }
};

// A payload's key does not depend on the stanzas, so they can be replaced without touching it.
class Payload {
 public:
  // Of a format that is not signed. Each of these throws unless the context is the format's.
  Payload(const PayloadFormat& format, const Secret& file_key,
          const std::optional<std::string>& context = {});
  // To write one that is. The statement must be of that format.
  Payload(const PayloadFormat& format, const Secret& file_key, SignedStatement statement,
          Signer signer, const std::optional<std::string>& context = {});
  // To read either. It takes any statement from `in`, and leaves the chunks for the calls below.
  static Payload open(const PayloadFormat& format, const Secret& file_key, io::Source& in,
                      const std::optional<std::string>& context = {});

  // Null unless it is signed. No byte then comes out whose signature by that key has not passed.
  const Statement* statement() const { return statement_ ? &statement_->contents() : nullptr; }
  // In all, for a stream of that many bytes.
  std::uint64_t size_for(std::uint64_t stream_size) const;

  // `tags` gets a digest of the chunks' tags, which tells other contents apart at almost no cost.
  Flow encrypting(io::Source& in, io::Sink& out, int compression_level,
                  Digest* tags = nullptr) const;
  Flow decrypting(io::Lookahead& in, io::Sink& out) const;

  // Opens only the chunks that it needs. With `gaps`, it goes on past damage, writes zeros for
  // what is lost before something intact, and lists the losses there. Surplus bytes after the
  // end are a gap of no length.
  // Returns how many bytes it wrote.
  std::uint64_t extract(io::Lookahead& in, io::Sink& out, Extent wanted,
                        std::vector<Extent>* gaps) const;

  // The same with gaps, and it also finds its place again after inserted or dropped bytes.
  std::uint64_t salvage(io::Lookahead& in, bool from_armor, io::Sink& out, Extent wanted,
                        std::vector<Extent>& gaps) const;

  // Into a format that differs only in its nonce, its tag or, if it is not signed, in its padding.
  // A chunk at a time in memory.
  void rekey(io::Lookahead& in, const PayloadFormat& format, const Secret& file_key, io::Sink& out,
             const std::optional<std::string>& context = {}) const;

 private:
  Payload(const Secret& key, const PayloadFormat& format, std::optional<SignedStatement> statement,
          std::optional<Signer> signer);

  bool compressed_;
  Secret key_;
  std::optional<SignedStatement> statement_;
  ChunkCipher cipher_;
};

// Of the stream in chunks of that many bytes in all. Nothing if no chunks have that size.
std::optional<std::uint64_t> content_size(std::uint64_t payload_size,
                                          std::size_t overhead = tag_size);
std::uint64_t payload_size_for(std::uint64_t content_size, std::size_t overhead = tag_size);

}  // namespace cpabe::format
