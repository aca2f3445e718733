// What the library takes from the machine around it. on_disk.cpp has this for a system with files,
// and javascript/native/host.cpp for WebAssembly.
#pragma once

#include "api/data_keys.hpp"
#include "core/memory.hpp"
#include "core/records/live_keys.hpp"
#include "core/vault/storage.hpp"

namespace cpabe::api {

struct GivenKeys;

std::shared_ptr<ops::Memory> users_memory();  // may be null
std::shared_ptr<ops::DataKeyStore> data_keys_at(const std::string& path, StoreUse use);
std::shared_ptr<ops::VaultStorage> vault_at(const std::string& path);
// Their keyring, with the renewal of each that comes to lie in its file.
std::shared_ptr<ops::LiveKeys> with_renewals(const GivenKeys& given);

}  // namespace cpabe::api
