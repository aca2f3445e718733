#include "cli/options/conversion.hpp"

#include <unistd.h>

#include <set>

#include "base/text.hpp"

namespace cpabe::cli {

io::OutputFile& Destination::open(io::OutputOptions options) {
  if (make_directory_) {
    // A directory that another thread has only just made is not yet durable.
    static std::mutex making;
    const std::lock_guard lock(making);
    io::make_directories(io::directory_of(path_));
  }
  options.replace = replace_;
  return file_.emplace(path_, options);
}

void Conversion::declare_file_options(Options& options) {
  options.operands(operands_, "FILE");
  options.value("-o,--output", "FILE", output_, "write to FILE; '-' is standard output");
  options.flag("-c,--stdout", to_stdout_, "write to standard output");
  options.flag("-r,--recursive", recursive_, "take the files inside directories");
  options.value("--output-dir", "DIR", output_directory_, "write the outputs under DIR");
  options.flag("--rm", remove_, "remove each input once its output is durable");
  options.flag("-f,--force", force_, "replace outputs that exist");
  options.flag("-u,--update", update_, "skip outputs that are current");
  options.value("-j,--threads", "N", threads_, "use at most N threads");
}

bool Conversion::concatenates() const {
  const bool several = operands_.size() > 1 || recursive_;
  return several && (to_stdout_ || output_ == "-");
}

void Conversion::check_file_options() const {
  if (static_cast<int>(to_stdout_) + static_cast<int>(output_.has_value()) +
          static_cast<int>(output_directory_.has_value()) >
      1) {
    throw usage_error("-o, -c and --output-dir exclude each other", "use one of them");
  }
  if (output_ && output_ != "-" && (operands_.size() > 1 || recursive_)) {
    throw usage_error("-o names one output, so it takes one file", "use --output-dir for several");
  }
  if (output_directory_ && output_directory_->empty()) {
    throw usage_error("--output-dir is empty", "name a directory");
  }
  if (recursive_ && operands_.empty()) {
    throw usage_error("-r needs a directory", "name one, such as '.'");
  }
  const bool from_stdin =
      operands_.empty() || std::count(operands_.begin(), operands_.end(), "-") != 0;
  if (from_stdin && (output_directory_ || update_ || remove_)) {
    throw usage_error("--output-dir, --update and --rm need named files, not standard input",
                      "name the input");
  }
  if (remove_ && (to_stdout_ || (output_ && io::OutputFile::is_direct(*output_)))) {
    throw usage_error(
        "--rm needs an output file: nothing shows that a pipe or a device has kept the data",
        "write to a file, or remove the input yourself");
  }
  limit_threads(threads_);
}

std::string Conversion::output_for(const Input& input) const {
  if (output_) return *output_;
  if (to_stdout_ || input.path == "-") return "-";
  if (!S_ISREG(input.status.value().st_mode)) {
    throw usage_error("is a special file, so its output has no name",
                      "name one with -o, or use -c");
  }
  return output_name(input,
                     output_directory_ ? io::join(*output_directory_, input.relative) : input.path);
}

// Whether an output is a stream, or has the name of an input or of another output's directory.
bool Conversion::order_matters(const std::vector<Input>& inputs) const {
  if (!writes_output()) return false;
  std::set<std::string> outputs, directories;
  for (const Input& input : inputs) {
    if (input.fault) continue;
    std::string path;
    try {
      path = output_for(input);
    } catch (const Error&) {
      continue;  // it is reported in its turn
    }
    if (io::OutputFile::is_direct(path) || guard_.is_input(path)) return true;
    outputs.insert(path);
    while (directories.insert(path = io::directory_of(path)).second) continue;
  }
  return std::any_of(directories.begin(), directories.end(),
                     [&](const std::string& directory) { return outputs.contains(directory); });
}

int Conversion::convert_all() {
  std::vector<Input> inputs = gather(operands_.empty() ? Strings{"-"} : operands_, recursive_);
  std::erase_if(inputs, [&](const Input& input) { return input.found_by_walk && !takes(input); });
  // A check of a backup must not pass because the disk is not mounted.
  if (inputs.empty() && !writes_output()) {
    throw Error(Failure::system, "found no file to test", "check the directory");
  }
  if (inputs.empty()) note("found no file to work on");
  for (const Input& input : inputs) guard_.add_input(input.path, input.status);
  const bool to_terminal = isatty(STDOUT_FILENO) != 0 && writes_output() &&
                           (to_stdout_ || output_ == "-" || (!output_ && operands_.empty()));
  return for_each_input(
      inputs, !to_terminal, inputs.size() > 1 && order_matters(inputs),
      [&](const Input& input, const OpenInput& open) { return convert_one(input, open); });
}

// An earlier input may take an output's name while this one is worked on, so the guard is asked
// again before anything is named or counted as done.
Finish Conversion::convert_one(const Input& input, const OpenInput& open) {
  const std::string path = writes_output() ? output_for(input) : "";
  const auto existing =
      update_ && !io::OutputFile::is_direct(path) ? io::status_of(path) : std::nullopt;
  if (existing) {
    guard_.check_output(path, true);
    if (is_current(input, path, *existing)) {
      return [=, this, &input] {
        guard_.check_output(path, true);
        if (remove_) {
          warn(printable(input.path) + ": not removed, because its output was skipped as current");
        }
        guard_.add_output(io::FileId::of(*existing));
      };
    }
    if (!force_) {
      throw Error(Failure::system, "already exists, and is out of date",
                  "add --force to replace what is out of date")
          .about(printable(path));
    }
  }
  if (writes_output()) guard_.check_output(path, force_);

  io::InputFile& file = open();
  const auto destination =
      std::make_shared<Destination>(path, force_, output_directory_.has_value());
  const std::optional<Error> loss = convert(file, *destination);
  const bool changed = file.has_changed();
  if (io::OutputFile* const out = destination->opened()) {
    // Backdated, the output is not taken for current by a later --update.
    if (changed) out->set_modification_time({file.status().st_mtim.tv_sec - 1, 0});
    out->settle();
  }
  return [=, this, &input, &file] {
    if (io::OutputFile* const out = destination->opened()) {
      const bool named = !io::OutputFile::is_direct(path);
      if (named) guard_.check_output(path, force_);
      const io::FileId written = out->commit();
      if (named) guard_.add_output(written);
    }
    if (loss) throw Error(*loss);
    if (changed && !remove_) warn(io::InputFile::shown(input.path) + ": changed while it was read");
    if (remove_) remove_input(input, file, path);
  };
}

void Conversion::remove_input(const Input& input, const io::InputFile& file,
                              const std::string& output) const {
  const auto kept = [](const std::string& reason) {
    return Error(Failure::system, "was not removed, because " + reason,
                 "its output is written; look at both, and remove the input yourself");
  };
  const auto named = io::link_status_of(input.path);
  if (io::OutputFile::is_direct(output)) throw kept("its output is a pipe or a device");
  if (named && !S_ISREG(named->st_mode)) throw kept("it is a link or a special file");
  if (const auto reason = guard_.reason_to_keep(input.path, file.status())) {
    throw kept("it is " + *reason);
  }
  if (file.has_changed()) throw kept("it changed while it was read");
  io::remove_file(input.path);
  if (file.status().st_nlink > 1) {
    warn(printable(input.path) + ": removed, but its contents remain under another hard link");
  }
}

}  // namespace cpabe::cli
