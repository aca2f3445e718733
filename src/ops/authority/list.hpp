// The keys that an authority has issued. It needs no master key.
#pragma once

#include "authority/directory.hpp"

namespace cpabe::ops {

struct ListedKey {
  const format::Holder& holder;
  bool revoked, expired;
  bool duplicate;  // another key has its serial
  bool delivered;
};

// Oldest first. With `can_open`, the path of an encrypted file, only the keys that open it.
void list_keys(const Context& context, const authority::Directory& directory,
               const std::optional<std::string>& can_open,
               const std::function<void(const ListedKey&)>& visit);

}  // namespace cpabe::ops
