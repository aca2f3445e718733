// The inputs and outputs of encrypt and decrypt.
#pragma once

#include "cli/options/options.hpp"
#include "cli/ui/file_report.hpp"
#include "files/conversion.hpp"

namespace cpabe::cli {

inline bool is_standard_output(const MaybeString& path) {
  return path && os::Path(*path).output_stream() == os::standard_output;
}

class FileOptions {
 public:
  void declare(Options& options);

  // Throws if the options conflict. `writes_output` is false for decrypt --test.
  ops::FileRequest request(bool writes_output = true) const;
  FileReport::Style style(const std::string& verb, const std::string& done) const;

  bool has_output_options() const;
  // Whether the outputs of several inputs would all go to standard output.
  bool concatenates() const { return takes_several() && names_standard_output(); }

 private:
  bool takes_several() const { return request_.inputs.size() > 1 || request_.recursive; }
  bool reads_standard_input() const;
  bool names_standard_output() const { return to_stdout_ || is_standard_output(request_.output); }
  bool writes_standard_output() const;

  ops::FileRequest request_;
  bool to_stdout_ = false, json_ = false;
};

}  // namespace cpabe::cli
