// An encrypted file as a whole, binary or armored.
#pragma once

#include "base/pool.hpp"
#include "format/container/armor.hpp"
#include "format/container/header.hpp"
#include "format/keys/public_key.hpp"

namespace cpabe::format {

class CiphertextReader {
 public:
  // Reads the header. `tolerant` lets damaged armor through, for salvage.
  explicit CiphertextReader(io::Lookahead& file, bool tolerant = false);

  const StoredHeader& header() const { return header_; }
  bool is_armored() const { return armor_.has_value(); }
  io::Lookahead& payload() { return binary_; }

 private:
  io::Source& unarmored(io::Lookahead& file, bool tolerant);

  std::optional<ArmorMender> mender_;
  std::optional<ArmorReader> armor_;
  io::Lookahead binary_;
  StoredHeader header_;
};

// What a file's header says, which nothing has verified.
struct UnverifiedHeader {
  Header header;
  bool armored;
  std::uint64_t written;  // when its contents were, as Header::written counts it
};

// Nothing if it is no ciphertext, or cannot be read.
std::optional<UnverifiedHeader> peek_header(const std::string& path);

class CiphertextWriter final : public io::Sink {
 public:
  CiphertextWriter(io::Sink& file, bool armored);

  void write(ByteView bytes) override { armor_ ? armor_->write(bytes) : file_.write(bytes); }
  void finish();

 private:
  io::Sink& file_;
  std::optional<ArmorWriter> armor_;
};

// The blank stanzas of a file made today.
std::vector<Stanza> plan_stanzas(const PublicKey& key, policy::Node policy,
                                 Container container = Container::cpabe);

// An authority that files are encrypted to.
class Recipient {
 public:
  // Throws unless its parameters are sound.
  explicit Recipient(PublicKey key);

  const PublicKey& key() const { return key_; }
  const Digest& id() const { return id_; }

  // Appends to the stanzas.
  void plan(policy::Node policy, std::vector<Stanza>& stanzas,
            Container container = Container::cpabe) const;
  void fill(Stanza& stanza, const Secret& file_key);  // from any thread

 private:
  PublicKey key_;
  Digest id_;
  Pool<Wrapper> wrappers_;
};

// Fills each blank stanza by its authority's recipient, and returns the header's bytes.
Bytes seal_header(Header header, std::span<Recipient> recipients, const Secret& file_key);

}  // namespace cpabe::format
