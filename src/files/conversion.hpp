// What encrypting and decrypting share: each input becomes an output, and nothing is lost on the
// way.
#pragma once

#include "files/batch.hpp"
#include "files/guard.hpp"
#include "files/io/output_file.hpp"

namespace cpabe::ops {

struct FileRequest {
  std::vector<std::string> inputs;  // "-" is standard input
  // With neither, each output lies beside its input. "-" is standard output.
  std::optional<std::string> output = {}, output_directory = {};
  bool recursive = false;
  bool replace = false;
  bool update = false;  // skips outputs that are current
  bool remove = false;  // each input, once its output is durable
  bool dry_run = false;
  std::optional<std::string> state_directory = {};  // where this user's cpabe remembers things
};

// An output that is opened late, once there is something to write.
class Destination {
 public:
  Destination(os::Path path, bool replace, bool make_directory)
      : path_(std::move(path)), replace_(replace), make_directory_(make_directory) {}

  const os::Path& path() const { return path_; }

  io::OutputFile& open(io::OutputOptions options);
  io::OutputFile* opened() { return file_ ? &*file_ : nullptr; }

 private:
  os::Path path_;
  bool replace_, make_directory_;
  std::optional<io::OutputFile> file_;
};

// One input and its output. All of these outlive the job that is made for them.
struct FilePair {
  const Context& context;
  const Input& found;
  io::InputFile& input;
  Destination& output;
  FileResult& result;
};

class FileJob {
 public:
  virtual ~FileJob() = default;

  // For an update, of an output that exists.
  virtual bool is_current() = 0;
  // Looks at what has the output's name: before the work, and again under the name's lock.
  virtual void check_replacing() {}
  // For a dry run: throws if `convert` would fail before it wrote anything.
  virtual void rehearse() {}
  // Once a named output is on disk or has been found current, and its input is to stay.
  virtual void note_in_log() {}
  // An error that is returned is reported, but the output is kept.
  virtual std::optional<Error> convert() = 0;
};

// One direction. Any thread may call it.
class Conversion {
 public:
  virtual Selection selection(bool recursive) const = 0;
  // Rules may put outputs in a directory of their own. The second gives an output's path there.
  virtual bool has_output_directory() const { return false; }
  virtual std::optional<std::string> own_output(const Input& /*input*/) const { return {}; }
  virtual bool writes_output() const { return true; }
  // `path` is the input's, or its place under the output directory. Throws if it gives no name.
  virtual std::string output_name(const std::string& path) const = 0;
  // Throws if the input is of the wrong kind, which says more than that its output has no name.
  virtual void require_kind(io::InputFile& /*input*/) const {}
  virtual std::unique_ptr<FileJob> job_for(const FilePair& files) const = 0;

 protected:
  ~Conversion() = default;
};

void convert_files(const Context& context, Guard& guard, const FileRequest& request,
                   const Conversion& conversion, FileListener& listener);

// Throws if the input has changed since it was opened. No other run can replace it in between.
void remove_if_unchanged(const io::InputFile& input);

}  // namespace cpabe::ops
