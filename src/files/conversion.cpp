#include "files/conversion.hpp"

#include <set>

#include "base/text.hpp"
#include "platform/locks.hpp"

namespace cpabe::ops {
namespace {

Error not_removed(const std::string& reason) {
  return {Reason::input_kept, "was not removed, because " + reason,
          "its output is written; look at both, and remove the input yourself"};
}

class ConversionRun {
 public:
  ConversionRun(Guard& guard, const FileRequest& request, const Conversion& conversion)
      : guard_(guard), request_(request), conversion_(conversion) {}

  // Whether an output is a stream, or has the name of an input or of another output's directory.
  bool order_matters(const std::vector<Input>& inputs) const {
    if (!conversion_.writes_output()) return false;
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
      while (directories.insert(path = os::directory_of(path)).second) continue;
    }
    return std::any_of(directories.begin(), directories.end(),
                       [&](const std::string& directory) { return outputs.contains(directory); });
  }

  // An earlier input may take an output's name while this one is worked on, so the guard is asked
  // again before anything is named or counted as done.
  Finish convert(const Context& context, const Input& input, const OpenInput& open,
                 FileResult& result) const {
    const os::Path path = locate_output(input, open);
    result.output = path.text();
    const bool named = conversion_.writes_output() && !io::OutputFile::is_direct(path);
    const auto existing = request_.update && named ? os::status_of(path) : std::nullopt;
    const auto passed = conversion_.writes_output()
                            ? guard_.check_output(path, request_.replace || existing)
                            : std::nullopt;

    const auto output = std::make_shared<Destination>(path, request_.replace,
                                                      !is_beside_input() && !request_.output);
    const FilePair files{context, input, open(), *output, result};
    // The job refers to the output, and so keeps it alive until the last step has run.
    const std::shared_ptr<FileJob> job(conversion_.job_for(files).release(),
                                       [output](const FileJob* own) { delete own; });
    if (existing && job->is_current()) {
      return [=, this] {
        skip(files, path, *existing);
        if (!request_.dry_run && files.result.outcome == FileResult::Outcome::current)
          job->note_in_log();
      };
    }
    if (existing && !request_.replace) {
      throw Error(Reason::output_outdated, "already exists, and is out of date")
          .about(printable(path.text()));
    }
    if (named) job->check_replacing();
    if (request_.dry_run) {
      job->rehearse();
      return {};
    }

    const std::optional<Error> loss = job->convert();
    warn_about_input(files);
    if (io::OutputFile* const out = output->opened()) out->settle();
    return [=, this] {
      if (io::OutputFile* const out = output->opened()) {
        const os::FileId written = out->commit([&] {
          guard_.check_output(path, request_.replace, passed);
          job->check_replacing();
        });
        if (named) guard_.add_output(written);
      }
      if (loss) throw Error(*loss);
      if (request_.remove) remove_input(files.input, named);
      if (!request_.remove && named && files.found.path != "-") job->note_in_log();
    };
  }

 private:
  bool is_beside_input() const {
    return !request_.output && !request_.output_directory && !conversion_.has_output_directory();
  }

  std::string output_for(const Input& input) const {
    if (request_.output) return *request_.output;
    if (input.path == "-") return "-";
    if (!input.status.value().is_regular()) {
      throw Error(Reason::output_needs_name, "is a special file, so its output has no name");
    }
    const auto& directory = request_.output_directory;
    if (auto own = directory ? std::nullopt : conversion_.own_output(input)) return *own;
    return conversion_.output_name(directory ? os::join(*directory, input.relative()) : input.path);
  }

  os::Path locate_output(const Input& input, const OpenInput& open) const {
    if (!conversion_.writes_output()) return "";
    std::string path;
    try {
      path = output_for(input);
    } catch (const Error&) {
      if (input.status.value().is_regular()) conversion_.require_kind(open());
      throw;
    }
    return input.root && is_beside_input() ? open().path().beside(path) : path;
  }

  void skip(const FilePair& files, const os::Path& output, const os::Status& status) const {
    guard_.check_output(output, true);
    guard_.add_output(status.id);
    using Outcome = FileResult::Outcome;
    if (files.result.outcome != Outcome::kept) files.result.outcome = Outcome::current;
    if (!request_.remove) return;
    files.context.warn(
        Error(Reason::input_kept, "not removed, because its output was skipped as current")
            .about(printable(files.result.input)));
  }

  void warn_about_input(const FilePair& files) const {
    const std::string name = io::InputFile::shown(files.result.input);
    if (!request_.remove && files.input.has_changed()) {
      files.context.warn(Error(Reason::changed_meanwhile, "changed while it was read").about(name));
    }
    if (request_.remove && files.input.status().links > 1) {
      files.context.warn(
          Error(Reason::other_hard_link, "has another hard link, under which its contents remain")
              .about(name));
    }
  }

  void remove_input(const io::InputFile& input, bool output_is_a_file) const {
    const auto entry = os::link_status_of(input.path());
    if (!output_is_a_file) throw not_removed("its output is a pipe or a device");
    if (entry && !entry->is_regular()) throw not_removed("it is a link or a special file");
    if (const auto reason = guard_.reason_to_keep(input.path(), input.status())) {
      throw not_removed("it is " + *reason);
    }
    remove_if_unchanged(input);
  }

  Guard& guard_;
  const FileRequest& request_;
  const Conversion& conversion_;
};

}  // namespace

io::OutputFile& Destination::open(io::OutputOptions options) {
  if (make_directory_ && !path_.is_stream()) {
    // A directory that another thread has only just made is not yet durable.
    static std::mutex making;
    const std::lock_guard lock(making);
    os::make_directories(os::directory_of(path_.text()));
  }
  options.replace = replace_;
  return file_.emplace(path_, options);
}

void convert_files(const Context& context, Guard& guard, const FileRequest& request,
                   const Conversion& conversion, FileListener& listener) {
  const std::vector<Input> inputs =
      gather(context, request.inputs, conversion.selection(request.recursive));
  // A check of a backup must not pass because the disk is not mounted.
  if (inputs.empty() && !conversion.writes_output()) {
    throw Error(Reason::system, "found no file to test", "check the directory");
  }
  for (const Input& input : inputs) guard.add_input(input.path, input.status);
  const ConversionRun run(guard, request, conversion);
  for_each_input(context, inputs, inputs.size() > 1 && run.order_matters(inputs), listener,
                 std::bind_front(&ConversionRun::convert, &run));
}

void remove_if_unchanged(const io::InputFile& input) {
  const os::Descriptor lock = os::lock_name(input.path());
  if (input.has_changed()) throw not_removed("it changed while it was read");
  os::remove_file(input.path());
}

}  // namespace cpabe::ops
