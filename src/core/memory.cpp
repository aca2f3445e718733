#include "core/memory.hpp"

#include "base/text.hpp"

namespace cpabe::ops {
namespace {

KnownAuthority authority_in(const Context& context, const Digest& authority,
                            const Memory::Entry& entry) {
  if (!entry) return {};
  try {
    const Json document = parse_json(*entry);
    Fields fields(document, "the entry");
    return {ShutOut::read(fields), fields.boolean("created_here")};
  } catch (const Error&) {
    throw Error(Reason::memory_damaged, "is damaged, so a revocation may have been lost")
        .about(context.memory->shown(entry_of(authority)))
        .with_values({to_hex(authority)});
  }
}

KnownAuthority add_to_memory(const Context& context, const format::PublicKey& key, bool created) {
  const Digest authority = key.parameters.id();
  const auto with_key = [&](KnownAuthority known) {
    known.shut_out.doubt_days_after(std::max(policy::today(context.clock), key.state.date));
    known.shut_out.add(key.state);
    known.created_here = known.created_here || created;
    return known;
  };
  const KnownAuthority before = recall(context, authority);
  KnownAuthority now = with_key(before);
  if (now == before || context.memory == nullptr) return now;
  context.memory->change(entry_of(authority), [&](const Memory::Entry& entry) {
    now = with_key(authority_in(context, authority, entry));
    Json document = now.shut_out.to_json();
    document["created_here"] = now.created_here;
    return to_line(document) + "\n";
  });
  return now;
}

}  // namespace

std::string entry_of(const Digest& authority) {
  return std::string(authorities_group) + "/" + to_hex(authority) + ".json";
}

KnownAuthority recall(const Context& context, const Digest& authority) {
  if (context.memory == nullptr) return {};
  return authority_in(context, authority, context.memory->read(entry_of(authority)));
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
