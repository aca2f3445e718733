#include "api/data_keys.hpp"

#include "api/arguments.hpp"
#include "api/surroundings.hpp"
#include "core/records/result.hpp"

namespace cpabe::api {
namespace {

// What a program's callback writes of a data key.
struct FetchedFile {
  SecretBytes bytes;
  bool is_cut = false;

  static int write(void* sink, const void* data, std::size_t size, std::size_t* count) noexcept {
    auto& file = *static_cast<FetchedFile*>(sink);
    try {
      // One byte past the limit shows that it is too large.
      const std::size_t room = ops::max_data_key_file + 1 - file.bytes.size();
      append(file.bytes, bytes_at(data, std::min(size, room)));
      required(count, "count") = size;
    } catch (const std::exception&) {
      file.is_cut = true;
    }
    return file.is_cut ? 1 : 0;
  }
};

class CallbackStore final : public ops::DataKeyStore {
 public:
  explicit CallbackStore(const cpabe_options::Store& callbacks) : callbacks_(callbacks) {}

  // A callback that does not set the count has failed, whatever it returns.
  void put(const std::string& id, ByteView file) override {
    std::size_t count = 0;
    const auto store = [&] {
      return callbacks_.put(callbacks_.user, id.c_str(), file.data(), file.size(), &count) == 0;
    };
    if (Call::current().ask_caller(store) && count == file.size()) return;
    throw Error(Reason::data_key_store_failed, "a new data key could not be stored");
  }

  std::optional<SecretBytes> get(const std::string& id) override {
    FetchedFile file;
    const auto fetch = [&] {
      return callbacks_.get(callbacks_.user, id.c_str(), FetchedFile::write, &file) == 0;
    };
    if (!Call::current().ask_caller(fetch) || file.is_cut) {
      throw Error(Reason::data_key_store_failed, "could not be read from its store");
    }
    return file.bytes.empty() ? std::nullopt : std::optional(std::move(file.bytes));
  }

  std::string shown(const std::string& id) const override { return "data key " + id; }

 private:
  cpabe_options::Store callbacks_;
};

}  // namespace

std::shared_ptr<ops::DataKeyStore> store_in(const GivenOptions& given, StoreUse use) {
  const std::optional<std::string> path = given.text("data-keys");
  if (const auto& callbacks = given.store()) {
    if (path) throw invalid_argument("both callbacks and a directory are given for the data keys");
    if (use == StoreUse::writing) required(callbacks->put, "put");
    if (use == StoreUse::reading) required(callbacks->get, "get");
    return std::make_shared<CallbackStore>(*callbacks);
  }
  return path ? data_keys_at(*path, use) : nullptr;
}

}  // namespace cpabe::api
