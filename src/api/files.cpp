// Checking a policy, and inspecting what is already encrypted.
#include "admin/inspect.hpp"
#include "api/keys.hpp"
#include "core/inspect.hpp"
#include "core/policy_check.hpp"

using namespace cpabe;
using namespace cpabe::api;

cpabe_status cpabe_check_policy(const char* policy, cpabe_key* const* keys, std::size_t count,
                                const cpabe_options* options, cpabe_buffer* facts,
                                cpabe_error** error) {
  clear_output(facts);
  return Call::run(error, [&](Call& call) {
    const Context& context = call.begin_delaying_forks(GivenOptions(options, {}).common());
    const ops::PolicyText text{&required(policy, "policy")};
    const GivenKeys sorted = GivenKeys::public_and_secret(keys, count);
    std::vector<const format::SecretKey*> secret_keys;
    for (const cpabe_key* key : sorted.secret_keys) secret_keys.push_back(&key->secret_key.value());
    const Json found = {
        {"policy", to_string(check_policy(context, text, sorted.public_keys, secret_keys))}};
    OutputBuffer(bytes_of(to_line(found))).hand_over(facts);
  });
}

cpabe_status cpabe_inspect(cpabe_read_fn* reader, void* source, const cpabe_options* options,
                           cpabe_buffer* facts, cpabe_error** error) {
  clear_output(facts);
  const auto work = [&](Call& call) {
    const GivenOptions given(options, {"passphrase"});
    // On one thread the callback can be called directly, which is most of the time for a header.
    CommonOptions common = given.common();
    common.threads = std::make_shared<ThreadBudget>(1);
    const Context& context = call.begin(std::move(common));
    CallbackSource in(call, reader, source);
    const auto found = ops::inspect(context, in, "the input",
                                    given.has_passphrase() ? given.ask_passphrase() : nullptr);
    OutputBuffer(bytes_of(to_line(found.at(0).with_kind()))).hand_over(facts);
  };
  return Call::run(error, work);
}
