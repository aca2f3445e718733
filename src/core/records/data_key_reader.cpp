#include "core/records/data_key_reader.hpp"

#include <map>

#include "base/text.hpp"

namespace cpabe::ops {
namespace {

std::size_t text_bytes_of(const Error& error) {
  std::size_t bytes = error.message().size() + error.advice().size() + error.detail().size();
  for (const std::string& value : error.values()) bytes += sizeof(std::string) + value.size();
  return bytes;
}

class DataKeySink final : public io::Sink {
 public:
  void write(ByteView bytes) override {
    if (bytes.size() > secret_.size() - size_) throw wrong_size();
    std::ranges::copy(bytes, secret_.data() + size_);
    size_ += bytes.size();
  }

  const Secret& secret() const {
    if (size_ != secret_.size()) throw wrong_size();
    return secret_;
  }

 private:
  static Error wrong_size() { return malformed("it does not hold the 32 bytes of a data key"); }

  Secret secret_{};
  std::size_t size_ = 0;
};

}  // namespace

DataKeyReader::Key DataKeyReader::open(const Context& context, ByteView file) const {
  io::BytesSource source(file);
  Decryption decryption(context, *keys_, source,
                        {.signers = signers_, .binding = {format::Holds::data_key}});
  if (decryption.header().payload.compressed) throw malformed("a data key cannot be compressed");
  DataKeySink contents;
  decryption.write(contents);
  std::optional<format::RecordSigning> signing;
  if (const format::Statement* const statement = decryption.statement()) {
    signing = {statement->certificate.authority, statement->certificate.key};
  }
  return std::make_shared<OpenKey>(
      OpenKey{{contents.secret(), decryption.header().payload.padded, std::move(signing)},
              json_of(decryption.signer())});
}

DataKeyReader::Key DataKeyReader::open_unless_refused_before(const Context& context,
                                                             ByteView file) {
  const Digest digest = Transcript("data-key-file").bytes(file).digest();
  std::unique_lock lock(mutex_);
  if (const Error* const known = refused_.find(digest)) throw Error(*known);
  lock.unlock();
  try {
    return open(context, file);
  } catch (const Error& error) {
    // What is in the store is no argument of the caller's, so a file of another kind is damage.
    const Error refusal =
        exit_code_for(error) == exit_usage
            ? Error(Reason::damaged, error.what(), "restore the data key from a backup")
            : error;
    lock.lock();
    // A failure of the system may pass.
    if (exit_code_for(error) != exit_failed) refused_.add(digest, refusal, text_bytes_of(refusal));
    throw Error(refusal);
  }
}

DataKeyReader::Key DataKeyReader::fetch(const Context& context, const format::DataKeyId& id) {
  const std::string name = to_hex(id);
  if (!store_) {
    throw Error(Reason::data_keys_needed,
                "is a record under the data key " + name + ", and no data keys are given");
  }
  return concerning(store_->shown(name), [&] {
    const std::optional<SecretBytes> file = store_->get(name);
    if (!file) {
      throw Error(Reason::no_data_key, "is not there, and the record needs this data key",
                  "try again once it has arrived, or check where the writer keeps its data keys");
    }
    if (file->size() > max_data_key_file) throw malformed("it is too large for a data key");
    Key key = open_unless_refused_before(context, *file);
    if (key->cipher.id() != id) {
      throw Error(Reason::damaged, "holds another data key than the one that it is named after",
                  "restore it from a backup");
    }
    const std::lock_guard lock(mutex_);
    open_.add(id, key, key->signer ? key->signer->size() : 0);
    return key;
  });
}

std::vector<DataKeyReader::Key> DataKeyReader::find_keys(const Context& context,
                                                         std::span<const RecordInput> records,
                                                         std::span<RecordResult> results) {
  std::vector<Key> keys(records.size());
  std::map<format::DataKeyId, std::vector<std::size_t>> missing;
  std::unique_lock lock(mutex_);
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (!format::begins_as_record(records[i].bytes)) continue;
    results[i].attempt([&] {
      const format::DataKeyId id = format::data_key_of(records[i].bytes);
      if (const Key* const known = open_.find(id)) {
        keys[i] = *known;
      } else {
        missing[id].push_back(i);
      }
    });
  }
  lock.unlock();
  // The store is asked once for a group, since all its records have come before that.
  for (const auto& entry : missing) {
    const std::size_t first = entry.second[0];
    results[first].attempt(
        [&] { keys[first] = fetch(results[first].context_within(context), entry.first); });
    for (const std::size_t i : std::span(entry.second).subspan(1)) {
      keys[i] = keys[first];
      results[i].error = results[first].error;
    }
  }
  return keys;
}

void DataKeyReader::decrypt(const Context& context, std::span<const RecordInput> records,
                            std::span<RecordResult> results, std::size_t most_bytes) {
  const std::vector<Key> keys = find_keys(context, records, results);
  const bool any_is_signed =
      std::ranges::any_of(keys, [](const Key& key) { return key && key->signer; });
  for_each_record(keys.size(), any_is_signed ? 40 : 0.5, [&](std::size_t i) {
    if (!keys[i]) return;
    results[i].attempt([&] {
      results[i].bytes = keys[i]->cipher.open(records[i].bytes, records[i].context);
      if (results[i].bytes.size() > most_bytes) throw record_too_large(most_bytes);
      results[i].signer = keys[i]->signer;
    });
  });
}

}  // namespace cpabe::ops
