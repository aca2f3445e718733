// Records that share a data key, and so need no header of their own.
//
//   record = marker, the data key's id, a random nonce,
//            AEAD(count of real bytes if padded, the data, its padding, signature if signed)
#pragma once

#include <optional>

#include "format/keys/signature.hpp"

namespace cpabe::format {

using DataKeyId = std::array<std::uint8_t, 16>;

inline constexpr std::uint8_t record_marker = 0xc1;  // no UTF-8 text has it, nor any other file
inline constexpr std::size_t record_nonce_size = 12, record_overhead = 45;
inline constexpr std::size_t max_record_data = std::size_t{1} << 30;

inline bool begins_as_record(ByteView bytes) { return !bytes.empty() && bytes[0] == record_marker; }
// Throws if the record is cut short.
DataKeyId data_key_of(ByteView record);

// Every reader knows the data key, so each record has a signature of its own.
struct RecordSigning {
  Digest authority;
  VerifyingKey key;
  std::optional<Signer> signer = {};  // for a writer
};

// Any thread may call it.
class RecordCipher {
 public:
  using BoundContext = std::optional<std::string_view>;

  RecordCipher(const Secret& data_key, bool padded, std::optional<RecordSigning> signing);

  const DataKeyId& id() const { return id_; }

  // The nonce must be fresh from the system, and the data no larger than max_record_data.
  SecretBytes seal(ByteView nonce, ByteView data, BoundContext context) const;
  SecretBytes open(ByteView record, BoundContext context) const;

 private:
  Digest signed_digest(ByteView associated, ByteView data) const;

  Secret digest_, key_;
  DataKeyId id_{};
  bool padded_;
  std::optional<RecordSigning> signing_;
};

}  // namespace cpabe::format
