// Encrypting and decrypting buffers, batches and streams.
#include "api/ciphers.hpp"
#include "api/batches.hpp"
#include "api/data_keys.hpp"
#include "api/keys.hpp"
#include "api/surroundings.hpp"
#include "format/payload/frames.hpp"

using namespace cpabe;
using namespace cpabe::api;

namespace {

using format::FileKind;

ops::DataKeyOptions data_keys_for_writing(const GivenOptions& given) {
  ops::DataKeyOptions data_keys{store_in(given, StoreUse::writing)};
  if (const auto seconds = given.number("data-key-seconds", 1, ops::max_data_key_seconds)) {
    if (!data_keys.store) throw invalid_argument("a data key's lifetime is given, but no store");
    data_keys.lifetime = std::chrono::seconds(*seconds);
  }
  return data_keys;
}

// Of a batch's first record, since a batch rarely has both kinds.
double microseconds_to_decrypt(const cpabe_record& record) {
  const bool is_short =
      record.data != nullptr && format::begins_as_record(bytes_at(record.data, record.size));
  return is_short ? 0.5 : ops::microseconds_for_a_header;
}

}  // namespace

cpabe_status cpabe_encryptor_new(cpabe_key* const* keys, std::size_t count,
                                 const cpabe_options* options, cpabe_encryptor** encryptor,
                                 cpabe_error** error) {
  clear_output(encryptor);
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"policy", "armor", "compress", "pad", "sign", "insecure",
                                       "data-keys", "data-key-seconds"});
    const CommonOptions common = given.common();
    const Context& context = call.begin_delaying_forks(common);
    cpabe_encryptor*& result = required(encryptor, "encryptor");
    const GivenKeys sorted(keys, count, {FileKind::public_key, FileKind::signing_key},
                           "a public key or a signing key");
    if (sorted.signing_keys.size() != (given.flag("sign") ? 1 : 0)) {
      throw invalid_argument("signing takes the option 'sign' and exactly one signing key");
    }
    std::vector<ops::PolicyText> bounds;
    for (std::string& text : given.texts("policy")) bounds.push_back({std::move(text)});
    ops::EncryptOptions form;
    if (!sorted.signing_keys.empty()) form.sender = sorted.signing_keys[0];
    form.insecure = given.flag("insecure");
    form.pad = given.flag("pad");
    form.armor = given.flag("armor");
    form.compression_level = given.number("compress", 1, format::max_compression_level,
                                          format::default_compression_level);
    result = new cpabe_encryptor{
        common,
        given.store().has_value(),
        {context, sorted.public_keys, std::move(bounds), form, data_keys_for_writing(given)}};
  });
}

void cpabe_encryptor_free(cpabe_encryptor* encryptor) { delete encryptor; }

cpabe_status cpabe_encrypt_with_context(cpabe_encryptor* encryptor, const char* policy,
                                        const cpabe_bytes* context, const void* data,
                                        std::size_t size, cpabe_buffer* output,
                                        cpabe_error** error) {
  clear_output(output);
  return Call::run(error, [&](Call& call) {
    const Context& around = call.begin_delaying_forks(required(encryptor, "encryptor").options);
    required(output, "output");
    const ops::RecordInput record{bytes_at(data, size), optional_text(policy), context_at(context)};
    if (encryptor->operation.has_data_keys()) {
      OutputBuffer(convert_one(around, record, encryptor->encrypt_some()).bytes).hand_over(output);
      return;
    }
    io::BytesSource in(record.bytes);
    constexpr std::size_t usual_header = 4096;
    OutputBuffer out(size + size / 1024 + usual_header);
    encryptor->operation.encrypt_stream(around, record, in, out);
    out.hand_over(output);
  });
}

cpabe_status cpabe_encrypt_batch_with_contexts(cpabe_encryptor* encryptor, cpabe_record* records,
                                               const cpabe_bytes* contexts, std::size_t count) {
  const auto work = [&](Call& call, Batch& batch) {
    const Context& around = call.begin_delaying_forks(required(encryptor, "encryptor").options);
    batch.convert(around,
                  encryptor->calls_back ? 0 : encryptor->operation.microseconds_for_a_record(),
                  encryptor->encrypt_some());
  };
  return Batch::run(Batch::Kind::encrypting, records, contexts, count, work);
}

cpabe_status cpabe_encrypt_stream_with_context(cpabe_encryptor* encryptor, const char* policy,
                                               const cpabe_bytes* context, cpabe_read_fn* reader,
                                               void* source, cpabe_write_fn* writer, void* sink,
                                               cpabe_error** error) {
  const auto work = [&](Call& call) {
    const Context& around = call.begin_delaying_forks(required(encryptor, "encryptor").options);
    CallbackSource in(call, reader, source);
    CallbackSink out(call, writer, sink);
    encryptor->operation.encrypt_stream(around, {{}, optional_text(policy), context_at(context)},
                                        in, out);
  };
  return Call::run(error, work, Streams::yes);
}

