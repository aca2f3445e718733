#include "core/records/data_key_writer.hpp"

#include <map>

#include "base/text.hpp"

namespace cpabe::ops {

DataKeyWriter::DataKeyWriter(LiveRecipients& recipients, EncryptOptions form,
                             DataKeyOptions options)
    : recipients_(recipients), form_(std::move(form)), options_(std::move(options)) {
  if (form_.compression_level || form_.armor) {
    throw Error(Reason::invalid, "records under data keys can be neither compressed nor armored",
                "leave that out, or do without data keys");
  }
  form_.binding = {format::Holds::data_key};
}

void DataKeyWriter::retire_all() {
  ++period_;
  without_policy_ = {};
  by_policy_.clear();
  bytes_in_use_ = 0;
}

// The recipients are another object after any change of a public key, of the memory or of the date.
void DataKeyWriter::retire_if_outdated(const Context& context) {
  auto current = recipients_.now(context, std::nullopt);
  const Clock::Time now = context.clock.now();
  const bool is_young = now >= period_start_ && now - period_start_ < options_.lifetime;
  if (current == recipients_of_period_ && is_young) return;
  retire_all();
  recipients_of_period_ = std::move(current);
  period_start_ = now;
}

DataKeyWriter::InUse* DataKeyWriter::in_use_for(Policy policy) {
  if (!policy) return &without_policy_;
  const auto found = by_policy_.find(*policy);
  return found != by_policy_.end() ? &found->second : nullptr;
}

DataKeyWriter::Cipher DataKeyWriter::take(Policy policy) {
  InUse* const key = in_use_for(policy);
  if (key == nullptr || key->records_left == 0) return nullptr;
  --key->records_left;
  return key->cipher;
}

DataKeyWriter::Cipher DataKeyWriter::make_and_store(const Context& context, Policy policy) {
  const auto recipients = recipients_.with_a_policy(context, policy);
  const Secret secret = random_secret();
  io::BytesSource contents(secret);
  SecretBytes file;
  RecordSink out(file);
  Encryption(context, *recipients, form_).write(contents, out);

  std::optional<format::RecordSigning> signing;
  if (form_.sender) {
    const format::Certificate& certificate = form_.sender->certificate;
    signing = {certificate.authority, certificate.key, form_.sender->signer()};
  }
  auto cipher = std::make_shared<StoredCipher>(secret, form_.pad, std::move(signing));
  // Its records would be lost with it, so nobody gets the cipher before this has returned.
  options_.store->put(to_hex(cipher->id()), file);
  cipher->has_changed = options_.store->watch(to_hex(cipher->id()));
  return cipher;
}

DataKeyWriter::Cipher DataKeyWriter::take_or_make(const Context& context, Policy policy) {
  // That is room for about 30,000 short policies.
  constexpr std::size_t most_bytes_in_use = std::size_t{32} << 20, bytes_of_a_key = 1024;
  const std::unique_lock turn = options_.store->take_turn();
  std::unique_lock lock(mutex_);
  if (Cipher cipher = take(policy)) return cipher;
  const std::uint64_t period = period_;
  lock.unlock();
  Cipher cipher = make_and_store(context, policy);
  lock.lock();
  // Another thread may have seen a revocation meanwhile, which later records must not miss.
  if (period != period_) return cipher;
  if (bytes_in_use_ > most_bytes_in_use) retire_all();
  bytes_in_use_ += bytes_of_a_key + policy.value_or("").size();
  (policy ? by_policy_[std::string(*policy)] : without_policy_) = {cipher,
                                                                   options_.most_records - 1};
  return cipher;
}

// A deleted data key is not stored again, since deleting it is a way to destroy its records. One
// that has been rewrapped may no longer have the policy that new records ask for.
void DataKeyWriter::drop_changed(std::span<const RecordInput> records, std::span<Cipher> ciphers) {
  std::map<const StoredCipher*, bool> has_changed;
  for (std::size_t i = 0; i < ciphers.size(); ++i) {
    if (!ciphers[i] || !ciphers[i]->has_changed) continue;
    const auto [known, is_new] = has_changed.try_emplace(ciphers[i].get());
    if (is_new) known->second = ciphers[i]->has_changed();
    if (!known->second) continue;
    const std::lock_guard lock(mutex_);
    InUse* const key = in_use_for(records[i].policy);
    if (key != nullptr && key->cipher == ciphers[i]) *key = {};
    ciphers[i] = nullptr;
  }
}

// One look at the public keys serves a whole group, since all its records have come before it.
void DataKeyWriter::choose_ciphers(const Context& context, std::span<const RecordInput> records,
                                   std::span<RecordResult> results, std::span<Cipher> ciphers) {
  attempt_for_all(results, [&] {
    const std::lock_guard lock(mutex_);
    retire_if_outdated(context);
    for (std::size_t i = 0; i < records.size(); ++i) {
      if (!results[i].error) ciphers[i] = take(records[i].policy);
    }
  });
  drop_changed(records, ciphers);
  std::map<Policy, Error> failures;  // so that a full disk does not cost a capsule for each record
  for (std::size_t i = 0; i < records.size(); ++i) {
    RecordResult& result = results[i];
    if (ciphers[i] || result.error) continue;
    const Policy& policy = records[i].policy;
    result.attempt([&] {
      if (failures.contains(policy)) throw Error(failures.at(policy));
      ciphers[i] = take_or_make(result.context_within(context), policy);
    });
    if (result.error) failures.emplace(policy, *result.error);
  }
}

std::size_t DataKeyWriter::encrypt_some(const Context& context,
                                        std::span<const RecordInput> records,
                                        std::span<RecordResult> results) {
  GroupSize size;
  for (; size.records < records.size() && size.has_room(); ++size.records) {
    const std::size_t bytes = records[size.records].bytes.size();
    size.bytes += bytes;
    if (bytes <= format::max_record_data) continue;
    results[size.records].attempt([] { throw record_too_large(format::max_record_data); });
  }
  std::vector<Cipher> ciphers(size.records);
  choose_ciphers(context, records.first(size.records), results.first(size.records), ciphers);

  // They do not outlive this call, so no fork and no clone of the machine uses them again.
  Bytes nonces(size.records * format::record_nonce_size);
  fill_random(nonces);
  for_each_record(size.records, microseconds_for_a_record(), [&](std::size_t i) {
    results[i].attempt([&] {
      const ByteView nonce(&nonces[i * format::record_nonce_size], format::record_nonce_size);
      results[i].bytes = ciphers[i]->seal(nonce, records[i].bytes, records[i].context);
    });
  });
  return size.records;
}

}  // namespace cpabe::ops
