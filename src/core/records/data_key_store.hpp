// Where data keys are kept: a directory, a table, a broker's retained messages.
#pragma once

#include <functional>
#include <mutex>

#include "format/file_kind.hpp"
#include "format/record/record_cipher.hpp"

namespace cpabe::ops {

// The largest header and statement fit in this, even in armor.
inline constexpr std::size_t max_data_key_file = 2 * format::max_document_bytes;

// It is not trusted. It is called only on the thread that has called an Encryptor or a Decryptor,
// and with none of their locks held.
class DataKeyStore {
 public:
  virtual ~DataKeyStore() = default;

  // `id` is in hex. The file is durable when this returns, and has replaced nothing.
  virtual void put(const std::string& id, ByteView file) = 0;
  // Nothing if it is not there.
  virtual std::optional<SecretBytes> get(const std::string& id) = 0;
  // For one that has just been put: a test of whether it has been removed or replaced since. A
  // writer asks before each group of records, so a store that cannot tell cheaply gives none.
  virtual std::function<bool()> watch(const std::string& /*id*/) const { return {}; }
  virtual std::string shown(const std::string& id) const = 0;  // how messages call that data key

  // Is held while a data key is made, so that many threads do not each make one for a policy. A
  // store that runs a program's own code cannot have threads wait for it, and gives no lock.
  virtual std::unique_lock<std::mutex> take_turn() { return {}; }
};

}  // namespace cpabe::ops
