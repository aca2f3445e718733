// A ledger.
#include "authority/ledger.hpp"

#include "format/stored_values.hpp"
#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {
namespace {

std::optional<authority::Ledger> ledger_in(ByteView bytes) {
  MemorySource file(bytes, false);
  std::optional<authority::Ledger> ledger;
  accepts([&] { ledger = authority::Ledger::read_unverified(file, "ledger"); });
  return ledger;
}

}  // namespace

void fuzz_ledger(ByteView input) {
  const auto ledger = ledger_in(input);
  if (!ledger) return;
  promise(ledger->fingerprint().size() == 2 * sizeof(Digest), "it is some authority's");
  for (const format::Holder& key : ledger->keys()) {
    promise(key.credentials.serial <= ledger->highest_serial(), "no serial is handed out twice");
    if (!key.name) continue;
    const auto theirs = ledger->keys_of(*key.name);
    promise(std::count(theirs.begin(), theirs.end(), &key) == 1, "a key is found by its name");
  }
  const policy::RangeSet& revoked = ledger->state().revoked;
  promise(format::read_serials(format::to_json(revoked)) == revoked, "it can be published");

  if (input[0] != '{' || input[1] == 0 || input.back() != '\n') return;
  Bytes torn(input.begin(), input.end());
  append(torn, input.first(std::min<std::size_t>(input.size() % 40, text_of(input).find('}'))));
  torn.resize(torn.size() + input.size() % 3);
  const auto after = ledger_in(torn);
  promise(
      after && after->state() == ledger->state() && after->keys().size() == ledger->keys().size(),
      "a torn last line changes nothing");
}

}  // namespace cpabe::fuzz
