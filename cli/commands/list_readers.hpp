// list --can-open PATH -r.
#pragma once

#include "admin/list.hpp"

namespace cpabe::cli {

// Prints JSON if `in_json` is set, which describes a key. Returns the exit code.
int print_readers(const Context& context, const ops::LedgerView& records, const std::string& path,
                  const std::function<Json(const ops::ListedKey&)>& in_json);

}  // namespace cpabe::cli