cpabe_status cpabe_decryptor_new(cpabe_key* const* keys, std::size_t count,
                                 const cpabe_options* options, cpabe_decryptor** decryptor,
                                 cpabe_error** error) {
  clear_output(decryptor);
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(
        options, {"signed-by", "signer", "allow-revoked-signer", "max-size", "data-keys"});
    const CommonOptions common = given.common();
    const Context& context = call.begin_delaying_forks(common);
    cpabe_decryptor*& result = required(decryptor, "decryptor");
    const GivenKeys sorted(keys, count,
                           {FileKind::user_key, FileKind::master_key, FileKind::public_key},
                           "a key that decrypts");
    auto live_keys = with_renewals(sorted);
    auto signers = sorted.demanded_signers(context, given);
    const auto most_bytes =
        static_cast<std::size_t>(given.number("max-size", 0, SIZE_MAX).value_or(1 << 30));
    result = new cpabe_decryptor{
        common,
        given.store().has_value(),
        {std::move(live_keys), std::move(signers), most_bytes, store_in(given, StoreUse::reading)}};
  });
}

void cpabe_decryptor_free(cpabe_decryptor* decryptor) { delete decryptor; }

cpabe_status cpabe_decrypt_with_context(cpabe_decryptor* decryptor, const cpabe_bytes* context,
                                        const void* data, std::size_t size, cpabe_buffer* output,
                                        cpabe_buffer* facts, cpabe_error** error) {
  clear_output(output);
  clear_output(facts);
  return Call::run(error, [&](Call& call) {
    const Context& around = call.begin_delaying_forks(required(decryptor, "decryptor").options);
    required(output, "output");
    const ops::RecordInput record{bytes_at(data, size), {}, context_at(context)};
    OutputBuffer out(size, decryptor->operation.most_bytes());
    if (format::begins_as_record(record.bytes)) {
      const ops::RecordResult result = convert_one(around, record, decryptor->decrypt_some());
      out.write(result.bytes);
      hand_over_signer(result.signer, facts);
    } else {
      io::BytesSource in(record.bytes);
      hand_over_signer(decryptor->operation.decrypt_stream(around, record, in, out), facts);
    }
    out.hand_over(output);
  });
}

cpabe_status cpabe_decrypt_batch_with_contexts(cpabe_decryptor* decryptor, cpabe_record* records,
                                               const cpabe_bytes* contexts, std::size_t count) {
  const auto work = [&](Call& call, Batch& batch) {
    const Context& around = call.begin_delaying_forks(required(decryptor, "decryptor").options);
    const bool stays_here = decryptor->calls_back || count == 0;
    batch.convert(around, stays_here ? 0 : microseconds_to_decrypt(records[0]),
                  decryptor->decrypt_some());
  };
  return Batch::run(Batch::Kind::decrypting, records, contexts, count, work);
}

cpabe_status cpabe_decrypt_stream_with_context(cpabe_decryptor* decryptor,
                                               const cpabe_bytes* context, cpabe_read_fn* reader,
                                               void* source, cpabe_write_fn* writer, void* sink,
                                               cpabe_buffer* facts, cpabe_error** error) {
  clear_output(facts);
  const auto work = [&](Call& call) {
    const Context& around = call.begin_delaying_forks(required(decryptor, "decryptor").options);
    CallbackSource in(call, reader, source);
    CallbackSink out(call, writer, sink);
    const ops::RecordInput about{.context = context_at(context)};
    hand_over_signer(decryptor->operation.decrypt_stream(around, about, in, out), facts);
  };
  return Call::run(error, work, Streams::yes);
}

// The same with no context.

cpabe_status cpabe_encrypt(cpabe_encryptor* encryptor, const char* policy, const void* data,
                           std::size_t size, cpabe_buffer* output, cpabe_error** error) {
  return cpabe_encrypt_with_context(encryptor, policy, nullptr, data, size, output, error);
}

cpabe_status cpabe_encrypt_batch(cpabe_encryptor* encryptor, cpabe_record* records,
                                 std::size_t count) {
  return cpabe_encrypt_batch_with_contexts(encryptor, records, nullptr, count);
}

cpabe_status cpabe_encrypt_stream(cpabe_encryptor* encryptor, const char* policy,
                                  cpabe_read_fn* reader, void* source, cpabe_write_fn* writer,
                                  void* sink, cpabe_error** error) {
  return cpabe_encrypt_stream_with_context(encryptor, policy, nullptr, reader, source, writer, sink,
                                           error);
}

cpabe_status cpabe_decrypt(cpabe_decryptor* decryptor, const void* data, std::size_t size,
                           cpabe_buffer* output, cpabe_buffer* facts, cpabe_error** error) {
  return cpabe_decrypt_with_context(decryptor, nullptr, data, size, output, facts, error);
}

cpabe_status cpabe_decrypt_batch(cpabe_decryptor* decryptor, cpabe_record* records,
                                 std::size_t count) {
  return cpabe_decrypt_batch_with_contexts(decryptor, records, nullptr, count);
}

cpabe_status cpabe_decrypt_stream(cpabe_decryptor* decryptor, cpabe_read_fn* reader, void* source,
                                  cpabe_write_fn* writer, void* sink, cpabe_buffer* facts,
                                  cpabe_error** error) {
  return cpabe_decrypt_stream_with_context(decryptor, nullptr, reader, source, writer, sink, facts,
                                           error);
}
