// Where a vault lies, as far as reading it goes: a directory, or the files that a page was given.
#pragma once

#include "core/policy_text.hpp"
#include "io/stream.hpp"

namespace cpabe::ops {

// A file is named from the top of the vault, as in "parts/NAME.cpabe". Any thread may call it.
class VaultStorage {
 public:
  virtual Strings names_in(const std::string& folder) = 0;  // none if it is not there
  // Null if it is not there. The source knows its size, and can read ahead.
  virtual std::unique_ptr<io::Source> open(const std::string& file) = 0;
  // How messages call a file or, with no name, the vault.
  virtual std::string shown(const std::string& file = {}) const = 0;

 protected:
  ~VaultStorage() = default;
};

}  // namespace cpabe::ops
