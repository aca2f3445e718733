#include "cli/options/file_options.hpp"
#include "platform/files.hpp"

namespace cpabe::cli {

void FileOptions::declare(Options& options) {
  options.operands(request_.inputs, "FILE");
  options.value("-o,--output", "FILE", request_.output, "write to FILE; '-' is standard output");
  options.flag("-c,--stdout", to_stdout_, "write to standard output");
  options.flag("-r,--recursive", request_.recursive, "process the files inside directories");
  options.value("--output-dir", "DIR", request_.output_directory, "write the outputs under DIR");
  options.flag("--rm", request_.remove, "remove each input once its output is on disk");
  options.flag("-f,--force", request_.replace, "replace outputs that already exist");
  options.flag("-u,--update", request_.update, "skip files whose output is up to date");
  options.flag("--dry-run", request_.dry_run, "show what would be written, and write nothing");
  options.flag("--json", json_, "print one JSON object for each file");
}

bool FileOptions::has_output_options() const {
  return request_.output || to_stdout_ || request_.output_directory || request_.remove ||
         request_.update;
}

bool FileOptions::reads_standard_input() const {
  return request_.inputs.empty() ||
         std::count(request_.inputs.begin(), request_.inputs.end(), "-") != 0;
}

bool FileOptions::writes_standard_output() const {
  return names_standard_output() || (!request_.output && reads_standard_input());
}

ops::FileRequest FileOptions::request(bool writes_output) const {
  const MaybeString &output = request_.output, &directory = request_.output_directory;
  if ((to_stdout_ ? 1 : 0) + (output ? 1 : 0) + (directory ? 1 : 0) > 1) {
    throw usage_error("-o, -c and --output-dir exclude each other", "use one of them");
  }
  if (output && output != "-" && takes_several()) {
    throw usage_error("-o names one output, so it takes one file", "use --output-dir for several");
  }
  if (directory && directory->empty())
    throw usage_error("--output-dir is empty", "name a directory");
  if (request_.recursive && request_.inputs.empty())
    throw usage_error("-r needs a directory", "name one, such as '.'");
  if (reads_standard_input() && (directory || request_.update || request_.remove)) {
    throw usage_error("--output-dir, --update and --rm need named files, not standard input",
                      "name the input");
  }
  if (request_.remove && (to_stdout_ || (output && io::OutputFile::is_direct(*output)))) {
    throw usage_error(
        "--rm needs an output file, because a pipe or a device may not have stored the data",
        "write to a file, or remove the input yourself");
  }
  if (json_ && writes_output && !request_.dry_run && writes_standard_output()) {
    throw usage_error("--json and the contents cannot both go to standard output",
                      "name the output with -o");
  }
  ops::FileRequest request = request_;
  if (to_stdout_) request.output = std::string("-");
  if (request.inputs.empty()) request.inputs = {"-"};
  return request;
}

FileReport::Style FileOptions::style(const std::string& verb, const std::string& done) const {
  const bool to_terminal =
      verb != "test" && writes_standard_output() && os::is_terminal(os::standard_output);
  return {verb, done, json_, request_.dry_run, !to_terminal, takes_several() || request_.dry_run};
}

}  // namespace cpabe::cli
