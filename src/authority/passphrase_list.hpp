// The CSV file that holds the generated passphrases of keys that are issued in bulk.
#pragma once

#include <span>

#include "format/keys/secret_key.hpp"

namespace cpabe::authority {

// It lies beside the directory, so that handing out the keys does not hand out their passphrases.
std::string passphrase_list_beside(const std::string& directory);

// Throws if the file exists and is anything but such a list.
void check_passphrase_file(const std::string& path);

struct ListedPassphrase {
  const format::Holder& owner;
  const format::Passphrase& passphrase;
};

// Appends a line for each, durably. The last line for a serial is the one that counts.
void store_passphrases(const std::string& path, std::span<const ListedPassphrase> listed);

}  // namespace cpabe::authority
