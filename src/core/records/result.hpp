// A record is a small message in memory. Many are worked on together, and each fails alone.
#pragma once

#include <optional>

#include "base/bytes.hpp"
#include "base/context.hpp"
#include "core/signing/demand.hpp"
#include "io/stream.hpp"

namespace cpabe::ops {

// The limits of a group of records, which bound the memory of one thread. A group ends with the
// record that reaches one of them.
inline constexpr std::size_t records_in_group = 256, rows_in_group = 2048;
inline constexpr std::size_t bytes_in_group = std::size_t{4} << 20;

struct GroupSize {
  std::size_t records = 0, rows = 0, bytes = 0;

  bool has_room() const {
    return records < records_in_group && rows < rows_in_group && bytes < bytes_in_group;
  }
};

struct RecordResult {
  SecretBytes bytes;  // empty if there is an error
  std::optional<SignerReport> signer;
  std::optional<Error> error;
  std::vector<Error> warnings;

  // A context whose warnings come here, so that they can be reported in the records' order.
  Context context_within(const Context& outer);

  // Runs one step of the record's work, unless an earlier one has failed.
  template <class Step>
  void attempt(Step step) {
    if (error) return;
    try {
      step();
    } catch (const Error& failure) {
      error = failure;
      bytes = SecretBytes();
    }
  }
};

class RecordSink final : public io::Sink {
 public:
  explicit RecordSink(SecretBytes& bytes, std::size_t limit = SIZE_MAX)
      : bytes_(bytes), limit_(limit) {}

  void write(ByteView more) override;  // throws past the limit

 private:
  SecretBytes& bytes_;
  std::size_t limit_;
};

Error record_too_large(std::size_t limit);

}  // namespace cpabe::ops
