#include "cli/options/inputs.hpp"

#include <unistd.h>

#include <set>

#include "base/pipeline.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "format/file_kind.hpp"
#include "io/walk.hpp"

namespace cpabe::cli {
namespace {

std::optional<std::uint64_t> size_of(const Input& input) {
  if (!input.status || input.fault) return 0;
  if (!S_ISREG(input.status->st_mode)) return std::nullopt;
  return input.status->st_size;
}

void gather_directory(const std::string& directory, std::vector<Input>& inputs) {
  const std::string name = io::name_of(directory), root = name == "." || name == ".." ? "" : name;
  const auto visit = [&](const io::Found& found) {
    if (S_ISREG(found.status.st_mode)) {
      inputs.push_back({found.path, io::join(root, found.relative), true, found.status});
    } else {
      warn(printable(found.path) + ": skipped, because it is " +
           (S_ISLNK(found.status.st_mode) ? "a symbolic link" : "a special file"));
    }
  };
  io::walk(directory, visit, [&](const Error& error) {
    inputs.push_back({directory, root, false, {}, error});
  });
}

// Each file in work takes two descriptors, and room on the disk for its whole output.
constexpr unsigned most_files_at_once = 16;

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
  std::span<const Input> rest;
  const FileWork& work;
  bool with_progress, side_by_side;
  Progress progress;
  Outcome outcome = {};
};

class FileWorker final : public Worker {
 public:
  explicit FileWorker(Run& run) : run_(run) {}

  bool take() override {
    input_ = run_.rest.data();
    run_.rest = run_.rest.subspan(1);
    return !run_.rest.empty();
  }

  void work() override {
    std::optional<HoldMessages> hold;
    if (run_.side_by_side) hold.emplace(messages_);
    try {
      if (input_->fault) throw Error(*input_->fault);
      finish_ = run_.work(*input_, [this]() -> io::InputFile& { return open(); });
    } catch (const Error& error) {
      finish_ = [error] { throw Error(error); };
    }
  }

  void deliver() override {
    say_held(std::exchange(messages_, {}));
    const Finish finish = std::exchange(finish_, {});
    if (finish) run_.outcome.attempt(io::InputFile::shown(input_->path), finish);
    run_.progress.discount(std::max(size_of(*input_).value_or(0), read_) - read_);
    file_.reset();
    read_ = 0;
  }

 private:
  io::InputFile& open() {
    file_.emplace(input_->path, input_->found_by_walk);
    const bool shown = run_.with_progress && isatty(file_->descriptor()) == 0;
    file_->observe([this, shown](std::uint64_t count) {
      read_ += count;
      if (shown) run_.progress.advance(count);
    });
    return *file_;
  }

  Run& run_;
  const Input* input_ = nullptr;
  std::optional<io::InputFile> file_;
  std::uint64_t read_ = 0;
  std::string messages_;
  Finish finish_;
};

}  // namespace

bool Input::claims_to_be_ciphertext() const {
  return path.ends_with(ciphertext_suffix) || is_ciphertext(format::identify_file(path));
}

std::vector<Input> gather(const Strings& operands, bool recursive) {
  std::vector<Input> inputs;
  for (const std::string& path : operands) {
    Input input{path, io::name_of(path), false,
                path == "-" ? io::status_of(STDIN_FILENO) : io::status_of(path)};
    if (!input.status) {
      input.fault = io::system_failure("open", io::InputFile::shown(path));
    } else if (S_ISDIR(input.status->st_mode) && recursive && path != "-") {
      gather_directory(path, inputs);
      continue;
    } else if (S_ISDIR(input.status->st_mode)) {
      input.fault =
          usage_error("is a directory", "add -r for each file in it, or pipe it through tar");
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

int for_each_input(const std::vector<Input>& inputs, bool with_progress, bool one_by_one,
                   const FileWork& work) {
  std::optional<std::uint64_t> total = 0;
  std::set<io::FileId> seen;
  for (const Input& input : inputs) {
    const auto size = size_of(input);
    total = total && size ? std::optional(*total + *size) : std::nullopt;
    // A file that is named twice must find the first's work done, and pipes may feed one another.
    if (!size || (input.status && !seen.insert(io::FileId::of(*input.status)).second)) {
      one_by_one = true;
    }
  }
  Run run{{}, work, with_progress, false, {Progress::Unit::bytes, total}};
  for (std::span rest = inputs; !rest.empty();) {
    run.rest = rest.first(next_group(rest));
    rest = rest.subspan(run.rest.size());
    const unsigned threads = one_by_one ? 1 : std::min(thread_limit(), most_files_at_once);
    run.side_by_side = threads > 1 && run.rest.size() > 1;
    run_pipeline(
        threads, [&] { return std::make_unique<FileWorker>(run); }, Jobs::uneven);
  }
  return run.outcome.code();
}

}  // namespace cpabe::cli
