// A ledger: as it is, as lines that somebody adds to a signed one, and as lines that are signed.
#include "authority/ledger.hpp"

#include "base/text.hpp"
#include "files/loading.hpp"
#include "format/keys/key_files.hpp"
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

const format::SecretKey& ledger_master() {
  static const format::SecretKey master =
      ops::load_master_key(sample_path("waters/bls12-381/master.json"));
  return master;
}

// Each in a batch of its own.
std::vector<std::string> signed_lines(const std::vector<Json>& events) {
  const format::Parameters& parameters = ledger_master().parameters;
  const format::Signer signer(ledger_master().signing_seed());
  authority::LedgerGraph graph;
  std::vector<std::string> lines;
  for (const Json& event : events) {
    const std::string& line =
        lines.emplace_back(graph.sign({event}, {}, parameters.id(), signer)[0]);
    graph.add(authority::LedgerGraph::Entry::read(line, parse_json(line)), lines.size());
    graph.verify(parameters.id(), parameters.signing_key);
  }
  return lines;
}

std::optional<authority::Ledger> verified_ledger_of(const std::vector<std::string>& lines) {
  const format::Parameters& parameters = ledger_master().parameters;
  Json heading = format::document_of(format::FileKind::ledger, 2);
  heading["fingerprint"] = parameters.fingerprint();
  const std::string text = to_line(heading) + "\n" + joined(lines, "\n") + "\n";
  MemorySource file(bytes_of(text), false);
  std::optional<authority::Ledger> ledger;
  accepts([&] { ledger = authority::Ledger::read(file, "ledger", {parameters}); });
  return ledger;
}

// Serial 1 is in good standing, 2 is revoked and 3 is stopped. All last until day 90.
const std::vector<std::string>& honest_lines() {
  static const std::vector<std::string> lines = [] {
    namespace event = authority::event;
    std::vector<Json> events;
    event::Renew renewal{30, 90, {}};
    for (const std::uint64_t serial : {1U, 2U, 3U}) {
      events.push_back(event::to_json(event::Issue::of({"ana", {{}, serial}, 0}, 60)));
      renewal.serials.append(serial);
    }
    event::Publish publish{2, 40, std::nullopt, true, policy::RangeSet::of({{2, 2}})};
    publish.sets_lifetime = true;
    publish.lifetime = 60;
    events.push_back(event::to_json(renewal));
    events.push_back(event::to_json(event::Stop{40, policy::RangeSet::of({{3, 3}})}));
    events.push_back(event::to_json(publish));
    return signed_lines(events);
  }();
  return lines;
}

void check_that_added_lines_grant_nothing(const std::vector<std::string>& added,
                                          bool at_the_start) {
  std::vector<std::string> lines = honest_lines();
  lines.insert(at_the_start ? lines.begin() : lines.end(), added.begin(), added.end());
  const auto ledger = verified_ledger_of(lines);
  if (!ledger) return;
  const auto is_signed = [](const authority::LedgerKey& key) { return key.is_signed; };
  promise(std::count_if(ledger->keys().begin(), ledger->keys().end(), is_signed) == 3,
          "no added key is signed");
  promise(ledger->state().revoked.contains(2) && ledger->stopped().contains(3), "nobody is back");
  promise(!format::is_shorter(60, ledger->state().lifetime), "the lifetime is no longer");
  promise(!ledger->is_confirmed(1) && !ledger->successor_of(1), "nothing is confirmed");
  promise(ledger->expired_before(90, ledger->issued_serials()).empty(), "none retires sooner");
  promise(ledger->graph().missing().empty(), "no line seems to be missing");
}

void check_that_order_does_not_matter(const std::vector<std::string>& texts) {
  constexpr std::size_t most_signed = 12;
  std::vector<Json> events;
  for (const std::string& text : texts) {
    if (events.size() == most_signed) break;
    accepts([&] {
      events.push_back(authority::event::to_json(authority::event::read(parse_json(text))));
    });
  }
  std::vector<std::string> lines = signed_lines(events);
  const auto ledger = verified_ledger_of(lines);
  promise(ledger && ledger->graph().unsigned_lines().empty(), "what is signed verifies");
  const std::vector<std::string> in_order = lines;
  lines.insert(lines.begin(), in_order.rbegin(), in_order.rend());
  const auto mixed = verified_ledger_of(lines);
  promise(ledger && mixed && mixed->graph().heads() == ledger->graph().heads() &&
              mixed->state().revoked == ledger->state().revoked &&
              mixed->state().lifetime == ledger->state().lifetime &&
              mixed->stopped() == ledger->stopped() &&
              mixed->duplicate_serials() == ledger->duplicate_serials() &&
              mixed->expired_before(policy::last_day, mixed->issued_serials()) ==
                  ledger->expired_before(policy::last_day, ledger->issued_serials()),
          "neither the order of signed lines nor their repetition matters");
}

}  // namespace

void fuzz_ledger(ByteView input) {
  std::vector<std::string> events;
  for (const std::string_view line : split(text_of(input), '\n')) {
    if (line.find("\"event\"") != line.npos) events.emplace_back(line);
  }
  check_that_added_lines_grant_nothing(events, input.size() % 2 == 0);
  check_that_order_does_not_matter(events);

  const auto ledger = ledger_in(input);
  if (!ledger) return;
  promise(ledger->fingerprint().size() == 2 * sizeof(Digest), "it is some authority's");
  for (const authority::LedgerKey& key : ledger->keys()) {
    promise(key.serial <= ledger->highest_serial(), "no serial is handed out twice");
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
