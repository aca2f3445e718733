#include "files/conversion.hpp"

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
  ConversionRun(Guard& guard, SyncIndex& index, const FileRequest& request,
                const Conversion& conversion)
      : guard_(guard), index_(index), request_(request), conversion_(conversion) {}

  // Fails the inputs that would share an output. Returns whether an output is a stream, or has the
  // name of an input or of another output's directory.
  bool compare_outputs(std::vector<Input>& inputs) const {
    std::map<std::string, Input*> outputs;
    std::set<std::string> directories;
    bool order_matters = false;
    for (Input& input : inputs) {
      if (input.fault) continue;
      std::string path;
      try {
        path = target_of(input).path;
      } catch (const Error&) {
        continue;  // it is reported in its turn
      }
      const bool is_direct = io::OutputFile::is_direct(path);
      order_matters = order_matters || is_direct || guard_.is_input(path);
      Input& first = *outputs.try_emplace(path, &input).first->second;
      if (!is_direct && first.status.value().id != input.status.value().id) {
        first.fault = collision(path, input);
        input.fault = collision(path, first);
      }
      while (directories.insert(path = os::directory_of(path)).second) continue;
    }
    return order_matters || std::ranges::any_of(directories, [&](const std::string& one) {
             return outputs.contains(one);
           });
  }

  Finish convert(const Context& context, const Input& input, const OpenInput& open,
                 FileResult& result) const {
    const auto work = std::make_shared<Work>();
    const bool writes = conversion_.writes_output();
    if (writes) open_output(input, open, *work);
    result.output = work->target.path;
    Output* const output = work->output ? &*work->output : nullptr;
    work->job =
        conversion_.job_for({context, request_, input, work->target, open(), output, result});

    if (output != nullptr &&
        !output->look([=, this, job = work->job.get(), &result](const os::Status&) {
          return is_needed(*job, result);
        })) {
      return [work, this, &result] { leave(*work, result); };
    }
    if (request_.dry_run) {
      work->job->rehearse();
      return {};
    }
    const std::optional<Error> loss = work->job->convert();
    if (output != nullptr) output->opened()->sync_contents();
    return [=, this, &file = open(), &result] {
      if (output != nullptr && !output->commit()) return leave(*work, result);
      // A part of the contents must never pass for an edit of the whole.
      const bool is_file = output != nullptr && !output->is_direct();
      if (is_file && (loss || work->job->is_partial())) index_.note_removal(work->job->pair());
      if (loss) throw Error(*loss);
      if (is_file) note(*work);
      if (!request_.remove) return;
      if (output->is_direct()) throw not_removed("its output is a pipe or a device");
      remove_input(guard_, file);
      if (is_indexed(*work)) index_.note_removal(work->job->pair());
    };
  }

 private:
  struct Work {
    Input target;
    std::optional<Output> output;
    std::unique_ptr<FileJob> job;
  };

  static Error collision(const std::string& output, const Input& other) {
    return {Reason::system,
            "its output " + in_quotes(output, 300) +
                " would also be the output of another input, " + in_quotes(other.path, 300),
            "give them different names, or name their directories"};
  }

  // One that lies beside a file from a walk has that file's root.
  Input target_of(const Input& input) const {
    if (request_.output) return {*request_.output};
    if (input.path == "-") return {"-"};
    if (!input.status.value().is_regular()) {
      throw Error(Reason::output_needs_name, "is a special file, so its output has no name");
    }
    if (const auto& directory = request_.output_directory) {
      return {conversion_.output_name(input, os::join(*directory, input.relative()))};
    }
    const std::string beside = conversion_.output_name(input, input.path);
    const auto own = conversion_.output_by_rules(input);
    return own ? Input{*own} : input.beside(beside);
  }

  void open_output(const Input& input, const OpenInput& open, Work& work) const {
    try {
      work.target = target_of(input);
    } catch (const Error&) {
      if (input.status.value().is_regular()) conversion_.require_kind(open());
      throw;
    }
    const std::string& path = work.target.path;
    work.output.emplace(guard_, work.target.root ? open().path().beside(path) : path,
                        Output::Options{request_.replace || request_.update,
                                        !request_.output && !work.target.root});
  }

  // An input is removed only for an output that has just been made from it: one that is current
  // may still be damaged inside.
  bool is_needed(FileJob& job, FileResult& result) const {
    const bool is_current = request_.update && job.is_current();
    if (is_current && (!request_.remove || result.outcome == FileResult::Outcome::kept))
      return false;
    if (!is_current && !request_.replace) {
      throw Error(Reason::output_outdated, "already exists, and is out of date")
          .about(printable(result.output));
    }
    job.check_replacing();
    return true;
  }

  // An earlier input may have taken the name meanwhile, so the guard is asked again.
  void leave(Work& work, FileResult& result) const {
    Output& output = work.output.value();
    guard_.check_output(output.path(), true, output.status());
    if (output.status().value().links == 1)
      guard_.add_output(result.output, output.status().value());
    if (result.outcome == FileResult::Outcome::kept) {
      if (request_.remove) throw not_removed("its output has been edited");
      return;
    }
    result.outcome = FileResult::Outcome::current;
    if (!request_.dry_run) note(work);
  }

  bool is_indexed(Work& work) const {
    return request_.update || work.output.value().replaces_a_file() ||
           index_.is_in_tree(work.job->pair());
  }

  void note(Work& work) const {
    if (is_indexed(work)) work.job->note_agreement();
  }

  Guard& guard_;
  SyncIndex& index_;
  const FileRequest& request_;
  const Conversion& conversion_;
};

