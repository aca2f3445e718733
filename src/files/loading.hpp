// Keys and policies from files or pipes. Errors name the file.
#pragma once

#include "core/policy_text.hpp"
#include "files/io/input_file.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::ops {

template <class Read>
auto load(const std::string& path, Read read) {
  return concerning(io::InputFile::shown(path), [&] {
    io::InputFile file(path);
    return read(file);
  });
}

// An authority's directory stands for the public key in it.
inline std::string public_key_at(const std::string& path) {
  return os::is_directory(path) ? os::join(path, "public.json") : path;
}

inline format::PublicKey load_public_key(const std::string& path) {
  return load(path, [](io::Source& file) { return format::read_public_key(file); });
}

inline format::SecretKey load_secret_key(const std::string& path) {
  return load(path, [](io::Source& file) { return format::read_secret_key(file); });
}

inline format::SecretKey load_master_key(const std::string& path) {
  return load(path, format::read_master_key);
}

inline PolicyText load_policy(const std::string& path,
                              const std::optional<std::string>& encoding = {}) {
  return load(path, [&](io::Source& file) {
    return PolicyText::read(file, io::InputFile::shown(path), encoding);
  });
}

}  // namespace cpabe::ops
