// What encrypting and decrypting share: each input becomes an output, and nothing is lost on the
// way.
#pragma once

#include "files/output.hpp"
#include "files/sync_index.hpp"
#include "files/tasks.hpp"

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
};

// One input and its output. All of these outlive the job that is made for them.
struct FilePair {
  const Context& context;
  const FileRequest& request;
  const Input &found, &target;
  io::InputFile& input;
  Output* output;  // null if nothing is written
  FileResult& result;
};

class FileJob {
 public:
  virtual ~FileJob() = default;

  // These two judge a file that has the output's name: before the work, and again if there is
  // another at the commit. The first is only for an update. Both throw if it must stay.
  virtual bool is_current() = 0;
  virtual void check_replacing() {}
  // Throws if `convert` would fail before it wrote anything. A dry run ends with it.
  virtual void rehearse() = 0;
  // Otherwise this comes first. The next two are as FileTask has them.
  virtual void prepare() { rehearse(); }
  virtual UnopenedFile* to_open() { return nullptr; }
  virtual std::optional<Recipients::Unfilled> to_fill() { return std::nullopt; }
  // An error that is returned is reported, but the output is kept.
  virtual std::optional<Error> convert() = 0;
  // Once a named output is on disk or has been found current.
  virtual void note_agreement() = 0;
  virtual Pair pair() const = 0;
  virtual bool is_partial() const { return false; }
};

// One direction. Any thread may call it.
class Conversion {
 public:
  virtual Selection selection() const = 0;
  virtual bool writes_output() const { return true; }
  virtual Keyring* keys() const { return nullptr; }  // that open the inputs
  // Where rules put it, if that is not beside the input.
  virtual std::optional<std::string> output_by_rules(const Input& input) const = 0;
  // `path` is the input's, or its place under the output directory. Throws if it gives no name.
  virtual std::string output_name(const Input& input, const std::string& path) const = 0;
  // Whether its output is the same encrypted file.
  virtual bool copies(const Input& input) const = 0;
  // Throws if the input is of the wrong kind, which says more than that its output has no name.
  virtual void require_kind(io::InputFile& /*input*/) const {}
  virtual std::unique_ptr<FileJob> job_for(const FilePair& files) const = 0;

 protected:
  ~Conversion() = default;
};

void convert_files(const Context& context, Guard& guard, SyncIndex& index,
                   const FileRequest& request, const Conversion& conversion,
                   FileListener& listener);

// For an input whose output is written. Throws if it is a key in use, or has changed since it was
// opened. No other run can replace it in between.
void remove_input(const Guard& guard, const io::InputFile& input);

// The error of an update that would lose what one side holds.
Error copies_differ(const std::string& output, const std::string& input);
Error cannot_update(Changed changed, const std::string& plaintext, const std::string& encrypted);

}  // namespace cpabe::ops
