#include "core/records/encryptor.hpp"

namespace cpabe::ops {
namespace {

struct PlannedRecord {
  Context context;
  std::shared_ptr<const Recipients> recipients = {};
  std::optional<Encryption> encryption = {};
};

}  // namespace

Encryptor::Encryptor(const Context& context, WatchedPublicKeys keys, std::vector<PolicyText> bounds,
                     EncryptOptions options)
    : recipients_(context, std::move(keys), std::move(bounds)), options_(std::move(options)) {
  if (!options_.insecure) recipients_.now(context, {})->require_secure();
  if (options_.sender) check_sender(context, *options_.sender, *recipients_.now(context, {}));
}

std::shared_ptr<const Recipients> Encryptor::recipients_for(
    const Context& context, std::optional<std::string_view> policy) {
  if (policy || recipients_.has_bounds()) return recipients_.now(context, policy);
  throw Error(Reason::invalid, "no policy is given",
              "give one for this record, or one for all records");
}

std::size_t Encryptor::encrypt_some(const Context& context, std::span<const Plaintext> records,
                                    std::span<RecordResult> results) {
  const UseThreads use(context.threads);
  std::deque<PlannedRecord> group;
  std::vector<Recipients::Unfilled> unfilled;
  for (GroupSize size; group.size() < records.size() && size.has_room(); ++size.records) {
    const Plaintext& record = records[size.records];
    RecordResult& result = results[size.records];
    PlannedRecord& planned = group.emplace_back(PlannedRecord{result.context_within(context)});
    result.attempt([&] {
      planned.recipients = recipients_for(planned.context, record.policy);
      Encryption& encryption =
          planned.encryption.emplace(planned.context, *planned.recipients, options_);
      size.bytes += encryption.header().checked_size() + record.contents.size();
      size.rows += encryption.header().rows();
      unfilled.push_back(encryption.unfilled());
    });
  }

  Recipients::fill_each(unfilled);
  for (std::size_t i = 0; i < group.size(); ++i) {
    results[i].attempt([&] {
      io::BytesSource in(records[i].contents);
      RecordSink out(results[i].bytes);
      group[i].encryption.value().write(in, out);
    });
  }
  return group.size();
}

void Encryptor::encrypt_stream(const Context& context, std::optional<std::string_view> policy,
                               io::Source& in, io::Sink& out) {
  const auto recipients = recipients_for(context, policy);
  Encryption(context, *recipients, options_).write(in, out);
}

}  // namespace cpabe::ops
