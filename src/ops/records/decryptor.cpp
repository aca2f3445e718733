#include "ops/records/decryptor.hpp"

namespace cpabe::ops {

std::size_t Decryptor::decrypt_some(const Context& context, std::span<const ByteView> records,
                                    std::span<RecordResult> results) {
  std::size_t done = 0;
  for (std::size_t bytes = 0;
       done < std::min(records.size(), records_in_group) && bytes < bytes_in_group; ++done) {
    RecordResult& result = results[done];
    result.attempt([&] {
      io::BytesSource in(records[done]);
      RecordSink out(result.bytes, most_bytes_);
      decrypt_stream(result.context_within(context), in, out);
    });
    bytes += result.bytes.size();
  }
  return done;
}

void Decryptor::decrypt_stream(const Context& context, io::Source& in, io::Sink& out) {
  Decryption(context, keys_, in).write(out);
}

}  // namespace cpabe::ops
