// Checking a policy, and rewrapping and inspecting what is already encrypted.
#include "admin/inspect.hpp"
#include "api/keys.hpp"
#include "core/inspect.hpp"
#include "core/policy_check.hpp"
#include "core/records/live_recipients.hpp"
#include "files/rewrap.hpp"

using namespace cpabe;
using namespace cpabe::api;

namespace {

GivenKeys public_and_secret(cpabe_key* const* keys, std::size_t count) {
  using enum format::FileKind;
  return {keys, count, {public_key, user_key, master_key}, "a public key or a key that decrypts"};
}

}  // namespace

cpabe_status cpabe_check_policy(const char* policy, cpabe_key* const* keys, std::size_t count,
                                const cpabe_options* options, cpabe_buffer* facts,
                                cpabe_error** error) {
  clear_output(facts);
  return Call::run(error, [&](Call& call) {
    const Context& context = call.begin(GivenOptions(options, {}).common());
    const ops::PolicyText text{&required(policy, "policy")};
    const GivenKeys sorted = public_and_secret(keys, count);
    std::vector<const format::SecretKey*> secret_keys;
    for (const cpabe_key* key : sorted.secret_keys) secret_keys.push_back(&key->secret_key.value());
    const Json found = {
        {"policy", to_string(check_policy(context, text, sorted.public_keys, secret_keys))}};
    OutputBuffer(bytes_of(to_line(found))).hand_over(facts);
  });
}

cpabe_status cpabe_rewrap(const char* policy, cpabe_key* const* keys, std::size_t count,
                          const cpabe_options* options, cpabe_read_fn* reader, void* source,
                          cpabe_write_fn* writer, void* sink, cpabe_error** error) {
  const auto work = [&](Call& call) {
    const GivenOptions given(options, {"rekey", "allow-wider", "force"});
    const Context& context = call.begin(given.common());
    ops::RewrapRequest request;
    request.rekey = given.flag("rekey");
    request.allow_wider = given.flag("allow-wider");
    request.force = given.flag("force");
    const GivenKeys sorted = public_and_secret(keys, count);
    ops::Keyring keyring = sorted.keyring();
    const auto recipients =
        ops::LiveRecipients(context, sorted.public_keys, {}).now(context, optional_text(policy));
    CallbackSource in(call, reader, source);
    CallbackSink out(call, writer, sink);
    rewrap_stream(context, keyring, *recipients, std::move(request), in, out);
  };
  return Call::run(error, work, Streams::yes);
}

cpabe_status cpabe_inspect(cpabe_read_fn* reader, void* source, const cpabe_options* options,
                           cpabe_buffer* facts, cpabe_error** error) {
  clear_output(facts);
  const auto work = [&](Call& call) {
    const GivenOptions given(options, {"passphrase"});
    const Context& context = call.begin(given.common());
    CallbackSource in(call, reader, source);
    const auto found = ops::inspect(context, in, "the input",
                                    given.has_passphrase() ? given.ask_passphrase() : nullptr);
    OutputBuffer(bytes_of(to_line(found.at(0).with_kind()))).hand_over(facts);
  };
  return Call::run(error, work, Streams::yes);
}
