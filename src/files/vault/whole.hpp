// What the commands for single files do with a vault, which they take as a whole.
#pragma once

#include "core/inspect.hpp"
#include "files/rewrap.hpp"
#include "files/tree/status.hpp"

namespace cpabe::ops {

// Gives each part new stanzas under a new name, in a new revision. A part keeps its policies unless
// the request gives others. The listener gets a result for each.
void rewrap_vault(const Context& context, Keyring& keys, Audience& audience, const Input& vault,
                  const RewrapRequest& request, FileListener& listener);

// These need no key, and so take the vault at its word.
Inspection inspect_vault(const std::string& path);
FileStatus status_of_vault(const Context& context, Audience& audience, const Input& vault);
// The paths of the parts that it lists, and of the superseded ones that are still there.
Strings parts_of_vault(const std::string& path);

}  // namespace cpabe::ops