// A file's contents go only with its last name, so all of them must be among the inputs.
void refuse_other_links(std::vector<Input>& inputs, SyncIndex& index) {
  const auto is_linked = [](const Input& input) {
    return !input.fault && input.status.value().is_regular() && input.status.value().links > 1;
  };
  std::map<os::FileId, std::set<std::string>> names;
  for (const Input& input : inputs) {
    if (is_linked(input))
      names[input.status.value().id].insert(index.pair_of(input, input).plaintext);
  }
  for (Input& input : inputs) {
    if (!is_linked(input) || names[input.status.value().id].size() >= input.status.value().links)
      continue;
    input.fault =
        Error(Reason::other_hard_link,
              "is left as it is, because its contents would remain under another hard link",
              "name the other links too, or remove them first");
  }
}

}  // namespace

void convert_files(const Context& context, Guard& guard, SyncIndex& index,
                   const FileRequest& request, const Conversion& conversion,
                   FileListener& listener) {
  std::vector<Input> inputs = gather(context, request.inputs, conversion.selection());
  // A check of a backup must not pass because the disk is not mounted.
  if (inputs.empty() && !conversion.writes_output()) {
    throw Error(Reason::system, "found no file to test", "check the directory");
  }
  for (const Input& input : inputs) guard.add_input(input.path, input.status);
  if (request.remove) refuse_other_links(inputs, index);
  const ConversionRun run(guard, index, request, conversion);
  const bool serially =
      inputs.size() > 1 && conversion.writes_output() && run.compare_outputs(inputs);
  for_each_input(context, inputs, serially, listener,
                 std::bind_front(&ConversionRun::convert, &run));
}

void remove_input(const Guard& guard, const io::InputFile& input) {
  const auto entry = os::link_status_of(input.path());
  if (entry && !entry->is_regular()) throw not_removed("it is a link or a special file");
  if (const auto reason = guard.reason_to_keep(input.path(), input.status()))
    throw not_removed("it is " + *reason);
  const os::Descriptor lock = lock_name(input.path());
  if (input.has_changed()) throw not_removed("it changed while it was read");
  remove_file(input.path());
}

Error copies_differ(const std::string& output, const std::string& input) {
  return Error(Reason::copies_differ,
               "is no copy of " + printable(input) + ", and may be the newer")
      .about(printable(output))
      .with_values({output, input});
}

Error cannot_update(Changed changed, const std::string& plaintext, const std::string& encrypted) {
  const std::string name = printable(plaintext);
  return Error(changed == Changed::encrypted ? Reason::plaintext_behind : Reason::sides_differ,
               changed == Changed::encrypted
                   ? "has changed since it agreed with " + name + ", which has not"
               : changed == Changed::both
                   ? "has changed since it agreed with " + name + ", and so has that"
                   : "may differ from " + name + ", and nothing shows which is the newer")
      .about(printable(encrypted))
      .with_values({encrypted, plaintext});
}

}  // namespace cpabe::ops
