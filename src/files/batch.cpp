#include "files/batch.hpp"

#include <set>

#include "base/pipeline.hpp"
#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "files/peek.hpp"
#include "format/file_kind.hpp"
#include "platform/files.hpp"
#include "platform/threads.hpp"

namespace cpabe::ops {
namespace {

std::optional<std::uint64_t> size_of(const Input& input) {
  if (!input.status || input.fault) return 0;
  if (!input.status->is_regular()) return std::nullopt;
  return input.status->size;
}

void visit_directory(const Context& context, const io::Root& top, const Selection& selection,
                     const std::function<void(Input)>& visit) {
  const auto root = std::make_shared<const io::Root>(top);
  std::uint64_t passed = 0;
  const auto look = [&](const os::Path& path, const std::string& relative,
                        const os::Status& status) {
    Input input{path.text(), status, {}, root, relative};
    const std::string name = os::name_of(relative);
    if (belongs_to_git(name) || os::NewFile::is_temporary_name(name)) return false;
    if (selection.passes_over && selection.passes_over(input)) return false;
    if (status.is_directory()) return true;
    if (!status.is_regular()) {
      ++passed;
    } else if (!selection.takes || selection.takes(input, path)) {
      visit(std::move(input));
    }
    return false;
  };
  io::Walker().walk(top, look, [&](const Error& error) { visit({top.path, {}, error}); });
  if (passed == 0) return;
  context.note(
      printable(top.path) + ": passed over " + with_commas(passed) +
      (passed == 1 ? " symbolic link or special file" : " symbolic links or special files"));
}

unsigned most_files_at_once() {
  // A file in work has its input, its output, their directory and a look at the old output open.
  // It also takes room on the disk for its whole output.
  constexpr std::uint64_t for_each_file = 6, for_the_rest = 12, most = 16;
  const std::uint64_t spare = std::max(os::descriptor_limit(), for_the_rest) - for_the_rest;
  return static_cast<unsigned>(std::clamp<std::uint64_t>(spare / for_each_file, 1, most));
}

// How many of the first may be in work together. A large one is alone, with threads of its own.
std::size_t next_group(std::span<const Input> inputs) {
  constexpr std::uint64_t most_bytes = 256 << 20;
  std::size_t count = 0;
  for (std::uint64_t bytes = 0; count < inputs.size(); ++count) {
    bytes += size_of(inputs[count]).value_or(0);
    if (bytes > most_bytes) break;
  }
  return std::max<std::size_t>(count, 1);
}

struct Run {
  const Context& context;
  FileListener& listener;
  const FileWork& work;
  std::span<const Input> rest = {};
  bool side_by_side = false;
  io::Walker walker = {};
};

class FileWorker final : public Worker {
 public:
  explicit FileWorker(Run& run) : run_(run), context_(run.context) {
    context_.on_warning = [this](const Error& warning) {
      say([this, warning] { run_.context.on_warning(warning); });
    };
    context_.on_note = [this](const std::string& note) {
      say([this, note] { run_.context.note(note); });
    };
  }

  bool take() override {
    input_ = run_.rest.data();
    run_.rest = run_.rest.subspan(1);
    return !run_.rest.empty();
  }

  void work() override {
    result_ = {input_->path};
    holds_messages_ = run_.side_by_side;
    attempt([&] {
      if (input_->fault) throw Error(*input_->fault);
      finish_ = run_.work(
          context_, *input_, [this]() -> io::InputFile& { return open(); }, result_);
    });
  }

  void deliver() override {
    holds_messages_ = false;
    for (const auto& message : std::exchange(held_, {})) message();
    if (finish_) attempt(std::exchange(finish_, {}));
    run_.listener.discount(std::max(size_of(*input_).value_or(0), read_) - read_);
    file_.reset();
    read_ = 0;
    run_.listener.finished(result_);
  }

 private:
  // Messages come in the order of the inputs.
  void say(std::function<void()> message) {
    holds_messages_ ? held_.push_back(std::move(message)) : message();
  }

