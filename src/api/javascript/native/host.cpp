#include "api/javascript/native/host.hpp"

#include <cstdlib>
#include <map>

#include "api/keys.hpp"
#include "api/surroundings.hpp"
#include "base/text.hpp"

#define CPABE_IMPORT(name) extern "C" __attribute__((import_module("host"), import_name(#name)))

// Sizes and positions are doubles, which are exact up to 2^53. A result of -1 means that it is not
// there. A text that comes back is from malloc, or is null.
CPABE_IMPORT(read) int host_read(const char* name, double position, void* out, std::size_t size);
CPABE_IMPORT(write) void host_write(const void* data, std::size_t size);
CPABE_IMPORT(sizeOf) double host_size_of(const char* name);
CPABE_IMPORT(namesIn) char* host_names_in(const char* folder);  // with '/' between them
CPABE_IMPORT(keep) void host_keep_data_key(const char* id, const void* data, std::size_t size);
CPABE_IMPORT(warn) void host_warn(const char* message);
CPABE_IMPORT(recall) char* host_recall(const char* name);
CPABE_IMPORT(stampOf) double host_stamp_of(const char* name);

namespace cpabe::api {
namespace {

std::optional<std::string> taken(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  return owned ? std::optional<std::string>(text) : std::nullopt;
}

class HostVault final : public ops::VaultStorage {
 public:
  explicit HostVault(std::string name) : name_(std::move(name)) {}

  ops::Strings names_in(const std::string& folder) override {
    const std::string all = taken(host_names_in(folder.c_str())).value_or("");
    const auto names = split(all, '/');
    return {names.begin(), names.end()};
  }

  std::unique_ptr<io::Source> open(const std::string& file) override {
    const double size = host_size_of(file.c_str());
    if (size < 0) return nullptr;
    return std::make_unique<HostSource>(file, static_cast<std::uint64_t>(size));
  }

  std::string shown(const std::string& file) const override {
    return printable(file.empty() ? name_ : file);
  }

 private:
  std::string name_;
};

// It reads the user's state directory where there is one. JavaScript has no lock that the command
// would respect, so its own changes lie over what is stored, for as long as the program runs.
class HostMemory final : public ops::Memory {
 public:
  Entry read(const std::string& name, std::uint64_t from) override {
    Entry entry = taken(host_recall(name.c_str()));
    for (const auto& next : changes_[name]) entry = next(entry);
    if (!entry || from == 0) return entry;
    return entry->substr(std::min<std::uint64_t>(from, entry->size()));
  }

  std::uint64_t stamp(const std::string& name) override {
    return static_cast<std::uint64_t>(host_stamp_of(name.c_str())) + changes_[name].size();
  }

  void change(const std::string& name, const std::function<Entry(const Entry&)>& next) override {
    changes_[name].push_back(next);
  }

  void append(const std::string& name, const std::string& text) override {
    change(name, [text](const Entry& before) { return before.value_or("") + text; });
  }

  std::vector<std::string> names_in(const std::string& /*group*/) override { return {}; }
  bool can_remember() override { return false; }
  void stop_remembering() override {}
  std::string shown(const std::string& name) const override {
    return name + " in cpabe's state directory";
  }

 private:
  std::map<std::string, std::vector<std::function<Entry(const Entry&)>>> changes_;
};

}  // namespace

std::size_t HostSource::read_some(MutableBytes out) {
  const int count =
      host_read(name_.c_str(), static_cast<double>(position_), out.data(), out.size());
  if (count < 0) throw CallbackFailed{"more input is needed than has come"};
  position_ += count;
  return count;
}

std::optional<std::uint64_t> HostSource::remaining() const {
  return size_ ? std::optional(*size_ - std::min(*size_, position_)) : std::nullopt;
}

void HostSink::write(ByteView bytes) {
  if (!bytes.empty()) host_write(bytes.data(), bytes.size());
}

std::shared_ptr<ops::Memory> users_memory() {
  static const auto memory = std::make_shared<HostMemory>();
  return memory;
}

std::shared_ptr<ops::DataKeyStore> data_keys_at(const std::string& /*path*/, StoreUse /*use*/) {
  throw invalid_argument("data keys need a store of callbacks here");
}

std::shared_ptr<ops::VaultStorage> vault_at(const std::string& path) {
  return std::make_shared<HostVault>(path);
}

std::shared_ptr<ops::LiveKeys> with_renewals(const GivenKeys& given) {
  return std::make_shared<ops::LiveKeys>(given.keyring());
}

}  // namespace cpabe::api

CPABE_EXPORT void cpabe_js_options_pass_warnings(cpabe_options* options) {
  const auto pass = [](void*, const cpabe_error* warning) { host_warn(warning->message.c_str()); };
  cpabe_options_on_warning(options, pass, nullptr);
}

// The store of data keys is the same host: a data key is a file that is named by its id.
CPABE_EXPORT void cpabe_js_options_use_data_keys(cpabe_options* options) {
  const auto put = [](void*, const char* id, const void* data, std::size_t size,
                      std::size_t* count) {
    host_keep_data_key(id, data, *count = size);
    return 0;
  };
  const auto get = [](void*, const char* id, cpabe_write_fn* writer, void* sink) {
    const double size = host_size_of(id);
    if (size < 0) return 0;
    cpabe::Bytes file(
        static_cast<std::size_t>(std::min<double>(size, cpabe::ops::max_data_key_file + 1)));
    std::size_t count = cpabe::api::HostSource(id).read(file);
    return writer(sink, file.data(), count, &count);
  };
  cpabe_options_set_data_keys(options, put, get, nullptr);
}
