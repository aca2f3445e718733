// The memory of the command, the age plugin and the libraries: a file for each entry.
#pragma once

#include <atomic>

#include "core/memory.hpp"

namespace cpabe::ops {

class StateDirectory final : public Memory {
 public:
  // It is made when there is first something to remember.
  explicit StateDirectory(std::string path) : path_(std::move(path)) {}

  Entry read(const std::string& name, std::uint64_t from) override;
  std::uint64_t stamp(const std::string& name) override;
  void change(const std::string& name, const std::function<Entry(const Entry&)>& next) override;
  void append(const std::string& name, const std::string& text) override;
  std::vector<std::string> names_in(const std::string& group) override;

  bool can_remember() override;
  void stop_remembering() override { remembers_ = false; }
  std::string shown(const std::string& name) const override;

 private:
  void while_locked(const std::string& name, const std::function<void(const std::string&)>& write);

  std::string path_;
  std::atomic<bool> remembers_ = true;
};

}  // namespace cpabe::ops
