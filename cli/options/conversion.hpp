// What encrypt and decrypt share: each input becomes an output, and nothing is lost on the way.
#pragma once

#include "cli/command.hpp"
#include "cli/options/guard.hpp"
#include "cli/options/inputs.hpp"
#include "io/output_file.hpp"

namespace cpabe::cli {

// An output that is opened late, once there is something to write.
class Destination {
 public:
  Destination(std::string path, bool replace, bool make_directory)
      : path_(std::move(path)), replace_(replace), make_directory_(make_directory) {}

  io::OutputFile& open(io::OutputOptions options);

  io::OutputFile* opened() { return file_ ? &*file_ : nullptr; }

 private:
  std::string path_;
  bool replace_, make_directory_;
  std::optional<io::OutputFile> file_;
};

class Conversion : public Command {
 protected:
  void declare_file_options(Options& options);
  void check_file_options() const;
  int convert_all();

  const Strings& operands() const { return operands_; }
  bool has_output_options() const {
    return output_ || to_stdout_ || output_directory_ || remove_ || update_;
  }
  bool removes_or_updates() const { return remove_ || update_; }
  // Whether the outputs of several inputs would run together.
  bool concatenates() const;

  // Whether a file that a walk has found is one for this command.
  virtual bool takes(const Input& input) const = 0;
  virtual bool writes_output() const { return true; }
  // `path` is the input's, or its place under --output-dir.
  virtual std::string output_name(const Input& input, const std::string& path) const = 0;
  // For --update, of an output that exists.
  virtual bool is_current(const Input& input, const std::string& output,
                          const io::Status& output_status) const = 0;
  // An error that is returned is reported, but the output is kept. Several threads may be in it.
  virtual std::optional<Error> convert(io::InputFile& in, Destination& out) = 0;

  Guard guard_;

 private:
  std::string output_for(const Input& input) const;
  bool order_matters(const std::vector<Input>& inputs) const;
  Finish convert_one(const Input& input, const OpenInput& open);
  void remove_input(const Input& input, const io::InputFile& file, const std::string& output) const;

  Strings operands_;
  MaybeString output_, output_directory_, threads_;
  bool to_stdout_ = false, recursive_ = false, remove_ = false, force_ = false, update_ = false;
};

}  // namespace cpabe::cli
