#include "core/records/decryptor.hpp"

namespace cpabe::ops {

DecryptOptions Decryptor::options_now(const Context& context) const {
  return {.signers = signers_ ? signers_->now(context) : nullptr};
}

std::size_t Decryptor::decrypt_some(const Context& context, std::span<const ByteView> records,
                                    std::span<RecordResult> results) {
  const UseThreads use(context.threads);
  std::deque<io::BytesSource> sources;
  std::vector<std::unique_ptr<UnopenedFile>> files;
  std::vector<UnopenedFile*> unopened;
  for (GroupSize size; files.size() < records.size() && size.has_room(); ++size.records) {
    io::BytesSource& source = sources.emplace_back(records[size.records]);
    auto& file = files.emplace_back();
    results[size.records].attempt([&] {
      file = std::make_unique<UnopenedFile>(source);
      size.rows += file->reader.header().contents().rows();
      size.bytes += records[size.records].size();
    });
    unopened.push_back(file.get());
  }

  UnopenedFile::open_together(keys_, unopened);
  std::size_t done = 0;
  for (std::size_t bytes = 0; done < files.size() && bytes < bytes_in_group; ++done) {
    RecordResult& result = results[done];
    result.attempt([&] {
      const Context own = result.context_within(context);
      Decryption decryption(own, keys_, std::move(files[done]), options_now(own));
      RecordSink out(result.bytes, most_bytes_);
      decryption.write(out);
      result.signer = decryption.signer();
    });
    bytes += result.bytes.size();
  }
  return done;
}

std::optional<SignerReport> Decryptor::decrypt_stream(const Context& context, io::Source& in,
                                                      io::Sink& out) {
  Decryption decryption(context, keys_, in, options_now(context));
  decryption.write(out);
  return decryption.signer();
}

}  // namespace cpabe::ops