  void attempt(const Finish& step) {
    try {
      step();
    } catch (const Error& error) {
      result_.outcome = FileResult::Outcome::failed;
      result_.error = error.about(io::InputFile::shown(input_->path));
    }
  }

  io::InputFile& open() {
    if (file_) return *file_;
    file_.emplace(input_->root ? run_.walker.locate(*input_->root, input_->below_root)
                               : input_->path);
    const bool typed = os::is_terminal(file_->descriptor());
    file_->observe([this, typed](std::uint64_t count) {
      read_ += count;
      if (!typed) run_.listener.advance(count);
    });
    return *file_;
  }

  Run& run_;
  Context context_;
  const Input* input_ = nullptr;
  std::optional<io::InputFile> file_;
  std::uint64_t read_ = 0;
  bool holds_messages_ = false;
  std::vector<std::function<void()>> held_;
  FileResult result_;
  Finish finish_;
};

}  // namespace

bool claims_to_be_ciphertext(const os::Path& path) {
  return path.text().ends_with(ciphertext_suffix) || is_ciphertext(identify_file(path));
}

std::string Input::relative() const {
  if (!root) return os::name_of(path);
  const std::string name = os::name_of(root->path);
  return os::join(name == "." || name == ".." || name == "/" ? "" : name, below_root);
}

Input Input::beside(const std::string& other) const {
  if (!root) return {other};
  return {
      other, {}, {}, root, below_root.substr(0, below_root.rfind('/') + 1) + os::name_of(other)};
}

bool belongs_to_git(std::string_view name) {
  constexpr std::array names = {".git", ".gitignore", ".gitattributes", ".gitmodules"};
  return std::ranges::count(names, name) != 0;
}

Selection Selection::of_ciphertexts(bool recursive, PassesOver passes_over, bool with_old_files) {
  const auto takes = [with_old_files](const Input&, const os::Path& path) {
    return claims_to_be_ciphertext(path) ||
           (with_old_files && identify_file(path) == format::FileKind::classic_ciphertext);
  };
  return {recursive, takes, std::move(passes_over)};
}

void visit_inputs(const Context& context, std::span<const std::string> paths,
                  const Selection& selection, const std::function<void(Input)>& visit) {
  for (const std::string& path : paths) {
    Input input{path, os::status_of_input(path)};
    if (!input.status) {
      input.fault = os::system_failure("open", io::InputFile::shown(path));
    } else if (input.status->is_directory() && selection.recursive && !os::Path(path).is_stream()) {
      visit_directory(context, {path, input.status->id}, selection, visit);
      continue;
    } else if (input.status->is_directory()) {
      input.fault = Error(Reason::input_is_directory, "is a directory");
    }
    visit(std::move(input));
  }
}

std::vector<Input> gather(const Context& context, std::span<const std::string> paths,
                          const Selection& selection) {
  std::vector<Input> inputs;
  visit_inputs(context, paths, selection, [&](Input input) { inputs.push_back(std::move(input)); });
  return inputs;
}

void for_each_input(const Context& context, const std::vector<Input>& inputs, bool one_by_one,
                    FileListener& listener, const FileWork& work) {
  const UseThreads use(context.threads);
  std::optional<std::uint64_t> total = 0;
  std::set<os::FileId> seen;
  for (const Input& input : inputs) {
    const auto size = size_of(input);
    total = total && size ? std::optional(*total + *size) : std::nullopt;
    // A file that is named twice must find the first's work done, and pipes may feed one another.
    if (!size || (input.status && !seen.insert(input.status->id).second)) {
      one_by_one = true;
    }
  }
  listener.begin(total);
  const unsigned threads = one_by_one || inputs.size() <= 1 ? 1 : most_files_at_once();
  Run run{context, listener, work};
  for (std::span rest = inputs; !rest.empty();) {
    run.rest = rest.first(next_group(rest));
    rest = rest.subspan(run.rest.size());
    run.side_by_side = threads > 1 && run.rest.size() > 1;
    run_pipeline(
        threads, [&] { return std::make_unique<FileWorker>(run); }, Jobs::uneven);
  }
}

}  // namespace cpabe::ops
