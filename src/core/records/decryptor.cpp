#include "core/records/decryptor.hpp"

#include "io/text_file.hpp"

namespace cpabe::ops {

DecryptOptions Decryptor::State::options_for(const RecordInput& record) const {
  return {.signers = signers, .binding = record.binding()};
}

// So a signer who has been revoked is refused for the next record, even under an open data key.
Decryptor::State Decryptor::now(const Context& context) {
  const std::lock_guard lock(mutex_);
  auto keys = keys_->now();
  auto signers = signers_ ? signers_->now(context) : nullptr;
  if (keys != state_.keys || signers != state_.signers) {
    state_ = {keys, signers, std::make_shared<DataKeyReader>(store_, keys, signers)};
  }
  return state_;
}

// Returns how many records it has got past, which is all of them unless their contents are large.
std::size_t Decryptor::decrypt_files(const Context& context, const State& state,
                                     std::span<const RecordInput> records,
                                     std::span<RecordResult> results) const {
  struct File {
    std::size_t place;
    io::BytesSource source;
    std::unique_ptr<UnopenedFile> unopened = {};
  };
  std::deque<File> files;
  std::vector<UnopenedFile*> unopened;
  GroupSize size;
  for (; size.records < records.size() && size.has_room(); ++size.records) {
    const ByteView record = records[size.records].bytes;
    size.bytes += record.size();
    if (format::begins_as_record(record)) continue;
    File& file = files.emplace_back(File{size.records, io::BytesSource(record)});
    results[file.place].attempt([&] {
      file.unopened = std::make_unique<UnopenedFile>(file.source);
      size.rows += file.unopened->reader.header().contents().rows();
    });
    unopened.push_back(file.unopened.get());
  }
  if (files.empty()) return size.records;

  UnopenedFile::open_together(*state.keys, unopened);
  std::size_t bytes = 0;
  for (File& file : files) {
    if (bytes >= bytes_in_group) return file.place;
    RecordResult& result = results[file.place];
    result.attempt([&] {
      const Context own = result.context_within(context);
      Decryption decryption(own, *state.keys, std::move(file.unopened),
                            state.options_for(records[file.place]));
      RecordSink out(result.bytes, most_bytes_);
      decryption.write(out);
      result.signer = json_of(decryption.signer());
    });
    bytes += result.bytes.size();
  }
  return size.records;
}

std::size_t Decryptor::decrypt_some(const Context& context, std::span<const RecordInput> records,
                                    std::span<RecordResult> results) {
  const UseThreads use(context.threads);
  std::size_t count = std::min(records.size(), records_in_group);
  attempt_for_all(results.first(count), [&] {
    const State state = now(context);
    count = decrypt_files(context, state, records, results);
    state.data_keys->decrypt(context, records.first(count), results.first(count), most_bytes_);
  });
  return count;
}

SharedJson Decryptor::decrypt_stream(const Context& context, const RecordInput& about,
                                     io::Source& in, io::Sink& out) {
  const UseThreads use(context.threads);
  SharedJson signer;
  decrypting(context, about, in, out, signer).run();
  return signer;
}

Flow Decryptor::decrypting(const Context& context, const RecordInput& about, io::Source& in,
                           io::Sink& out, SharedJson& signer) {
  const auto source = std::make_shared<io::Lookahead>(in);
  if (!format::begins_as_record(source->peek(1))) {
    const State state = now(context);
    const auto decryption =
        std::make_shared<Decryption>(context, *state.keys, *source, state.options_for(about));
    signer = json_of(decryption->signer());
    return decryption->writing(out).keeping(decryption).keeping(source);
  }
  // Padding adds less than an eighth to all but the smallest.
  const std::size_t most_data = std::min(most_bytes_, format::max_record_data);
  const std::size_t longest = most_data + most_data / 8 + 1024;
  const SecretBytes bytes = io::read_up_to(*source, longest);
  if (bytes.size() > longest) throw record_too_large(most_data);
  RecordResult result = convert_one(context, {bytes, {}, about.context},
                                    std::bind_front(&Decryptor::decrypt_some, this));
  out.write(result.bytes);
  signer = std::move(result.signer);
  return {};
}

}  // namespace cpabe::ops
