// The parts of the library that know paths, besides the authority's.
#include "admin/inspect.hpp"
#include "api/keys.hpp"
#include "api/surroundings.hpp"
#include "core/inspect.hpp"
#include "files/data_key_directory.hpp"
#include "files/io/input_file.hpp"
#include "files/public_keys.hpp"
#include "files/state_directory.hpp"
#include "files/vault/directory.hpp"
#include "files/watching.hpp"
#include "platform/environment.hpp"

namespace cpabe::api {
namespace {

// The key that is in its file now, if that is another of the same authority and holder. A file that
// is half written, or has become someone else's, renews nothing.
std::optional<format::SecretKey> renewal_of(const cpabe_key& key) {
  if (!key.file) return {};
  const auto status = os::status_of(key.file->path);
  if (!status || !status->is_regular() || is_unchanged(key.file->status, status)) return {};
  const format::Holder& before = key.secret_key.value().holder.value();
  try {
    format::SecretKey now = ops::load_secret_key(key.file->path);
    if (now.parameters.fingerprint() != key.fingerprint || !now.holder ||
        now.holder->name != before.name || now.holder->person != before.person) {
      return {};
    }
    ops::unlock_by(key.file->ask, now, key.name);
    return now;
  } catch (const Error& error) {
    if (error.reason() == Reason::system) throw;
    return {};
  }
}

}  // namespace

std::shared_ptr<ops::Memory> users_memory() {
  const auto directory = os::state_directory();
  return directory ? std::make_shared<ops::StateDirectory>(*directory) : nullptr;
}

std::shared_ptr<ops::DataKeyStore> data_keys_at(const std::string& path, StoreUse use) {
  auto directory = std::make_shared<ops::DataKeyDirectory>(os::typed_path(path));
  if (use == StoreUse::writing) directory->create();
  return directory;
}

std::shared_ptr<ops::VaultStorage> vault_at(const std::string& path) {
  return std::make_shared<ops::VaultDirectory>(path);
}

std::shared_ptr<ops::LiveKeys> with_renewals(const GivenKeys& given) {
  given.require_secret_key();
  std::vector<cpabe_key> copies;
  ops::Strings paths;
  for (const cpabe_key* const key : given.secret_keys) {
    copies.push_back(*key);
    if (key->file && os::is_regular_file(key->file->path)) paths.push_back(key->file->path);
  }
  // While a file is being written, its last renewal stays in use.
  auto load = [copies = std::move(copies), renewals = std::vector<std::optional<format::SecretKey>>(
                                               given.secret_keys.size())]() mutable {
    ops::Keyring keys(already_unlocked);
    for (std::size_t i = 0; i < copies.size(); ++i) {
      auto& renewal = renewals[i];
      if (auto found = renewal_of(copies[i])) renewal = std::move(found);
      if (renewal) keys.add(*renewal, copies[i].name);
      keys.add(copies[i].secret_key.value(), copies[i].name);
    }
    return keys;
  };
  auto reread = ops::watch_keys(paths, load);
  return std::make_shared<ops::LiveKeys>(load(), std::move(reread));
}

}  // namespace cpabe::api

using namespace cpabe;
using namespace cpabe::api;

cpabe_status cpabe_key_load(const char* path, const cpabe_options* options, cpabe_key** key,
                            cpabe_error** error) {
  return make_key(options, key, error, [&](const GivenOptions& given) {
    const std::string name = path_at(path, "path");
    if (!kind_field(format::identify(bytes_of(name))).empty()) {
      throw invalid_argument(
          "the path is the text of a key or of another file; give that as bytes");
    }
    const Origin origin = Origin{io::InputFile::shown(name), ops::watch_file(name)};
    return concerning(origin.name, [&] {
      io::InputFile file(name);
      cpabe_key read = read_any_key(file, origin, given);
      if (read.kind == format::FileKind::user_key && origin.reread) {
        read.file = KeyFile{ops::lasting_path(name), file.status(), given.ask_passphrase()};
      }
      return read;
    });
  });
}

cpabe_status cpabe_inspect(cpabe_read_fn* reader, void* source, const cpabe_options* options,
                           cpabe_buffer* facts, cpabe_error** error) {
  clear_output(facts);
  const auto work = [&](Call& call) {
    const GivenOptions given(options, {"passphrase"});
    // On one thread the callback can be called directly, which is most of the time for a header.
    CommonOptions common = given.common();
    common.threads = std::make_shared<ThreadBudget>(1);
    const Context& context = call.begin(std::move(common));
    CallbackSource in(call, reader, source);
    const auto found = ops::inspect(context, in, "the input",
                                    given.has_passphrase() ? given.ask_passphrase() : nullptr);
    OutputBuffer(bytes_of(to_line(found.at(0).with_kind()))).hand_over(facts);
  };
  return Call::run(error, work);
}
