// What a signed payload begins with: who signed it, when, in what form and for whom.
//
// Nothing in it depends on the file key, so it survives rewrapping, even with a new key.
#pragma once

#include "format/keys/signing_key.hpp"
#include "format/payload/binding.hpp"
#include "format/stanza/stanza.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

inline constexpr std::size_t statement_granule = 256, max_statement_size = std::size_t{1} << 20;

// Whom a file is for, without revocations and dates: a list of clauses for each stanza.
struct Addressees {
  struct Clause {
    Digest authority;
    std::optional<policy::Node> policy;  // none in a stanza that this version does not know

    friend bool operator==(const Clause&, const Clause&) = default;
  };

  std::vector<std::vector<Clause>> stanzas;

  static Addressees of(std::span<const Stanza> stanzas);
  bool are_same_as(const Addressees& other) const;  // in any order
  std::string in_words() const;                     // ready to print
};

struct Statement {
  Certificate certificate;
  std::uint64_t time = 0;  // in seconds from 1970, by the signer's clock
  bool compressed = false, padded = false;
  Addressees addressees = {};

  std::string time_in_words() const;  // 2027-03-01T09:30:00Z
};

// A statement that the key in its own certificate has signed. Nothing here vouches for that
// certificate.
class SignedStatement {
 public:
  // Throws past the limit on size. The binding is signed, and not stored.
  SignedStatement(Statement contents, const Signer& signer, const Binding& binding = {});

  // From the start of a payload. Throws unless its tag and its signature hold.
  static SignedStatement read(const Secret& payload_key, io::Source& in, const Binding& binding);
  void write(const Secret& payload_key, io::Sink& out) const;
  // Without a key: how many bytes it takes at the start of this payload. Nothing is consumed.
  static std::size_t stored_size_in(io::Lookahead& payload);
  std::size_t stored_size() const;

  const Statement& contents() const { return contents_; }
  // Each chunk's signature covers it. Only those who can open the file know it.
  const Secret& digest() const { return digest_; }

 private:
  SignedStatement(SecretBytes bytes, const Binding& binding);
  Digest signed_digest() const;

  Statement contents_;
  SecretBytes bytes_;  // with the signature at their end
  Secret digest_{};
};

}  // namespace cpabe::format
