// Checking a policy.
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
    const policy::Node tree = check_policy(context, text, sorted.public_keys, secret_keys);
    const Json found = {{"policy", to_string(tree)}, {"tree", ops::tree_json(tree, nullptr)}};
    OutputBuffer(bytes_of(to_line(found))).hand_over(facts);
  });
}
