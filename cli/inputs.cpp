#include "cli/inputs.hpp"

#include <unistd.h>

#include "base/pipeline.hpp"
#include "base/text.hpp"
#include "envelope/file_kind.hpp"
#include "io/walk.hpp"

namespace cpabe::cli {
namespace {

std::optional<std::uint64_t> size_of(const Input& input) {
  if (!input.status || input.fault) return 0;
  if (!S_ISREG(input.status->st_mode)) return std::nullopt;
  return input.status->st_size;
}

void gather_folder(const std::string& folder, std::vector<Input>& inputs) {
  const std::string name = io::name_of(folder), root = name == "." || name == ".." ? "" : name;
  const auto visit = [&](const io::Found& found) {
    if (S_ISREG(found.status.st_mode)) {
      inputs.push_back({found.path, io::join(root, found.relative), true, found.status});
    } else {
      warn(printable(found.path) + ": skipped, because it is " +
           (S_ISLNK(found.status.st_mode) ? "a symbolic link" : "a special file"));
    }
  };
  io::walk(folder, visit, [&](const Error& error) {
    inputs.push_back({folder, root, false, {}, error});
  });
}

}  // namespace

bool Input::claims_to_be_ciphertext() const {
  return path.ends_with(ciphertext_suffix) || is_ciphertext(envelope::identify_file(path));
}

std::vector<Input> gather(const Strings& operands, bool recursive) {
  std::vector<Input> inputs;
  for (const std::string& path : operands) {
    Input input{path, io::name_of(path), false,
                path == "-" ? io::status_of(STDIN_FILENO) : io::status_of(path)};
    if (!input.status) {
      input.fault = io::system_failure("open", io::InputFile::shown(path));
    } else if (S_ISDIR(input.status->st_mode) && recursive && path != "-") {
      gather_folder(path, inputs);
      continue;
    } else if (S_ISDIR(input.status->st_mode)) {
      input.fault =
          usage_error("is a folder", "add -r for each file in it, or pipe it through tar");
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

int for_each_input(
    const std::vector<Input>& inputs, bool with_progress,
    const std::function<void(const Input&, const std::function<io::InputFile&()>& open)>& work) {
  std::optional<std::uint64_t> total = 0;
  for (const Input& input : inputs) {
    const auto size = size_of(input);
    total = total && size ? std::optional(*total + *size) : std::nullopt;
  }
  Progress progress(Progress::Unit::bytes, total);
  Outcome outcome;
  for (const Input& input : inputs) {
    std::optional<io::InputFile> file;
    std::uint64_t read = 0;
    const auto open = [&]() -> io::InputFile& {
      file.emplace(input.path, input.found_by_walk);
      const bool shown = with_progress && isatty(file->descriptor()) == 0;
      file->observe([&, shown](std::uint64_t count) {
        read += count;
        if (shown) progress.advance(count);
      });
      return *file;
    };
    outcome.attempt(io::InputFile::shown(input.path), [&] {
      if (input.fault) throw Error(*input.fault);
      work(input, open);
    });
    progress.discount(std::max(size_of(input).value_or(0), read) - read);
  }
  return outcome.code();
}

unsigned payload_threads(const MaybeString& option) {
  return read_threads(option, std::min(processor_count(), 4U));
}

}  // namespace cpabe::cli
