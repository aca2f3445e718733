// Rewrapping streams and batches.
#include "api/batches.hpp"
#include "api/keys.hpp"
#include "core/records/rewrapper.hpp"

using namespace cpabe;
using namespace cpabe::api;

namespace {

// Calls work(context, rewrapper).
template <class Work>
void with_rewrapper(Call& call, cpabe_key* const* keys, std::size_t count,
                    const cpabe_options* options, Work work) {
  const GivenOptions given(options,
                           {"rekey", "allow-wider", "allow-drop", "allow-readmit", "insecure"});
  const Context& context = call.begin_delaying_forks(given.common());
  const ops::RewrapOptions wanted{.rekey = given.flag("rekey"),
                                  .insecure = given.flag("insecure"),
                                  .allowed = {given.flag("allow-wider"), given.flag("allow-drop"),
                                              given.flag("allow-readmit")}};
  const GivenKeys sorted = GivenKeys::public_and_secret(keys, count);
  const auto secret_keys = sorted.shared_keyring();
  const auto recipients = sorted.shared_recipients(context);
  work(context, ops::Rewrapper(*secret_keys, *recipients, wanted));
}

}  // namespace

cpabe_status cpabe_rewrap_with_context(const char* policy, const cpabe_bytes* context,
                                       cpabe_key* const* keys, std::size_t count,
                                       const cpabe_options* options, cpabe_read_fn* reader,
                                       void* source, cpabe_write_fn* writer, void* sink,
                                       cpabe_error** error) {
  const auto work = [&](Call& call) {
    with_rewrapper(call, keys, count, options, [&](const Context& around, const auto& rewrapper) {
      CallbackSource in(call, reader, source);
      CallbackSink out(call, writer, sink);
      rewrapper.rewrap_stream(around, {{}, optional_text(policy), context_at(context)}, in, out);
    });
  };
  return Call::run(error, work, Streams::yes);
}

cpabe_status cpabe_rewrap(const char* policy, cpabe_key* const* keys, std::size_t count,
                          const cpabe_options* options, cpabe_read_fn* reader, void* source,
                          cpabe_write_fn* writer, void* sink, cpabe_error** error) {
  return cpabe_rewrap_with_context(policy, nullptr, keys, count, options, reader, source, writer,
                                   sink, error);
}

cpabe_status cpabe_rewrap_batch(cpabe_key* const* keys, std::size_t key_count,
                                const cpabe_options* options, cpabe_record* records,
                                const cpabe_bytes* contexts, std::size_t count) {
  const auto work = [&](Call& call, Batch& batch) {
    with_rewrapper(call, keys, key_count, options,
                   [&](const Context& around, const auto& rewrapper) {
                     batch.convert(around, 2 * ops::microseconds_for_a_header,
                                   std::bind_front(&ops::Rewrapper::rewrap_some, &rewrapper));
                   });
  };
  return Batch::run(Batch::Kind::rewrapping, records, contexts, count, work);
}
