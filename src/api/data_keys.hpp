// The store of data keys that a program names: a directory, or its own callbacks.
#pragma once

#include "api/options.hpp"
#include "core/records/data_key_store.hpp"

namespace cpabe::api {

enum class StoreUse { writing, reading };

// Null if the options name none.
std::shared_ptr<ops::DataKeyStore> store_in(const GivenOptions& given, StoreUse use);

}  // namespace cpabe::api
