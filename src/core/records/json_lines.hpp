// Records as JSON Lines, in and out, as cpabe-records(7) describes them.
#pragma once

#include "core/records/decryptor.hpp"
#include "core/records/encryptor.hpp"
#include "core/records/rewrapper.hpp"

namespace cpabe::ops {

inline constexpr std::size_t max_record_line = std::size_t{32} << 20;
inline constexpr std::size_t max_record_contents = std::size_t{8} << 20;

class RecordListener : public io::Sink {
 public:
  // One at a time and in the order of the records, as the answers are written.
  virtual void failed(const Error& error) = 0;
};

struct LineOptions {
  std::optional<std::string> context = {};  // of every record
  bool never_text = false;                  // contents come back as base64
};

// Each returns at the end of the input. Every line that has come is answered before they wait for
// another.
void encrypt_lines(const Context& context, Encryptor& encryptor, const LineOptions& options,
                   io::Source& in, RecordListener& out);
void decrypt_lines(const Context& context, Decryptor& decryptor, const LineOptions& options,
                   io::Source& in, RecordListener& out);
void rewrap_lines(const Context& context, const Rewrapper& rewrapper, const LineOptions& options,
                  io::Source& in, RecordListener& out);

}  // namespace cpabe::ops
