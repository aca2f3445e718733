#include "platform/process.hpp"

#include "base/text.hpp"
#include "platform/environment.hpp"
#include "platform/interrupts.hpp"
#include "platform/windows/native.hpp"

// It needs windows.h first.
#include <shellapi.h>

namespace cpabe::os {

using namespace windows;

namespace {

std::vector<std::string> arguments_in(const wchar_t* line) {
  int count = 0;
  const std::unique_ptr<wchar_t*, decltype(&LocalFree)> words(CommandLineToArgvW(line, &count),
                                                              LocalFree);
  std::vector<std::string> all;
  for (int i = 0; words && i < count; ++i) all.push_back(from_wide(words.get()[i]));
  if (all.empty()) all.emplace_back();
  return all;
}

Error cannot_run(const std::string& program, int code) {
  return Error(Reason::system, system_failure("run it", "", code).what(),
               "check that it is installed, and on PATH")
      .about(printable(program));
}

// As CommandLineToArgvW and the C runtime read it back: backslashes count only before a quote.
std::string quoted(const std::string& argument, bool always) {
  if (!always && !argument.empty() && argument.find_first_of(" \t\n\"") == argument.npos)
    return argument;
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char c : argument) {
    if (c == '"') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

std::string as_windows_writes(std::string path) {
  std::ranges::replace(path, '/', '\\');
  return path;
}

std::string command_interpreter() {
  std::wstring directory(MAX_PATH, L'\0');
  directory.resize(GetSystemDirectoryW(directory.data(), MAX_PATH));
  return from_wide(directory) + "\\cmd.exe";
}

struct Launch {
  std::string program, line;

  static Launch by_interpreter(const std::string& command) {
    return {command_interpreter(), "cmd.exe /d /v:off /s /c \"" + command + "\""};
  }

  static Launch of(const std::vector<std::string>& arguments) {
    const auto found = find_program(arguments[0]);
    if (!found) throw cannot_run(arguments[0], ENOENT);
    const std::string program = as_windows_writes(*found), lower = ascii_lower(program);
    const bool is_script = lower.ends_with(".cmd") || lower.ends_with(".bat");
    std::string line = quoted(program, true);
    for (const std::string& argument : std::span(arguments).subspan(1)) {
      // No quoting hides these from cmd.exe, which would run parts of the argument.
      if (is_script && argument.find_first_of("\"%\r\n") != argument.npos) {
        throw Error(
            Reason::system,
            "is a batch file, which cannot be given a quote, a percent sign or a line break")
            .about(printable(arguments[0]));
      }
      line += " " +
              quoted(argument, is_script && argument.find_first_of("&|<>^(),;=") != argument.npos);
    }
    return is_script ? by_interpreter(line) : Launch{program, line};
  }
};

OwnedHandle inheritable(HANDLE handle) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE,
                  DUPLICATE_SAME_ACCESS);
  return {copy, CloseHandle};
}

// The child ends if this process is killed, but what the child has started does not.
void tie_to_this_process(HANDLE child) {
  static const HANDLE job = [] {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    const HANDLE made = CreateJobObjectW(nullptr, nullptr);
    SetInformationJobObject(made, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    return made;
  }();
  AssignProcessToJobObject(job, child);
}

// Under the lock, so that no other child inherits the end of a pipe and keeps it open.
OwnedHandle start(const Launch& launch, Descriptor* output, bool shows_errors) {
  const HoldInterrupts hold;
  HANDLE reading = nullptr, writing = nullptr;
  if (output != nullptr) {
    if (CreatePipe(&reading, &writing, nullptr, 0) == 0 && !fail())
      throw system_failure("create", "a pipe");
    *output = adopt(reading);
  }
  const OwnedHandle own_end(writing, CloseHandle);
  const Descriptor nowhere =
      shows_errors ? Descriptor() : open_file("/dev/null", Open::to_write_directly);
  const OwnedHandle in = inheritable(handle_of(standard_input)),
                    out = inheritable(output != nullptr ? writing : handle_of(standard_output)),
                    errors = inheritable(handle_of(shows_errors ? standard_error : nowhere.get()));
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = in.get();
  startup.hStdOutput = out.get();
  startup.hStdError = errors.get();
  const auto program = to_wide(launch.program);
  auto line = to_wide(launch.line);
  PROCESS_INFORMATION child{};
  if (!program || !line ||
      (CreateProcessW(program->c_str(), line->data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr,
                      &startup, &child) == 0 &&
       !fail())) {
    throw cannot_run(launch.program, errno);
  }
  CloseHandle(child.hThread);
  tie_to_this_process(child.hProcess);
  watch_child(child.hProcess);
  return {child.hProcess, CloseHandle};
}

DWORD wait_for(const OwnedHandle& child) {
  DWORD code = 1;
  WaitForSingleObject(child.get(), INFINITE);
  GetExitCodeProcess(child.get(), &code);
  watch_child(nullptr);
  return code;
}

int run(const Launch& launch, std::string* output, bool shows_errors) {
  Descriptor pipe;
  const OwnedHandle child = start(launch, output != nullptr ? &pipe : nullptr, shows_errors);
  std::optional<std::size_t> count = 0;
  for (Bytes buffer(std::size_t{1} << 16);
       pipe && (count = read_some(pipe.get(), buffer)).value_or(0) != 0;)
    *output += text_of(ByteView(buffer).first(*count));
  pipe = Descriptor();
  // That of a crash is far above 255, and would be negative as an int.
  const auto code = static_cast<int>(std::min<DWORD>(wait_for(child), 255));
  if (!count) throw system_failure("read", "a pipe", EIO);
  return code;
}

void set_variable(const std::string& name, const SecretBytes* value) {
  SecretVector<wchar_t> wide(value != nullptr ? value->size() + 1 : 0);
  const int size = value != nullptr ? static_cast<int>(value->size()) : 0;
  if (size != 0) MultiByteToWideChar(CP_UTF8, 0, text_of(*value).data(), size, wide.data(), size);
  if (SetEnvironmentVariableW(to_wide(name).value_or(L"").c_str(),
                              value != nullptr ? wide.data() : nullptr) == 0 &&
      value != nullptr && !fail())
    throw system_failure("set the variable", name);
}

// The parent's id may have been given to another process since.
bool began_before(HANDLE parent, HANDLE child) {
  std::array<FILETIME, 2> began{};
  FILETIME unused;
  return GetProcessTimes(parent, &began[0], &unused, &unused, &unused) != 0 &&
         GetProcessTimes(child, &began[1], &unused, &unused, &unused) != 0 &&
         CompareFileTime(&began[0], &began[1]) <= 0;
}

}  // namespace

std::vector<std::string> command_line(int /*count*/, char** /*arguments*/) {
  return arguments_in(GetCommandLineW());
}

std::string program_name(std::string_view path) {
  const std::string name = ascii_lower(name_of(with_slashes(path)));
  return name.ends_with(".exe") ? name.substr(0, name.size() - 4) : name;
}

// Notepad keeps the text of its tabs on disk, and may return while its window is still open.
std::optional<std::string> usual_editor() { return std::nullopt; }

void prepare_process() {
  // A report of a crash would carry the process's memory.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_SYSTEM32);
  for (const int stream : {standard_output, standard_error}) {
    DWORD mode = 0;
    if (GetConsoleMode(handle_of(stream), &mode) != 0)
      SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  handle_interrupts();
}

int run_child(const std::vector<std::string>& arguments, std::string* output) {
  return run(Launch::of(arguments), output, true);
}

std::optional<std::string> output_of(const std::vector<std::string>& arguments) {
  std::string output;
  try {
    return run(Launch::of(arguments), &output, false) == 0 ? std::optional(output) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The path goes by a variable, since cmd.exe would expand a percent sign in it. And cmd.exe would
// seek the editor in the working directory first, which may have come with a download.
int run_typed_command(const std::string& command, const std::string& path) {
  SetEnvironmentVariableW(L"CPABE_EDITED", to_wide(as_windows_writes(path)).value_or(L"").c_str());
  SetEnvironmentVariableW(L"NoDefaultCurrentDirectoryInExePath", L"1");
  return run(Launch::by_interpreter(command + " \"%CPABE_EDITED%\""), nullptr, true);
}

// Windows cannot replace a process, so this one waits, and ends as the other has.
NotStarted become(std::vector<std::string> arguments, const EnvironmentChanges& changes) {
  try {
    for (const auto& [name, value] : changes) set_variable(name, value ? &*value : nullptr);
    const OwnedHandle child = start(Launch::of(arguments), nullptr, true);
    SetConsoleCtrlHandler([](DWORD event) -> BOOL { return event == CTRL_BREAK_EVENT; }, TRUE);
    ExitProcess(wait_for(child));
  } catch (const Error& error) {
    return {error, !find_program(arguments[0])};
  }
}

std::string own_program() {
  std::wstring path(32'768, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
  return resolved(typed_path(from_wide(path)));
}

// Never in the working directory unless it says so, as in PowerShell.
std::optional<std::string> find_program(const std::string& name) {
  const std::string typed = typed_path(name), places = from_environment("PATH").value_or("");
  const bool is_path = typed.find('/') != typed.npos;
  for (std::string_view place : is_path ? std::vector<std::string_view>{""} : split(places, ';')) {
    if (place.starts_with('"') && place.ends_with('"') && place.size() > 1)
      place = place.substr(1, place.size() - 2);
    if (!is_path && !is_absolute(typed_path(place))) continue;
    const std::string stem = absolute(join(typed_path(place), typed));
    for (const char* const ending : {".com", ".exe", ".bat", ".cmd"}) {
      const std::string path = ascii_lower(stem).ends_with(ending) ? stem : stem + ending;
      // A program from the Store is a reparse point that cannot be followed.
      if (is_regular_file(path) || link_status_of(path).value_or(Status()).is_regular())
        return path;
    }
  }
  return std::nullopt;
}

std::vector<std::vector<std::string>> ancestors() {
  constexpr std::size_t most = 64;
  constexpr auto command_line_of_process = static_cast<PROCESSINFOCLASS>(60);
  std::vector<std::vector<std::string>> all;
  for (OwnedHandle child(GetCurrentProcess(), CloseHandle); all.size() < most;) {
    std::array<ULONG_PTR, 6> basic{};  // PROCESS_BASIC_INFORMATION, which ends in the parent's id
    if (!NT_SUCCESS(NtQueryInformationProcess(child.get(), ProcessBasicInformation, basic.data(),
                                              sizeof basic, nullptr)))
      break;
    OwnedHandle parent(
        OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(basic.back())),
        CloseHandle);
    std::vector<UNICODE_STRING> line(4100);  // and the text that it points to
    if (!parent || !began_before(parent.get(), child.get()) ||
        !NT_SUCCESS(NtQueryInformationProcess(parent.get(), command_line_of_process, line.data(),
                                              static_cast<ULONG>(line.size() * sizeof line[0]),
                                              nullptr))) {
      break;
    }
    all.push_back(arguments_in(std::wstring(line[0].Buffer, line[0].Length / 2).c_str()));
    // The program that gives this one its other names is no ancestor of interest.
    if (all.size() == 1 && all[0] == arguments_in(GetCommandLineW())) all.clear();
    child = std::move(parent);
  }
  return all;
}

}  // namespace cpabe::os
