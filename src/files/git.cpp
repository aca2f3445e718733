#include "files/git.hpp"

#include "base/text.hpp"
#include "core/records/line_reader.hpp"
#include "files/io/output_file.hpp"
#include "io/text_file.hpp"
#include "platform/process.hpp"

namespace cpabe::ops {
namespace {

// Without -text, Git might convert line endings inside a binary file.
constexpr std::string_view git_attributes = "*.cpabe -text diff=cpabe merge=cpabe";

std::string run_git(Strings arguments) {
  const std::string command = "git " + arguments[0];
  arguments.insert(arguments.begin(), "git");
  std::string output;
  // Signals wait until Git ends: killing it could leave its lock file in the repository.
  const os::HoldInterrupts hold;
  if (os::run_child(arguments, &output) != 0) {
    throw Error(Reason::system, "'" + command + "' failed",
                "run this inside a Git repository that you may change");
  }
  return output.substr(0, output.size() - (output.ends_with('\n') ? 1 : 0));
}

// By name if that finds this program, which then survives being installed somewhere else.
std::string own_command() {
  const std::string self = os::own_program();
  const auto found = os::find_program("cpabe");
  const bool is_on_path = found && os::status_of(*found) && os::resolved(*found) == self;
  return is_on_path ? "cpabe" : quoted_for_shell(self);
}

std::string text_of_file(const std::string& path) {
  if (os::is_missing(path)) return {};
  io::InputFile file(path);
  auto text = io::read_all(file, 100 << 20);  // Git ignores a larger one
  if (!text) throw Error(Reason::system, "is too large for Git").about(printable(path));
  return std::move(*text);
}

// This file is no part of any commit, so it also holds for old commits and in every work tree.
std::string add_git_attributes() {
  std::string path = run_git({"rev-parse", "--git-path", "info/attributes"}),
              text = text_of_file(path);
  if (std::ranges::count(split(text, '\n'), git_attributes) != 0) return path;
  text.append(text.empty() || text.ends_with('\n') ? "" : "\n").append(git_attributes).append("\n");
  os::make_directories(os::directory_of(path));
  os::is_missing(path) ? io::write_file(path, bytes_of(text), {})
                       : io::replace_contents(io::InputFile(path), bytes_of(text));
  return path;
}

std::optional<std::string> top_above(std::string directory) {
  for (; !os::link_status_of(os::join(directory, ".git"));
       directory = os::directory_of(directory)) {
    if (os::is_root(directory)) return std::nullopt;
  }
  return directory;
}

// A repository that came with a download must not get to run its monitor.
std::string ask_git(const std::string& top, const Strings& question) {
  Strings arguments = {"git", "-C", top, "-c", "core.fsmonitor=false", "--literal-pathspecs"};
  arguments.insert(arguments.end(), question.begin(), question.end());
  return os::output_of(arguments).value_or("");
}

// As gitignore(5) reads it. A line cannot hold a line break, so a wildcard stands for that.
std::string pattern_for(std::string_view relative) {
  std::string pattern = "/";
  for (const char c : relative) {
    if (std::string_view("\\*?[ ").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c == '\n' || c == '\r' ? '?' : c;
  }
  return pattern;
}

// What follows Git's own options, or "" for another program. Git's helpers are called git-NAME.
std::string subcommand_of(const Strings& arguments) {
  const std::string program = os::program_name(arguments.at(0));
  if (program.starts_with("git-")) return program.substr(4);
  if (program == "perl" && arguments.size() > 1) return subcommand_of({arguments[1]});
  const Strings with_value = {"-C",          "-c",          "--git-dir",
                              "--work-tree", "--namespace", "--config-env"};
  for (std::size_t i = 1; program == "git" && i < arguments.size(); ++i) {
    if (!arguments[i].starts_with('-')) return arguments[i];
    i += std::ranges::count(with_value, arguments[i]);
  }
  return {};
}

bool asks_for_a_patch(const std::string& argument) {
  const bool is_format = argument.starts_with("--format=") || argument.starts_with("--pretty=");
  return argument == "--binary" ||
         (is_format && (argument.ends_with("=email") || argument.ends_with("=mboxrd")));
}

}  // namespace

Strings tracked_files(const std::string& directory) {
  Strings paths;
  const auto top = top_above(directory);
  if (!top) return paths;
  const std::string list = ask_git(*top, {"ls-files", "-z", "--", os::path_from(*top, directory)});
  for (const std::string_view relative : split(list, '\0')) {
    std::string path = os::join(*top, relative);
    if (!relative.empty() && os::path_below(directory, path)) paths.push_back(std::move(path));
  }
  return paths;
}

GitExclusions::Repository* GitExclusions::repository_of(const std::string& path) {
  const auto [known, is_new] = by_directory_.try_emplace(os::directory_of(path));
  const auto top = is_new ? top_above(known->first) : std::nullopt;
  if (!top) return known->second;
  const auto [entry, is_first] = by_top_.try_emplace(*top, Repository{*top});
  Repository& repository = entry->second;
  if (is_first) {
    for (std::string& file : tracked_files(*top)) repository.tracked.insert(std::move(file));
    // In a linked work tree or a submodule, .git is a file that leads to the directory.
    const std::string own = os::join(*top, ".git"),
                      common(os::is_directory(own)
                                 ? own
                                 : trimmed(ask_git(*top, {"rev-parse", "--path-format=absolute",
                                                          "--git-common-dir"})));
    // Where nobody can write, nobody can commit either.
    if (os::may_write(common)) repository.exclude_file = os::join(common, "info/exclude");
    const std::string text =
        repository.exclude_file.empty() ? "" : text_of_file(repository.exclude_file);
    for (const std::string_view line : split(text, '\n')) repository.patterns.emplace(line);
  }
  return known->second = &repository;
}

bool GitExclusions::is_tracked(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const Repository* const repository = repository_of(path);
  return repository != nullptr && repository->tracked.contains(path);
}

void GitExclusions::exclude(const std::string& path) {
  const std::lock_guard lock(mutex_);
  Repository* const repository = repository_of(path);
  if (repository == nullptr || repository->exclude_file.empty()) return;
  const std::string pattern = pattern_for(os::path_from(repository->top, path)),
                    &name = repository->exclude_file;
  if (repository->patterns.contains(pattern)) return;
  os::make_directories(os::directory_of(name));
  const os::Descriptor file = os::open_file(name, os::Open::to_append);
  if (!file) throw os::system_failure("open", name);
  // The first newline ends a last line that has none. The pattern alone would also hide the
  // encrypted files of a directory that later takes this name.
  os::write_all(
      file.get(),
      bytes_of((repository->has_appended ? "" : "\n") + pattern + "\n!" + pattern + "/\n"), name);
  repository->has_appended = true;
  repository->patterns.insert(pattern);
}

GitSetup set_up_git() {
  const std::string command = own_command();
  std::string for_driver;  // in which '%' begins a placeholder
  for (const char c : command) for_driver += c == '%' ? "%%" : std::string(1, c);
  const std::string merge = for_driver + " git merge -- %O %A %B %P";
  // Git would keep a cached diff in the repository, as plaintext. Where it merges several common
  // ancestors first, it takes whatever the driver leaves as the base. Any one of them would make a
  // change look like none, so a failure leaves an empty base, and each difference is a conflict.
  const std::array<std::array<std::string, 2>, 7> settings = {
      {{"diff.cpabe.cachetextconv", "false"},
       {"diff.cpabe.binary", "true"},
       {"diff.cpabe.textconv", command + " git diff --"},
       {"merge.cpabe.name", "merge of files that cpabe has encrypted"},
       {"merge.cpabe.recursive", "cpabe-ancestors"},
       {"merge.cpabe-ancestors.driver", merge + " 2>/dev/null || : >%A"},
       {"merge.cpabe.driver", merge}}};
  for (const auto& [name, value] : settings)
    run_git({"config", "--local", "--replace-all", name, value});
  return {add_git_attributes(), command};
}

void require_diff_for_user(bool is_run_by_git) {
  const Strings showing = {"diff",       "log",        "show",     "whatchanged",
                           "reflog",     "blame",      "annotate", "grep",
                           "stash",      "range-diff", "difftool", "diff-tree",
                           "diff-index", "diff-files", "cat-file", "status"},
                mailing = {"format-patch", "send-email", "request-pull", "imap-send"};
  bool is_nearest = true;
  for (const Strings& arguments : os::ancestors()) {
    const std::string name = subcommand_of(arguments);
    if (name.empty()) continue;
    // Git starts its own commands as children, also those that an alias stands for.
    const bool shows =
        std::ranges::count(showing, name) != 0 && std::ranges::none_of(arguments, asks_for_a_patch);
    if (std::ranges::count(mailing, name) != 0 || (std::exchange(is_nearest, false) && !shows)) {
      throw Error(Reason::system, "'git " + printable(name) + "' would save or send it");
    }
  }
  if (is_nearest && is_run_by_git) {
    throw Error(Reason::system,
                "this system does not tell which of Git's commands has asked for it");
  }
}

unsigned merge_with_git(const std::string& base, const std::string& ours,
                        const std::string& theirs) {
  const int code = os::run_child({"git", "merge-file", "--quiet", "-L", "ours", "-L", "base", "-L",
                                  "theirs", "--", ours, base, theirs});
  if (code < 128) return static_cast<unsigned>(code);
  throw Error(Reason::merge_refused,
              "both sides changed it, and Git cannot merge the contents, which may be binary");
}

bool has_conflict_markers(const std::string& path) {
  constexpr std::size_t longest = 16;
  io::InputFile file(path);
  LineReader lines(file, longest);
  while (const auto line = lines.next(LineReader::Wait::for_ever)) {
    const std::string_view text = line->is_too_long ? "" : text_of(line->text);
    if (text.starts_with("<<<<<<< ours") || text.starts_with(">>>>>>> theirs")) return true;
  }
  return false;
}

}  // namespace cpabe::ops
