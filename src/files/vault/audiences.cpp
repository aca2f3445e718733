// Which part each policy has, and what a run may change about that.
#include "base/text.hpp"
#include "files/vault/mirror.hpp"

namespace cpabe::ops::mirroring {
namespace {

bool are_one_audience(const Protection& a, const Protection& b) {
  return !excess_over(a.access, b.access) && !excess_over(b.access, a.access);
}

void give_recipients(const Mirror& mirror, Part& part, Recipients recipients) {
  if (!mirror.request.form.insecure) recipients.require_secure();
  const Encryption trial(mirror.context, recipients, form_of_parts(mirror.request));
  trial.header().checked_size();
  part.planned = Protection::of(trial.header());
  part.policy = policy_of_part(part.planned.access);
  part.recipients = std::move(recipients);
}

// A part's header in the vault counts too, since rewrapping may have made it stricter. It alone
// counts for revocations, which rewrapping may have undone on purpose.
void check_replacing(const Part& part, const Protection& next, Allowed allowed) {
  if (part.present) Replacement(*part.present, next).check(allowed);
  allowed.readmit = part.present.has_value();
  if (part.written) Replacement(Protection::of(part.written->header), next).check(allowed);
}

// Whether it has been rewrapped to this audience. A forged header can then only save new keys for
// what is allowed to go there anyway.
bool was_rewrapped_to(const Mirror& mirror, const Part& part, const Protection& planned) {
  if (!part.written || !part.present || !are_one_audience(*part.present, planned)) return false;
  try {
    check_replacing(part, planned, mirror.request.allowed);
    return true;
  } catch (const Error&) {
    return false;
  }
}

// For a part of this user's whose policy no rule has any more, but whose entries stay.
// Rewrapping may have made that stricter, and nothing in the vault can make it wider.
void keep_own_policy(Mirror& mirror, Part& part) {
  Protection own = Protection::of(part.written.value().header);
  if (part.present && !excess_over(own.access, part.present->access)) own = *part.present;
  for (const Part& other : mirror.parts) {
    if (!other.recipients) continue;
    Part trial;
    Recipients recipients = other.recipients->with_policies_of(own.access);
    if (recipients.all().empty()) continue;
    give_recipients(mirror, trial, recipients);
    if (are_one_audience(trial.planned, own)) return give_recipients(mirror, part, recipients);
  }
}

bool is_up_to_date(const Mirror& mirror, const Part& part) {
  const Replacement replacement(part.present.value(), part.planned);
  return replacement.is_equivalent(false) && !replacement.change.readmits() &&
         are_one_audience(part.before().value(), part.planned) &&
         part.written.value().signer == signer_of_parts(mirror.request);
}

}  // namespace

EncryptOptions form_of_parts(const PutRequest& request) {
  return {.pad = true, .sender = request.form.sender, .binding = {format::Holds::vault_part}};
}

Digest signer_of_parts(const PutRequest& request) {
  const Sender& sender = request.form.sender;
  return sender ? Transcript("vault-signer").bytes(sender->certificate.key).digest() : Digest{};
}

PartIndex part_for(Mirror& mirror, const Recipients& recipients) {
  if (const auto known = mirror.part_by_recipients.find(&recipients);
      known != mirror.part_by_recipients.end())
    return known->second;
  Part fresh;
  give_recipients(mirror, fresh, recipients);
  std::deque<Part>& parts = mirror.parts;
  const auto has_that_audience = [&](const Part& part) {
    if (part.is_replaced) return false;
    return part.recipients ? are_one_audience(part.planned, fresh.planned)
                           : are_one_audience(part.before().value(), fresh.planned);
  };
  // Most are worded alike, which is much quicker to see.
  auto found = std::ranges::find_if(parts, [&](const Part& part) {
    return part.policy == fresh.policy && has_that_audience(part);
  });
  if (found == parts.end()) found = std::ranges::find_if(parts, has_that_audience);
  if (found == parts.end()) {
    found = std::ranges::find_if(parts, [&](const Part& part) {
      return !part.recipients && was_rewrapped_to(mirror, part, fresh.planned);
    });
  }
  const auto index = static_cast<PartIndex>(found - parts.begin());
  if (found == parts.end()) {
    parts.push_back(std::move(fresh));
  } else if (!found->recipients) {
    give_recipients(mirror, *found, recipients);
  }
  return mirror.part_by_recipients[&recipients] = index;
}

const std::optional<Error>& refusal_to_move(Mirror& mirror, PartIndex from, PartIndex to) {
  const auto [known, is_new] = mirror.refusals.try_emplace({from, to});
  if (!is_new || from == to) return known->second;
  try {
    // An entry that this run has stored is in a part that need not have been there before.
    const Part &old = mirror.parts[from], &next = mirror.parts[to];
    old.before() ? check_replacing(old, next.planned, mirror.request.allowed)
                 : Replacement(old.planned, next.planned).check(mirror.request.allowed);
  } catch (const Error& error) {
    known->second = error;
  }
  return known->second;
}

bool is_stricter(Mirror& mirror, PartIndex part, PartIndex than) {
  const auto access_of = [&](PartIndex index) {
    const Part& one = mirror.parts[index];
    return one.recipients ? one.planned.access : one.before().value().access;
  };
  const auto [known, is_new] = mirror.stricter.try_emplace({part, than});
  if (is_new) known->second = excess_over(access_of(part), access_of(than)).has_value();
  return known->second;
}

void check_parts(Mirror& mirror) {
  std::vector<bool> has_entries(mirror.parts.size());
  for (const Item* const item : mirror.order) {
    has_entries[item->wanted] = true;
    if (item->is_stored) has_entries[item->part] = true;
  }
  std::uint64_t lagging = 0;
  for (std::size_t i = 0; i < mirror.parts.size(); ++i) {
    Part& part = mirror.parts[i];
    if (!has_entries[i]) continue;
    if (!part.recipients && part.written) keep_own_policy(mirror, part);
    if (!part.recipients) continue;
    concerning(mirror.vault != nullptr ? mirror.vault->shown() : "", [&] {
      check_replacing(part, part.planned, mirror.request.allowed);
      // The other side of a conflict may know of more revocations.
      for (const Part& other : mirror.parts) {
        if (other.is_foreign && are_one_audience(other.present.value(), part.planned))
          check_replacing(other, part.planned, mirror.request.allowed);
      }
    });
    if (!part.listed || is_up_to_date(mirror, part)) continue;
    part.listed.reset();
    lagging += Replacement(part.present.value(), part.planned).change.revokes_more ? 1 : 0;
  }
  if (lagging == 0) return;
  mirror.context.note((mirror.request.dry_run ? "would shut" : "shutting") +
                      (" newly revoked keys out of " + counted(lagging, "part")));
}

}  // namespace cpabe::ops::mirroring
