// A directory of users' keys, such as the keyring.
#pragma once

#include "base/error.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::ops {

// Only users' keys count, whatever their files are called. A master key opens every file, so it is
// used only where it is named.
struct KeyDirectory {
  struct File {
    std::string path;
    format::SecretKey key;
  };

  // Hidden files and subdirectories are left out. Links are followed.
  static KeyDirectory read(const std::string& path);

  // Throws if there is none, with the first cause of passing a file over if there is one.
  void require_a_key() const;

  std::string path;
  std::vector<File> files;         // in order of name
  std::vector<Error> passed_over;  // what seems meant as a key, and cannot serve as one
};

// The paths, with its keys' files in the place of each directory.
std::vector<std::string> key_files_in(const std::vector<std::string>& paths);

}  // namespace cpabe::ops
