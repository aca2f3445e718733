#include "core/memory.hpp"

#include "base/text.hpp"

namespace cpabe::ops {
namespace {

KnownAuthority authority_in(const Memory& memory, const Digest& authority,
                            const Memory::Entry& entry) {
  if (!entry) return {};
  try {
    const Json document = parse_json(*entry);
    Fields fields(document, "the entry");
    return {ShutOut::read(fields), fields.boolean("created_here")};
  } catch (const Error&) {
    throw Error(Reason::memory_damaged, "is damaged, so a revocation may have been lost")
        .about(memory.shown(entry_of(authority)))
        .with_values({to_hex(authority)});
  }
}

KnownAuthority with_state(KnownAuthority known, const format::PublishedState& state,
                          policy::Day today, bool created) {
  known.shut_out.doubt_days_after(std::max(today, state.date));
  known.shut_out.add(state);
  known.created_here = known.created_here || created;
  return known;
}

KnownAuthority add_to_memory(const Context& context, const format::PublicKey& key, bool created) {
  const Digest authority = key.parameters.id();
  const policy::Day today = policy::today(context.clock);
  const KnownAuthority before = recall(context, authority);
  const auto now = std::make_shared<KnownAuthority>(with_state(before, key.state, today, created));
  if (*now == before || context.memory == nullptr) return std::move(*now);
  Memory& memory = *context.memory;
  memory.change(entry_of(authority), [=, &memory, state = key.state](const Memory::Entry& entry) {
    *now = with_state(authority_in(memory, authority, entry), state, today, created);
    Json document = now->shut_out.to_json();
    document["created_here"] = now->created_here;
    return to_line(document) + "\n";
  });
  return *now;
}

}  // namespace

std::string entry_of(const Digest& authority) {
  return std::string(authorities_group) + "/" + to_hex(authority) + ".json";
}

KnownAuthority recall(const Context& context, const Digest& authority) {
  if (context.memory == nullptr) return {};
  return authority_in(*context.memory, authority, context.memory->read(entry_of(authority)));
}

KnownAuthority remember(const Context& context, const format::PublicKey& key) {
  return add_to_memory(context, key, false);
}

void remember_creation(const Context& context, const format::PublicKey& key) {
  add_to_memory(context, key, true);
}

std::uint64_t stamp_of(const Context& context, const Digest& authority) {
  return context.memory != nullptr ? context.memory->stamp(entry_of(authority)) : 0;
}

void tighten_by_memory(const Context& context, const KnownAuthority& known, format::PublicKey& key,
                       const std::string& name) {
  // An authority with a wrong clock would otherwise shut out valid keys here, long after it is set.
  constexpr policy::Day most_days_ahead = 7;
  const auto date = known.shut_out.date();
  if (date && *date > std::max(policy::today(context.clock), key.state.date) + most_days_ahead) {
    throw Error(Reason::memory_ahead,
                "you have used a public key of this authority that is dated " +
                    policy::format_date(*date) + ", well ahead of this one and of the clock")
        .about(name)
        .with_values({key.parameters.fingerprint()});
  }
  if (!known.shut_out.tighten(key.state)) return;
  context.note(
      name + " lacks revocations or expiry that you have seen from its authority; they count too");
}

}  // namespace cpabe::ops
