#include "files/keys/delegate.hpp"

#include "files/output.hpp"
#include "format/file_kind.hpp"
#include "format/keys/key_making.hpp"
#include "format/stanza/identities.hpp"
#include "policy/explain.hpp"

namespace cpabe::ops {
namespace {

std::vector<policy::Attribute> subset(const std::vector<policy::Attribute>& held,
                                      const std::vector<policy::Attribute>& asked) {
  const policy::Holdings holdings(held);
  std::vector<policy::Attribute> chosen;
  for (const policy::Attribute& attribute : asked) {
    const std::size_t before = chosen.size();
    if (holdings.meets(policy::Leaf::of(attribute))) {
      chosen.push_back(attribute);
    } else if (attribute.value.kind == policy::Kind::flag) {
      std::copy_if(held.begin(), held.end(), std::back_inserter(chosen),
                   [&](const policy::Attribute& one) { return one.name == attribute.name; });
    }
    if (chosen.size() > before) continue;
    throw Error(Reason::attribute_not_held,
                "a key can delegate only what it holds, and the new key " +
                    holdings.shortfall(policy::Node::of(policy::Leaf::of(attribute))));
  }
  remove_repeats(chosen);
  return chosen;
}

// A negative part is only ever copied. Deriving it from what the new key lacks would let anybody
// delegate an attribute away.
std::vector<policy::Attribute> negative_subset(const policy::Credentials& parent,
                                               const std::vector<policy::Attribute>& asked) {
  std::vector<policy::Attribute> chosen;
  for (const policy::Attribute& attribute : asked) {
    const std::size_t before = chosen.size();
    std::ranges::copy_if(
        parent.lacks, std::back_inserter(chosen), [&](const policy::Attribute& one) {
          return attribute.value.kind == policy::Kind::flag ? one.name == attribute.name
                                                            : one == attribute;
        });
    if (chosen.size() > before) continue;
    throw Error(Reason::attribute_not_held,
                "a key can delegate only the parts that it has, and the new key " +
                    policy::Holdings(parent.attributes, parent.lacks)
                        .shortfall(policy::Node::of(policy::Leaf::negation_of(attribute))));
  }
  remove_repeats(chosen);
  return chosen;
}

}  // namespace

format::Holder delegate_key(const Context& context, Guard& guard, const DelegateRequest& request) {
  const UseThreads use(context.threads);
  const std::string& name = request.parent.name();
  format::SecretKey parent = request.parent.load(guard);
  if (!parent.holder) {
    throw wrong_kind(format::FileKind::master_key, "a user's key", Reason::not_a_user_key)
        .about(name);
  }
  format::require_attribute_based(*parent.parameters.scheme, "delegation");
  const policy::Reading reading{parent.parameters.letter_case, policy::DateOrder::unknown,
                                &context.clock};
  const auto asked = read_attributes(request.attributes, reading),
             negated = read_attributes(request.lacks, reading);
  const auto lacks =
      concerning(name, [&] { return negative_subset(parent.holder->credentials, negated); });
  const auto attributes =
      concerning(name, [&] { return subset(parent.holder->credentials.attributes, asked); });
  const policy::Day today = policy::today(context.clock);
  if (request.sink == nullptr) guard.check_output(request.output, request.replace);
  const io::OutputOptions options = secret_output(context, request.output, request.replace);

  request.unlock(parent, name);
  format::SecretKey key = concerning(name, [&] {
    // Fresh randomness hides only what lies in the groups, so a bad part would mark each delegate.
    check_in_full(parent);
    return delegate(parent, attributes, today, lacks);
  });
  if (const auto passphrase = request.new_passphrase()) key.protect(*passphrase);
  const SecretBytes text = write_secret_key(key);
  request.sink != nullptr ? request.sink->write(text)
                          : write_output(guard, request.output, text, options);
  return key.holder.value();
}

}  // namespace cpabe::ops
