// The files under a directory, reached through no symbolic link.
#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "platform/files.hpp"

namespace cpabe::io {

// The directory where a walk begins. Its own path may lead through links.
struct Root {
  std::string path;
  os::FileId id;
};

// Goes down from a root one name at a time, and follows no link, even one that takes a directory's
// place in the middle of a run. It keeps only the last directory open, so no tree is too deep or
// too wide for it. Any thread may call it.
class Walker {
 public:
  // `relative` is to the root.
  using Visit =
      std::function<bool(const os::Path&, const std::string& relative, const os::Status&)>;

  // Visits everything in order of name, and enters each directory for which `visit` returns true.
  // What cannot be read is reported to `fail`, and the walk goes on.
  void walk(const Root& root, const Visit& visit, const std::function<void(const Error&)>& fail);

  // Finds again what a walk has visited. The result holds its directory open.
  os::Path locate(const Root& root, const std::string& relative);

 private:
  // `relative` is empty or ends in a slash.
  std::shared_ptr<const os::Descriptor> open_directory(const Root& root,
                                                       const std::string& relative);

  std::mutex mutex_;
  os::FileId last_root_{};
  std::string last_relative_;
  std::shared_ptr<const os::Descriptor> last_;
};

}  // namespace cpabe::io
