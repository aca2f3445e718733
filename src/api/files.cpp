// Checking a policy, and rewrapping and inspecting what is already encrypted.
#include "admin/inspect.hpp"
#include "api/keys.hpp"
#include "core/inspect.hpp"
#include "core/policy_check.hpp"
#include "core/records/live_recipients.hpp"
#include "core/rewrapping.hpp"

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
    const GivenOptions given(options,
                             {"rekey", "allow-wider", "allow-drop", "allow-readmit", "insecure"});
    const Context& context = call.begin(given.common());
    const ops::RewrapOptions wanted{.rekey = given.flag("rekey"),
                                    .insecure = given.flag("insecure"),
                                    .allowed = {given.flag("allow-wider"), given.flag("allow-drop"),
                                                given.flag("allow-readmit")}};
    const GivenKeys sorted = public_and_secret(keys, count);
    ops::Keyring keyring = sorted.keyring();
    const auto recipients =
        ops::LiveRecipients(context, sorted.public_keys, {}).now(context, optional_text(policy));
    CallbackSource in(call, reader, source);
    CallbackSink out(call, writer, sink);
    const UseThreads use(context.threads);
    const auto now = std::max<std::int64_t>(context.clock.now().time_since_epoch().count(), 0);
    ops::Rewrapping(context, in, keyring, *recipients, wanted)
        .filter(out, static_cast<std::uint64_t>(now));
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
