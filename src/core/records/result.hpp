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

// Roughly what one costs that has a header of its own.
inline constexpr double microseconds_for_a_header = 200;

struct RecordInput {
  ByteView bytes = {};
  std::optional<std::string_view> policy = {}, context = {};

  format::Binding binding() const { return {.context = std::optional<std::string>(context)}; }
};

// An object as one line. All the records of a data key share that of their signer.
using SharedJson = std::shared_ptr<const std::string>;
SharedJson json_of(const std::optional<SignerReport>& signer);  // null for none

struct RecordResult {
  SecretBytes bytes;  // empty if there is an error
  SharedJson signer;
  bool is_changed = false;  // by rewrapping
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

// Runs a step that all these records need. If it fails, so does each of them.
void attempt_for_all(std::span<RecordResult> results, const std::function<void()>& step);

// Calls work(i) for each, on as many threads as pay.
template <class Work>
void for_each_record(std::size_t count, double microseconds, Work work) {
  for_each_slice(count, microseconds, [&](std::size_t first, std::size_t size) {
    for (std::size_t i = first; i < first + size; ++i) work(i);
  });
}

// As Encryptor::encrypt_some.
using ConvertSome = std::function<std::size_t(const Context&, std::span<const RecordInput>,
                                              std::span<RecordResult>)>;
// For a record by itself: its warnings go to the context, and its error is thrown.
RecordResult convert_one(const Context& context, const RecordInput& record,
                         const ConvertSome& convert_some);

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
