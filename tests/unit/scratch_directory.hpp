// A directory that lasts as long as one test.
#pragma once

#include <filesystem>
#include <fstream>
#include <random>

#include "unit/testing.hpp"

namespace cpabe::testing {

class ScratchDirectory {
 public:
  ScratchDirectory() { REQUIRE(std::filesystem::create_directory(path_)); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path file = path_ + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << text;
  }

  std::string read(const std::string& name) const {
    std::string text;
    std::getline(std::ifstream(path_ + "/" + name), text, '\0');
    return text;
  }

 private:
  std::string path_ = (std::filesystem::temp_directory_path() / "cpabe-test-").generic_string() +
                      std::to_string(std::random_device()());
};

}  // namespace cpabe::testing
