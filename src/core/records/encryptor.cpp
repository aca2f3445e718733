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
                     EncryptOptions options, DataKeyOptions data_keys)
    : recipients_(context, std::move(keys), std::move(bounds)), options_(std::move(options)) {
  if (!options_.insecure) recipients_.now(context, {})->require_secure();
  if (options_.sender) check_sender(context, *options_.sender, *recipients_.now(context, {}));
  if (data_keys.store) data_keys_.emplace(recipients_, options_, std::move(data_keys));
}

EncryptOptions Encryptor::options_for(const RecordInput& record) const {
  EncryptOptions options = options_;
  options.binding = record.binding();
  return options;
}

std::size_t Encryptor::encrypt_some(const Context& context, std::span<const RecordInput> records,
                                    std::span<RecordResult> results) {
  const UseThreads use(context.threads);
  if (data_keys_) return data_keys_->encrypt_some(context, records, results);
  std::deque<PlannedRecord> group;
  std::vector<Recipients::Unfilled> unfilled;
  for (GroupSize size; group.size() < records.size() && size.has_room(); ++size.records) {
    const RecordInput& record = records[size.records];
    RecordResult& result = results[size.records];
    PlannedRecord& planned = group.emplace_back(PlannedRecord{result.context_within(context)});
    result.attempt([&] {
      planned.recipients = recipients_.with_a_policy(planned.context, record.policy);
      Encryption& encryption =
          planned.encryption.emplace(planned.context, *planned.recipients, options_for(record));
      size.bytes += encryption.header().checked_size() + record.bytes.size();
      size.rows += encryption.header().rows();
      unfilled.push_back(encryption.unfilled());
    });
  }

  Recipients::fill_each(unfilled);
  for (std::size_t i = 0; i < group.size(); ++i) {
    results[i].attempt([&] {
      io::BytesSource in(records[i].bytes);
      RecordSink out(results[i].bytes);
      group[i].encryption.value().write(in, out);
    });
  }
  return group.size();
}

void Encryptor::encrypt_stream(const Context& context, const RecordInput& about, io::Source& in,
                               io::Sink& out) {
  const UseThreads use(context.threads);
  encrypting(context, about, in, out).run();
}

Flow Encryptor::encrypting(const Context& context, const RecordInput& about, io::Source& in,
                           io::Sink& out) {
  const auto recipients = recipients_.with_a_policy(context, about.policy);
  const auto encryption = std::make_shared<Encryption>(context, *recipients, options_for(about));
  return encryption->writing(in, out).keeping(encryption).keeping(recipients);
}

}  // namespace cpabe::ops
