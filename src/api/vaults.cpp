// Listing a vault, and reading its files at any place.
#include "api/vaults.hpp"
#include "api/keys.hpp"
#include "api/surroundings.hpp"
#include "base/text.hpp"
#include "core/inspect.hpp"
#include "core/vault/selection.hpp"

using namespace cpabe;
using namespace cpabe::api;

struct cpabe_vault_file {
  CommonOptions options;
  std::string name;  // how messages call it
  std::unique_ptr<format::SeekableObject> contents;
  std::mutex mutex = {};
};

std::unique_ptr<cpabe_vault> cpabe_vault::open(Call& call, const char* directory,
                                               cpabe_key* const* keys, std::size_t count,
                                               const cpabe_options* options) {
  const GivenOptions given(options, {"signed-by", "signer", "allow-revoked-signer"});
  const CommonOptions common = given.common();
  const Context& context = call.begin_delaying_forks(common);
  const GivenKeys sorted = GivenKeys::public_and_secret(keys, count);
  ops::Keyring keyring = sorted.keyring();
  const auto signers = sorted.demanded_signers(context, given);
  const auto storage = vault_at(path_at(directory, "directory"));
  return std::unique_ptr<cpabe_vault>(new cpabe_vault{
      common, storage, {context, *storage, keyring, {signers ? signers->now(context) : nullptr}}});
}

cpabe_status cpabe_vault_open(const char* directory, cpabe_key* const* keys, std::size_t count,
                              const cpabe_options* options, cpabe_vault** vault,
                              cpabe_error** error) {
  clear_output(vault);
  return Call::run(error, [&](Call& call) {
    cpabe_vault*& result = required(vault, "vault");
    auto opened = cpabe_vault::open(call, directory, keys, count, options);
    // A program would take some of the entries for all of them.
    if (!opened->view.faults().empty()) throw Error(opened->view.faults()[0]);
    result = opened.release();
  });
}

void cpabe_vault_free(cpabe_vault* vault) { delete vault; }

cpabe_status cpabe_vault_list(cpabe_vault* vault, const char* const* paths, std::size_t count,
                              cpabe_buffer* entries, cpabe_error** error) {
  clear_output(entries);
  return Call::run(error, [&](Call& call) {
    call.begin(required(vault, "vault").options);
    required(entries, "entries");
    const ops::VaultSelection selection(vault->view, texts_at(paths, count));
    if (!selection.faults().empty()) throw Error(selection.faults()[0]);
    OutputBuffer lines;
    selection.visit(
        [&](const ops::VaultEntry& entry, const ops::OpenedPart& part) {
          Json facts = ops::facts_about(entry, part.policy);
          if (part.signer) facts["signer"] = facts_about(*part.signer);
          lines.write(bytes_of(to_line(facts) + "\n"));
        },
        [](const std::string&, const Error& contested) { throw Error(contested); });
    lines.hand_over(entries);
  });
}

cpabe_status cpabe_vault_file_open(cpabe_vault* vault, const char* path, cpabe_vault_file** file,
                                   unsigned long long* size, cpabe_error** error) {
  clear_output(file);
  clear_output(size);
  return Call::run(error, [&](Call& call) {
    const Context& context = call.begin_delaying_forks(required(vault, "vault").options);
    cpabe_vault_file*& result = required(file, "file");
    const ops::VaultEntry entry =
        vault->view.find_file(ops::path_in_vault(&required(path, "path")));
    const UseThreads use(context.threads);
    result = new cpabe_vault_file{vault->options, printable(entry.path), vault->view.open(entry)};
    if (size != nullptr) *size = entry.size;
  });
}

cpabe_status cpabe_vault_file_read(cpabe_vault_file* file, unsigned long long offset, void* data,
                                   std::size_t size, std::size_t* count, cpabe_error** error) {
  clear_output(count);
  return Call::run(error, [&](Call& call) {
    call.begin_delaying_forks(required(file, "file").options);
    std::size_t& result = required(count, "count");
    const MutableBytes out(static_cast<std::uint8_t*>(data), bytes_at(data, size).size());
    const std::lock_guard lock(file->mutex);
    result = concerning(file->name, [&] { return file->contents->read_at(offset, out); });
  });
}

void cpabe_vault_file_free(cpabe_vault_file* file) { delete file; }
