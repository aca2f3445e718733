// Streams for a caller that cannot wait: it has each job run once that job's input has come.
#include "api/batches.hpp"
#include "api/ciphers.hpp"
#include "api/javascript/native/host.hpp"
#include "api/vaults.hpp"
#include "core/vault/selection.hpp"

using namespace cpabe;
using namespace cpabe::api;

// The handle that it was begun with must outlive it.
struct cpabe_js_stream {
  CommonOptions options;
  Context context;  // operations keep a reference to it
  HostSource in{};
  HostSink out = {};
  ops::VaultEntry entry = {};
  Flow flow = {};
};

namespace {

// Calls begin(stream) for its flow. If that finds too little input, it is simply called again
// later.
template <class Handle, class Begin>
cpabe_status begin_stream(Handle* handle, cpabe_js_stream** stream, cpabe_error** error,
                          Begin begin) {
  clear_output(stream);
  return Call::run(error, [&](Call& call) {
    const CommonOptions& options = required(handle, "handle").options;
    std::unique_ptr<cpabe_js_stream> made(new cpabe_js_stream{options, call.begin(options)});
    made->flow = begin(*made);
    required(stream, "stream") = made.release();
  });
}

}  // namespace

CPABE_EXPORT cpabe_status cpabe_js_begin_encrypting(cpabe_encryptor* encryptor, const char* policy,
                                                    const cpabe_bytes* context,
                                                    cpabe_js_stream** stream, cpabe_error** error) {
  return begin_stream(encryptor, stream, error, [&](cpabe_js_stream& own) {
    return encryptor->operation.encrypting(
        own.context, {{}, optional_text(policy), context_at(context)}, own.in, own.out);
  });
}

CPABE_EXPORT cpabe_status cpabe_js_begin_decrypting(cpabe_decryptor* decryptor,
                                                    const cpabe_bytes* context, cpabe_buffer* facts,
                                                    cpabe_js_stream** stream, cpabe_error** error) {
  return begin_stream(decryptor, stream, error, [&](cpabe_js_stream& own) {
    ops::SharedJson signer;
    Flow flow = decryptor->operation.decrypting(own.context, {.context = context_at(context)},
                                                own.in, own.out, signer);
    hand_over_signer(signer, facts);
    return flow;
  });
}

// `is_held_back` says that the caller releases nothing before the stream has ended.
CPABE_EXPORT cpabe_status cpabe_js_begin_reading(cpabe_vault* vault, const char* path,
                                                 int is_held_back, cpabe_js_stream** stream,
                                                 cpabe_error** error) {
  return begin_stream(vault, stream, error, [&](cpabe_js_stream& own) {
    own.entry = vault->view.find_file(ops::path_in_vault(&required(path, "path")));
    return is_held_back != 0 ? vault->view.writing_unnamed(own.entry, own.out)
                             : vault->view.writing(own.entry, own.out);
  });
}

CPABE_EXPORT std::size_t cpabe_js_stream_appetite(const cpabe_js_stream* stream) {
  return stream->flow.appetite();
}

CPABE_EXPORT cpabe_status cpabe_js_stream_step(cpabe_js_stream* stream, int* more,
                                               cpabe_error** error) {
  return Call::run(error, [&](Call& call) {
    stream->context.on_warning = call.begin(stream->options).on_warning;
    *more = stream->flow.step() ? 1 : 0;
  });
}

CPABE_EXPORT void cpabe_js_stream_free(cpabe_js_stream* stream) { delete stream; }
