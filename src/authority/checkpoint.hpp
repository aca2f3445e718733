// A file beside a long ledger that saves parsing it again. It can be deleted at any time.
//
// It holds no conclusion. For each block of lines it has the digest of their text, and what they
// were parsed as, under the authority's signature. A reader still reads and hashes all of the
// ledger, and then verifies and replays it as ever. So whatever has happened to either file, a
// block is either found and right, or is parsed.
#pragma once

#include <map>

#include "files/io/input_file.hpp"
#include "format/keys/secret_key.hpp"
#include "format/keys/signature.hpp"

namespace cpabe::authority {

class Checkpoint {
 public:
  // One that is missing or unusable knows no block.
  Checkpoint(const std::string& ledger, const format::Parameters& parameters);

  // A short ledger is read quickly enough without one.
  bool is_worthwhile() const { return !path_.empty(); }

  static Digest digest_of(std::string_view block);
  // What that block was parsed as. Any thread may call it.
  bool find(const Digest& block, std::string& packed) const;

  // One of these is called for each of the ledger's blocks.
  void keep(const Digest& block) { kept_.push_back(block); }
  void add(const Digest& block, std::size_t text_size, std::string packed);

  // Writes it anew, if enough blocks were added to repay that. No failure matters.
  void update(const format::SecretKey& master) const;

  struct Place {
    Digest block, digest;  // of the text, and of what is stored for it
    std::uint64_t offset, size;
  };

 private:
  void read_index(const format::VerifyingKey& key);
  Digest signed_digest(std::string_view index) const;
  void write(const format::Signer& signer) const;

  std::string ledger_, path_;
  Digest authority_;
  std::optional<io::InputFile> file_;
  std::map<Digest, Place> places_;

  std::vector<Digest> kept_;
  std::vector<std::pair<Digest, std::string>> added_;
  std::uint64_t added_text_ = 0;
};

}  // namespace cpabe::authority
