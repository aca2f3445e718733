// A place for plaintext that another program must read from a file.
#pragma once

#include <optional>
#include <span>

#include "platform/interrupts.hpp"

namespace cpabe::os {

// Only its owner can enter it. It goes with all that is in it, also at an interrupt. What a killed
// run has left is removed when the next one is made in the same place.
class PrivateDirectory {
 public:
  // In the first of these directories that will have it.
  explicit PrivateDirectory(std::span<const std::string> places);
  ~PrivateDirectory();

  std::string path_of(const std::string& name) const { return join(path_, name); }

  // As the destructor does, but it throws if anything is left.
  void remove();
  // For contents that exist nowhere else. The directory gets a name that no run removes.
  void keep();

 private:
  bool try_to_create(const std::string& place);

  std::string path_;
  Descriptor lock_;
  std::optional<RemoveOnInterrupt> removal_;
};

}  // namespace cpabe::os
