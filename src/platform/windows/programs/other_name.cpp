// For Windows, which has no links that a zip can hold. Under the name of the age plugin or of a
// classic command, this runs the cpabe.exe beside it with the very same command line.
#include <windows.h>

#include <cwchar>

int main() {
  static wchar_t path[32'768 + 16];
  GetModuleFileNameW(nullptr, path, 32'768);
  std::wcscpy(std::wcsrchr(path, L'\\') + 1, L"cpabe.exe");
  STARTUPINFOW startup;
  GetStartupInfoW(&startup);
  PROCESS_INFORMATION child;
  // It belongs to this job from its start, and so ends if this process is killed.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  const HANDLE job = CreateJobObjectW(nullptr, nullptr);
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
  AssignProcessToJobObject(job, GetCurrentProcess());
  SetConsoleCtrlHandler([](DWORD) -> BOOL { return TRUE; }, TRUE);  // the child handles these
  if (CreateProcessW(path, GetCommandLineW(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                     &child) == 0) {
    constexpr char message[] =
        "cannot run cpabe.exe, which must be in the same folder as this program\n";
    DWORD written = 0;
    WriteFile(GetStdHandle(STD_ERROR_HANDLE), message, sizeof message - 1, &written, nullptr);
    return 1;
  }
  DWORD code = 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &code);
  return static_cast<int>(code);
}
