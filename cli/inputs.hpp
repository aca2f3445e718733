// The files that a command is to work on.
#pragma once

#include "cli/options.hpp"
#include "cli/report.hpp"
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

// All of them, before anything is written. Links and special files inside folders are reported
// and left out.
std::vector<Input> gather(const Strings& operands, bool recursive);

// Opens each in turn, with progress.
int for_each_input(
    const std::vector<Input>& inputs, bool with_progress,
    const std::function<void(const Input&, const std::function<io::InputFile&()>& open)>& work);

// Past a few, the disk is the limit, and each costs memory.
unsigned payload_threads(const MaybeString& option);

}  // namespace cpabe::cli
