// Encrypting and decrypting buffers, batches and streams.
#include "api/keys.hpp"
#include "core/inspect.hpp"
#include "core/records/decryptor.hpp"
#include "core/records/encryptor.hpp"
#include "format/payload/frames.hpp"

using namespace cpabe;
using namespace cpabe::api;

struct cpabe_encryptor {
  CommonOptions options;
  ops::Encryptor operation;
};

struct cpabe_decryptor {
  CommonOptions options;
  ops::Decryptor operation;
};

namespace {

using format::FileKind;

void hand_over_signer(const std::optional<ops::SignerReport>& signer, cpabe_buffer* facts) {
  if (!signer) return;
  OutputBuffer(bytes_of(to_line({{"signer", facts_about(*signer)}}))).hand_over(facts);
}

std::unique_ptr<ops::LiveSigners> signers_for(const Context& context, const GivenOptions& given,
                                              const ops::WatchedPublicKeys& trusted) {
  ops::SignerDemand demand{{}, given.text("signer"), given.flag("allow-revoked-signer")};
  if (auto text = given.text("signed-by")) demand.policy = ops::PolicyText{std::move(*text)};
  if (demand.policy || demand.name) {
    if (trusted.empty()) {
      throw invalid_argument("demanding a signer needs the public key of an authority to trust");
    }
    return std::make_unique<ops::LiveSigners>(context, trusted, std::move(demand));
  }
  if (trusted.empty() && !demand.allow_revoked) return nullptr;
  throw Error(Reason::invalid, "a public key checks nothing unless a signer is demanded",
              "say whose signature you expect, by a policy or a name");
}

// Gives the caller's record its result, or its error.
void hand_over_result(ops::RecordResult result, cpabe_record& record) {
  if (result.error) {
    record.error = error_from(*result.error).release();
    return;
  }
  OutputBuffer(result.bytes).hand_over(&record.output);
  hand_over_signer(result.signer, &record.facts);
}

// convert_some(operation, context, inputs, results) is as Encryptor::encrypt_some.
template <class Input, class Handle, class ConvertSome>
cpabe_status run_batch(Handle* handle, cpabe_record* first, std::size_t count,
                       Input (*input_of)(const cpabe_record&), ConvertSome convert_some) {
  if (first == nullptr && count != 0) return CPABE_INVALID;
  const std::span records(first, count);
  for (cpabe_record& record : records) {
    record.output = record.facts = {};
    record.error = nullptr;
  }
  cpabe_error* of_all = nullptr;
  Call::run(&of_all, [&](Call& call) {
    const Context& context = call.begin(required(handle, "handle").options);
    const UseThreads use(context.threads);
    constexpr double microseconds = 200;
    for_each_slice(count, microseconds, [&](std::size_t start, std::size_t size) {
      std::vector<Input> inputs(size);
      std::vector<ops::RecordResult> results(size);
      for (std::size_t i = 0; i < size; ++i) {
        results[i].attempt([&] { inputs[i] = input_of(records[start + i]); });
      }
      for (std::size_t done = 0; done < size;) {
        const std::size_t end =
            done + std::invoke(convert_some, handle->operation, context,
                               std::span(inputs).subspan(done), std::span(results).subspan(done));
        for (; done < end; ++done) {
          for (const Error& warning : results[done].warnings) {
            context.warn(warning.within("record " + std::to_string(start + done)));
          }
          hand_over_result(std::move(results[done]), records[start + done]);
        }
      }
    });
  });

  if (const OwnedError failure{of_all}) {
    cpabe_records_clear(first, count);
    for (cpabe_record& record : records) record.error = copy_of(*failure).release();
    return failure->status;
  }
  for (const cpabe_record& record : records) {
    if (record.error != nullptr) return record.error->status;
  }
  return CPABE_OK;
}

ops::Plaintext plaintext_of(const cpabe_record& record) {
  return {bytes_at(record.data, record.size), optional_text(record.policy)};
}

ByteView ciphertext_of(const cpabe_record& record) { return bytes_at(record.data, record.size); }

}  // namespace

void cpabe_records_clear(cpabe_record* records, std::size_t count) {
  for (cpabe_record& record : std::span(records, records != nullptr ? count : 0)) {
    cpabe_buffer_free(&record.output);
    cpabe_buffer_free(&record.facts);
    cpabe_error_free(std::exchange(record.error, nullptr));
  }
}

