#include "core/encryption.hpp"

#include "base/json.hpp"

namespace cpabe::ops {
namespace {

format::PayloadFormat fresh_format(const EncryptOptions& options, const Secret& file_key) {
  auto form = format::PayloadFormat::fresh(options.compression_level.has_value(),
                                           options.sender != nullptr, options.pad);
  form.bind(options.binding, file_key);
  return form;
}

}  // namespace

Encryption::Encryption(const Context& context, const Recipients& recipients,
                       const EncryptOptions& options)
    : context_(context),
      recipients_(recipients),
      options_(options),
      header_{fresh_format(options, file_key_), recipients.plan(context)},
      payload_(new_payload(context, header_, file_key_, options.sender, options.binding.context)) {
  if (options.sender) check_sender(context, *options.sender, recipients);
}

Bytes Encryption::seal_header() {
  if (!is_filled_) {
    header_.checked_size();
    recipients_.fill(header_.stanzas, file_key_);
  }
  return header_.write(file_key_);
}

void Encryption::write(io::Source& in, io::Sink& out, std::string extension) {
  const UseThreads use(context_.threads);
  header_.extension = std::move(extension);
  writing(in, out).run();
}

Flow Encryption::writing(io::Source& in, io::Sink& out) {
  format::CiphertextWriter& writer = writer_.emplace(out, options_.armor, seal_header());
  return payload_.encrypting(in, writer, options_.compression_level.value_or(0), &tags_)
      .then([&writer] { writer.finish(); });
}

Bytes Encryption::start_with(std::string extension) {
  header_.extension = std::move(extension);
  return writer_.value().start_with(header_.write(file_key_));
}

// The nonces are used again, but nothing that they seal leaves this function.
bool Encryption::has_written(io::Source& contents) const {
  const UseThreads use(context_.threads);
  io::NullSink nowhere;
  Digest tags{};
  payload_.encrypting(contents, nowhere, options_.compression_level.value_or(0), &tags).run();
  return tags == tags_;
}

void Encryption::read_back(io::Source& written, io::Sink& plain) const {
  const UseThreads use(context_.threads);
  io::Lookahead source(written);
  format::CiphertextReader reader(source);
  if (!reader.header().has_mac_of(file_key_)) throw malformed("its header does not verify");
  format::Payload::open(reader.header().contents().payload, file_key_, reader.payload(),
                        options_.binding.context)
      .decrypting(reader.payload(), plain)
      .run();
}

}  // namespace cpabe::ops
