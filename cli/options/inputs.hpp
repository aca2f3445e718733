// The files that a command is to work on.
#pragma once

#include "cli/options/options.hpp"
#include "cli/ui/report.hpp"
#include "io/input_file.hpp"

namespace cpabe::cli {

inline constexpr std::string_view ciphertext_suffix = ".cpabe";

struct Input {
  std::string path;
  std::string relative;  // where it goes under --output-dir
  bool found_by_walk = false;
  std::optional<io::Status> status = {};
  std::optional<Error> fault = {};  // a place that the walk could not read

  // By its contents, or by a name that promises it: a damaged one must be reported, not passed
  // over.
  bool claims_to_be_ciphertext() const;
};

// All of them, before anything is written. Links and special files inside directories are reported
// and left out.
std::vector<Input> gather(const Strings& operands, bool recursive);

// A file's work has two parts. The first may run beside that of other files, and gives nothing
// but directories a name. It returns the second, if there is one, and those run one by one, in the
// order of the inputs. The file stays open until then.
using OpenInput = std::function<io::InputFile&()>;
using Finish = std::function<void()>;
using FileWork = std::function<Finish(const Input& input, const OpenInput& open)>;

// `one_by_one` is for outputs that bear on one another. Messages come in the order of the inputs.
int for_each_input(const std::vector<Input>& inputs, bool with_progress, bool one_by_one,
                   const FileWork& work);

}  // namespace cpabe::cli
