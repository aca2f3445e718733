// The one transaction that gives a file a name: look at what is there, write unnamed, look again
// under the name's lock, commit.
#pragma once

#include "base/context.hpp"
#include "files/guard.hpp"
#include "files/io/output_file.hpp"

namespace cpabe::ops {

class Output {
 public:
  struct Options {
    bool replace = false;
    bool make_directory = false;
    std::optional<os::Status> encrypted = {};  // of a file at the name that is known to be no key
    bool has_unique_name = false;  // among the run's outputs, so the guard need not remember it
    const io::InputFile* original = nullptr;  // as Guard::check_output takes it
  };
  // Judges the file that has the name, by its status through any link. Returns whether it is to
  // be replaced, or throws.
  using Look = std::function<bool(const os::Status&)>;

  // Throws for a name that is taken, unless it may be replaced, and for a file that never may.
  Output(Guard& guard, os::Path path, Options options);

  const os::Path& path() const { return path_; }
  bool is_direct() const { return is_direct_; }
  // What had the name at the last look, and after the commit the new file.
  const std::optional<os::Status>& status() const { return seen_; }
  bool replaces_a_file() const { return replaces_; }

  // Calls it now if there is a file, and again at the commit if there is another by then. Returns
  // false if the file is to stay.
  bool look(Look look);

  // Call one of these, once there is something to write. An encrypted file takes on the
  // permissions of the one that it replaces.
  io::OutputFile& open(io::OutputOptions options);
  io::OutputFile& open_encrypted(const Context& context, bool armor);
  io::OutputFile* opened() { return file_ ? &*file_ : nullptr; }

  // Returns false if the second look has left the other file in place.
  bool commit(const std::function<void()>& precommit_check = {});
  // The same, but the name is not durable until the opened file's `sync_name`.
  bool take_name(const std::function<void()>& precommit_check = {});

 private:
  bool judge();

  Guard& guard_;
  os::Path path_;
  Options options_;
  bool is_direct_, replaces_ = false;
  std::optional<os::Status> seen_;
  Look judge_;
  std::optional<io::OutputFile> file_;
};

// The whole transaction, for contents that are at hand.
void write_output(Guard& guard, const std::string& path, ByteView contents,
                  const io::OutputOptions& options);

}  // namespace cpabe::ops
