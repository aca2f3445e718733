// Describes whatever inspect_stream does, and also a ledger.
#pragma once

#include "core/inspect.hpp"

namespace cpabe::ops {

// In place of a path, it also takes the text of a request.
std::vector<Inspection> inspect(const Context& context, const std::string& path,
                                const AskPassphrase& ask);
// For a stream, which messages call by this path.
std::vector<Inspection> inspect(const Context& context, io::Source& file, const std::string& path,
                                const AskPassphrase& ask);

}  // namespace cpabe::ops
