// Data keys as the files DIRECTORY/ID.cpabe.
#pragma once

#include "core/records/data_key_store.hpp"

namespace cpabe::ops {

class DataKeyDirectory final : public DataKeyStore {
 public:
  // It need not exist yet: a reader may start before the first writer.
  explicit DataKeyDirectory(const std::string& path);

  // For a writer, which should fail at its start if it can store nothing.
  void create() const;

  void put(const std::string& id, ByteView file) override;
  std::optional<SecretBytes> get(const std::string& id) override;
  std::function<bool()> watch(const std::string& id) const override;
  std::string shown(const std::string& id) const override;
  std::unique_lock<std::mutex> take_turn() override { return std::unique_lock(making_); }

 private:
  std::string as_given_, path_;
  std::mutex making_;
};

}  // namespace cpabe::ops
