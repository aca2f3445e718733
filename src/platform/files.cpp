// What follows from the rest of files.hpp on every system.
#include "platform/files.hpp"

#include "base/text.hpp"
#include "platform/back_end.hpp"
#include "platform/services.hpp"

namespace cpabe::os {
namespace {

const char* hint_for(int code) {
  switch (code) {
    case ENOENT:
    case ENOTDIR:
      return "check the path";
    case EACCES:
    case EPERM:
    case EROFS:
      return "check the permissions of the file and of its directory";
    case ENOSPC:
#ifdef EDQUOT
    case EDQUOT:
#endif
    case EFBIG:
      return "make room, or write somewhere else, and run this again";
    case EPIPE:
      return "the program that reads the output has stopped";
    case EILSEQ:
      return "use another name";
    case EBUSY:
      return "close the program that uses it, and run this again";
    case ENAMETOOLONG:
      return "choose a shorter name";
    default:
      return "fix the cause, and run this again";
  }
}

}  // namespace

Error system_failure(const char* action, const std::string& subject, int code) {
  const std::string reason = back_end::describe(code);
  return Error(Reason::system, "cannot " + std::string(action) + ": " + reason, hint_for(code))
      .about(printable(subject));
}

std::optional<Status> status_of_input(const Path& path) {
  const auto stream = path.input_stream();
  return stream ? status_of(*stream) : status_of(path);
}

std::optional<Status> status_of_output(const Path& path) {
  const auto stream = path.output_stream();
  return stream ? status_of(*stream) : status_of(path);
}

bool is_regular_file(const Path& path) {
  return !path.is_stream() && status_of(path).value_or(Status()).is_regular();
}

bool is_directory(const Path& path) {
  return !path.is_stream() && status_of(path).value_or(Status()).is_directory();
}

bool is_missing(const Path& path) { return !status_of(path) && errno == ENOENT; }

bool is_unchanged(const std::optional<Status>& before, const std::optional<Status>& after) {
  if (!before || !after) return !before && !after;
  return before->id == after->id && before->size == after->size &&
         before->changed.count() == after->changed.count();
}

bool are_one_file(const Path& a, const Path& b) {
  const auto first = link_status_of(a), second = link_status_of(b);
  return first && second && first->links > 1 && first->id == second->id;
}

void make_directories(const std::string& path, unsigned mode, unsigned outer_mode) {
  std::vector<std::string> missing;  // the deepest first
  for (std::string next = path; missing.empty() || next != missing.back();
       next = directory_of(next)) {
    const auto status = status_of(next);
    if (status && status->is_directory()) break;
    if (status) throw system_failure("use it as a directory", next, ENOTDIR);
    missing.push_back(next);
  }
  for (; !missing.empty(); missing.pop_back()) {
    make_directory(missing.back(), missing.size() == 1 ? mode : outer_mode);
    sync_directory(directory_of(missing.back()));
  }
}

void rename_without_replacing(const std::string& from, const std::string& to) {
  if (!rename_if_free(from, to)) throw system_failure("create", to, EEXIST);
  sync_directory(directory_of(to));
}

Error back_end::locked_for_too_long(const Path& path) {
  return Error(Reason::system, "is locked by another program, so it was left as it is",
               "run this again once that program has finished")
      .about(printable(path.text()));
}

std::string name_as_stored(const std::string& path) {
#if defined(_WIN32) || defined(__APPLE__)
  const auto status = Path(path).is_stream() ? std::nullopt : link_status_of(path);
  if (status && (status->is_regular() || status->is_directory())) return name_of(resolved(path));
#endif
  return name_of(path);
}

// HFS+ stores its own form of each accented letter, which is no other name.
bool finds_another_name(const Path& path) {
  const std::string given = name_of(path.text()), stored = name_as_stored(path.text());
  return stored != given && (is_windows || ascii_lower(stored) == ascii_lower(given));
}

}  // namespace cpabe::os
