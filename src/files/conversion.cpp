#include "files/conversion.hpp"

#include "base/text.hpp"
#include "platform/locks.hpp"

namespace cpabe::ops {
namespace {

Error not_removed(const std::string& reason) {
  return {Reason::input_kept, "was not removed, because " + reason,
          "its output is written; look at both, and remove the input yourself"};
}

struct ConversionRun {
  Guard& guard;
  SyncIndex& index;
  const FileRequest& request;
  const Conversion& conversion;

  // One that lies beside a file from a walk has that file's root.
  Input target_of(const Input& input) const {
    if (request.output) return {*request.output};
    if (input.path == "-") return {"-"};
    if (!input.status.value().is_regular()) {
      throw Error(Reason::output_needs_name, "is a special file, so its output has no name");
    }
    if (const auto& directory = request.output_directory) {
      return {conversion.output_name(input, os::join(*directory, input.relative()))};
    }
    const std::string beside = conversion.output_name(input, input.path);
    const auto own = conversion.output_by_rules(input);
    return own ? Input{*own} : input.beside(beside);
  }
};

class ConversionTask final : public FileTask {
 public:
  ConversionTask(const ConversionRun& run, FileInWork& file) : run_(run), file_(file) {
    if (run.conversion.writes_output()) claim_output();
    result_.output = target_.path;
    job_ = run.conversion.job_for({file.context, request_, file.input, target_, file.open(),
                                   output_ ? &*output_ : nullptr, result_});
    stays_ = output_ && !output_->look([this](const os::Status&) { return is_needed(); });
    if (!stays_) request_.dry_run ? job_->rehearse() : job_->prepare();
  }

  UnopenedFile* to_open() override { return converts() ? job_->to_open() : nullptr; }
  std::optional<Recipients::Unfilled> to_fill() override {
    return converts() ? job_->to_fill() : std::nullopt;
  }

  io::OutputFile* write() override {
    if (converts()) loss_ = job_->convert();
    return output_ ? output_->opened() : nullptr;
  }

  void take_name() override {
    if (!output_) return;
    if (converts()) stays_ = !output_->take_name();
    if (stays_) return leave();
    // A part of the contents must never pass for an edit of the whole.
    if (converts() && is_file() && (loss_ || job_->is_partial()))
      run_.index.note_removal(job_->pair());
  }

  void finish() override {
    if (stays_ && result_.outcome == Outcome::current && !request_.dry_run) note();
    if (!converts()) return;
    if (loss_) throw Error(*loss_);
    if (is_file()) note();
    if (!request_.remove) return;
    if (!is_file()) throw not_removed("its output is a pipe or a device");
    remove_input(run_.guard, file_.open());
    if (is_indexed()) run_.index.note_removal(job_->pair());
  }

 private:
  using Outcome = FileResult::Outcome;

  bool converts() const { return !stays_ && !request_.dry_run; }
  bool is_file() const { return output_ && !output_->is_direct(); }

  void claim_output() {
    try {
      target_ = run_.target_of(file_.input);
    } catch (const Error&) {
      if (file_.input.status.value().is_regular()) run_.conversion.require_kind(file_.open());
      throw;
    }
    output_.emplace(
        run_.guard, target_.root ? file_.open().path().beside(target_.path) : target_.path,
        Output::Options{.replace = request_.replace || request_.update,
                        .make_directory = !request_.output && !target_.root,
                        .original = run_.conversion.copies(file_.input) ? &file_.open() : nullptr});
  }

  // An input is removed only for an output that has just been made from it: one that is current
  // may still be damaged inside.
  bool is_needed() {
    const bool is_current = request_.update && job_->is_current();
    if (is_current && (!request_.remove || result_.outcome == Outcome::kept)) return false;
    if (!is_current && !request_.replace) {
      throw Error(Reason::output_outdated, "already exists, and is out of date")
          .about(printable(result_.output));
    }
    job_->check_replacing();
    return true;
  }

  // An earlier input may have taken the name meanwhile, so the guard is asked again.
  void leave() {
    const Output& output = output_.value();
    run_.guard.check_output(output.path(), true, output.status());
    if (output.status().value().links == 1)
      run_.guard.add_output(result_.output, output.status().value());
    if (result_.outcome != Outcome::kept) {
      result_.outcome = Outcome::current;
    } else if (request_.remove) {
      throw not_removed("its output has been edited");
    }
  }

  bool is_indexed() const {
    return request_.update || output_.value().replaces_a_file() ||
           run_.index.is_in_tree(job_->pair());
  }

  void note() {
    if (is_indexed()) job_->note_agreement();
  }

  const ConversionRun& run_;
  const FileRequest& request_ = run_.request;
  FileInWork& file_;
  FileResult& result_ = file_.result;
  Input target_;
  std::optional<Output> output_;
  std::unique_ptr<FileJob> job_;
  bool stays_ = false;  // the file that has the output's name
  std::optional<Error> loss_;
};

Error collision(const std::string& output, const Input& other) {
  return {Reason::system,
          "its output " + in_quotes(output, 300) + " would also be the output of another input, " +
              in_quotes(other.path, 300),
          "give them different names, or name their directories"};
}

// Fails the inputs that would share an output. Returns whether an output is a stream, or has the
// name of an input or of another output's directory.
bool compare_outputs(const ConversionRun& run, std::vector<Input>& inputs) {
  std::map<std::string, Input*> outputs;
  std::set<std::string> directories;
  bool order_matters = false;
  for (Input& input : inputs) {
    if (input.fault) continue;
    std::string path;
    try {
      path = run.target_of(input).path;
    } catch (const Error&) {
      continue;  // it is reported in its turn
    }
    const bool is_free = !os::Path(path).is_stream() && !os::status_of(path),
               is_direct = !is_free && io::OutputFile::is_direct(path);
    order_matters = order_matters || is_direct || (!is_free && run.guard.is_input(path));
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
  const ConversionRun run{guard, index, request, conversion};
  const bool serially =
      inputs.size() > 1 && conversion.writes_output() && compare_outputs(run, inputs);
  const auto start = [&](FileInWork& file) { return std::make_unique<ConversionTask>(run, file); };
  for_each_input(context, inputs, {start, serially, conversion.keys()}, listener);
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
