#include "core/records/rewrapper.hpp"

#include "format/record/record_cipher.hpp"
#include "format/stanza/stored_stanza.hpp"

namespace cpabe::ops {
namespace {

constexpr std::size_t most_new_rows = 8 * rows_in_group;

struct RecordToRewrap {
  Context context;
  io::BytesSource source;
  std::unique_ptr<FileToRewrap> file = {};
  std::shared_ptr<const Recipients> recipients = {};
  std::optional<Rewrapping> rewrapping = {};
};

// What is in memory has no time of its own.
std::uint64_t modified_now(const Clock& clock) {
  return static_cast<std::uint64_t>(
      std::max<std::int64_t>(clock.now().time_since_epoch().count(), 0));
}

}  // namespace

RewrapOptions Rewrapper::options_for(const RecordInput& record) const {
  RewrapOptions options = options_;
  options.context = record.binding().context;
  return options;
}

void Rewrapper::rewrap_stream(const Context& context, const RecordInput& about, io::Source& in,
                              io::Sink& out) const {
  const UseThreads use(context.threads);
  const auto recipients = recipients_.now(context, about.policy);
  const auto keys = keys_.now();
  Rewrapping(context, in, *keys, *recipients, options_for(about))
      .filter(out, modified_now(context.clock));
}

std::size_t Rewrapper::rewrap_some(const Context& context, std::span<const RecordInput> records,
                                   std::span<RecordResult> results) const {
  const UseThreads use(context.threads);
  const auto keys = keys_.now();
  const std::uint64_t modified = modified_now(context.clock);
  std::deque<RecordToRewrap> group;
  std::vector<UnopenedFile*> unopened;
  for (GroupSize size; group.size() < records.size() && size.has_room(); ++size.records) {
    const RecordInput& record = records[size.records];
    RecordResult& result = results[size.records];
    RecordToRewrap& one = group.emplace_back(
        RecordToRewrap{result.context_within(context), io::BytesSource(record.bytes)});
    result.attempt([&] {
      if (format::begins_as_record(record.bytes)) {
        throw Error(Reason::record_without_header, "has no header of its own to rewrap",
                    "its data key has the access of all its records");
      }
      one.recipients = recipients_.now(one.context, record.policy);
      one.file = std::make_unique<FileToRewrap>(one.source);
      unopened.push_back(&one.file->unopened);
      size.rows += one.file->unopened.reader.header().contents().rows();
      size.bytes += record.bytes.size();
    });
  }
  UnopenedFile::open_together(*keys, unopened, Keyring::Purpose::replacing);

  // New headers can have far more rows than the old, so the group may end sooner than was thought.
  std::vector<Recipients::Unfilled> unfilled;
  GroupSize planned;
  for (; planned.records < group.size() && planned.rows < most_new_rows; ++planned.records) {
    RecordToRewrap& one = group[planned.records];
    results[planned.records].attempt([&] {
      Rewrapping& rewrapping =
          one.rewrapping.emplace(one.context, std::move(one.file), *keys, *one.recipients,
                                 options_for(records[planned.records]));
      if (!rewrapping.is_needed()) return;
      for (const auto& stanza : unfilled.emplace_back(rewrapping.unfilled(modified)).stanzas)
        planned.rows += rows_of(stanza);
    });
  }
  Recipients::fill_each(unfilled);
  for (std::size_t i = 0; i < planned.records; ++i) {
    results[i].attempt([&] {
      RecordSink out(results[i].bytes);
      group[i].rewrapping.value().filter(out, modified);
      results[i].is_changed = group[i].rewrapping.value().is_needed();
    });
  }
  return planned.records;
}

}  // namespace cpabe::ops