cpabe_status cpabe_encryptor_new(cpabe_key* const* keys, std::size_t count,
                                 const cpabe_options* options, cpabe_encryptor** encryptor,
                                 cpabe_error** error) {
  clear_output(encryptor);
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"policy", "armor", "compress", "pad", "sign", "insecure"});
    const CommonOptions common = given.common();
    const Context& context = call.begin(common);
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
    result = new cpabe_encryptor{common, {context, sorted.public_keys, std::move(bounds), form}};
  });
}

void cpabe_encryptor_free(cpabe_encryptor* encryptor) { delete encryptor; }

cpabe_status cpabe_encrypt(cpabe_encryptor* encryptor, const char* policy, const void* data,
                           std::size_t size, cpabe_buffer* output, cpabe_error** error) {
  clear_output(output);
  return Call::run(error, [&](Call& call) {
    const Context& context = call.begin(required(encryptor, "encryptor").options);
    required(output, "output");
    io::BytesSource in(bytes_at(data, size));
    constexpr std::size_t usual_header = 4096;
    OutputBuffer out(size + size / 1024 + usual_header);
    encryptor->operation.encrypt_stream(context, optional_text(policy), in, out);
    out.hand_over(output);
  });
}

cpabe_status cpabe_encrypt_batch(cpabe_encryptor* encryptor, cpabe_record* records,
                                 std::size_t count) {
  return run_batch(encryptor, records, count, plaintext_of, &ops::Encryptor::encrypt_some);
}

cpabe_status cpabe_encrypt_stream(cpabe_encryptor* encryptor, const char* policy,
                                  cpabe_read_fn* reader, void* source, cpabe_write_fn* writer,
                                  void* sink, cpabe_error** error) {
  const auto work = [&](Call& call) {
    const Context& context = call.begin(required(encryptor, "encryptor").options);
    CallbackSource in(call, reader, source);
    CallbackSink out(call, writer, sink);
    encryptor->operation.encrypt_stream(context, optional_text(policy), in, out);
  };
  return Call::run(error, work, Streams::yes);
}

cpabe_status cpabe_decryptor_new(cpabe_key* const* keys, std::size_t count,
                                 const cpabe_options* options, cpabe_decryptor** decryptor,
                                 cpabe_error** error) {
  clear_output(decryptor);
  return Call::run(error, [&](Call& call) {
    const GivenOptions given(options, {"signed-by", "signer", "allow-revoked-signer", "max-size"});
    const CommonOptions common = given.common();
    const Context& context = call.begin(common);
    cpabe_decryptor*& result = required(decryptor, "decryptor");
    const GivenKeys sorted(keys, count,
                           {FileKind::user_key, FileKind::master_key, FileKind::public_key},
                           "a key that decrypts");
    ops::Keyring keyring = sorted.keyring();
    auto signers = signers_for(context, given, sorted.public_keys);
    const auto most_bytes =
        static_cast<std::size_t>(given.number("max-size", 0, SIZE_MAX).value_or(1 << 30));
    result = new cpabe_decryptor{common, {std::move(keyring), std::move(signers), most_bytes}};
  });
}

void cpabe_decryptor_free(cpabe_decryptor* decryptor) { delete decryptor; }

cpabe_status cpabe_decrypt(cpabe_decryptor* decryptor, const void* data, std::size_t size,
                           cpabe_buffer* output, cpabe_buffer* facts, cpabe_error** error) {
  clear_output(output);
  clear_output(facts);
  return Call::run(error, [&](Call& call) {
    const Context& context = call.begin(required(decryptor, "decryptor").options);
    required(output, "output");
    io::BytesSource in(bytes_at(data, size));
    OutputBuffer out(size, decryptor->operation.most_bytes());
    hand_over_signer(decryptor->operation.decrypt_stream(context, in, out), facts);
    out.hand_over(output);
  });
}

cpabe_status cpabe_decrypt_batch(cpabe_decryptor* decryptor, cpabe_record* records,
                                 std::size_t count) {
  return run_batch(decryptor, records, count, ciphertext_of, &ops::Decryptor::decrypt_some);
}

cpabe_status cpabe_decrypt_stream(cpabe_decryptor* decryptor, cpabe_read_fn* reader, void* source,
                                  cpabe_write_fn* writer, void* sink, cpabe_buffer* facts,
                                  cpabe_error** error) {
  clear_output(facts);
  const auto work = [&](Call& call) {
    const Context& context = call.begin(required(decryptor, "decryptor").options);
    CallbackSource in(call, reader, source);
    CallbackSink out(call, writer, sink);
    hand_over_signer(decryptor->operation.decrypt_stream(context, in, out), facts);
  };
  return Call::run(error, work, Streams::yes);
}
