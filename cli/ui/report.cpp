#include "cli/ui/report.hpp"

#include <map>
#include <mutex>

#include "base/secret_text.hpp"
#include "base/text.hpp"
#include "cli/hints/hints.hpp"
#include "cli/options/options.hpp"
#include "platform/files.hpp"

namespace cpabe::cli {
namespace {

constexpr std::uint64_t most_shown = 10;  // of one reason

Verbosity verbosity;
std::map<Reason, std::uint64_t> warnings, failures;
std::uint64_t warning_count = 0;

// Progress comes from whichever thread is reading.
std::mutex terminal_mutex;
std::size_t progress_width = 0;

void write_over_progress(const std::string& text, bool is_progress = false) {
  const std::lock_guard lock(terminal_mutex);
  const std::string erase =
      progress_width == 0 ? "" : "\r" + std::string(progress_width, ' ') + "\r";
  progress_width = is_progress ? text.size() : 0;
  try {
    os::write_all(os::standard_error, bytes_of(erase + text), "standard error");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): there is nowhere left to say so
  }
}

// The codes are those of ECMA-48.
constexpr const char *bold = "1", *red = "1;31", *yellow = "1;33", *cyan = "36";

std::string styled(int stream, const char* code, const std::string& text) {
  if (!os::is_terminal(stream) || os::from_environment("NO_COLOR") ||
      os::from_environment("TERM").value_or("dumb") == "dumb") {
    return text;
  }
  return "\x1b[" + std::string(code) + "m" + text + "\x1b[0m";
}

void say(const char* colour, const std::string& label, const Error& error,
         const std::string& hint) {
  write_over_progress(
      styled(os::standard_error, colour, label) + " " + error.message() + "\n" + error.detail() +
      (hint.empty() ? "" : styled(os::standard_error, cyan, "hint:") + " " + hint + "\n"));
}

void report_the_rest(std::map<Reason, std::uint64_t>& counts, const char* colour,
                     const std::string& label, const char* noun) {
  std::uint64_t hidden = 0;
  for (const auto& [reason, count] : std::exchange(counts, {}))
    hidden += count - std::min(count, most_shown);
  if (hidden == 0 || verbosity.verbose) return;
  say(colour, label,
      {Reason::system, "and " + counted(hidden, noun) + " like these; --verbose shows all"}, "");
}

}  // namespace

void print(std::string_view text) {
  clear_progress();
  try {
    os::write_all(os::standard_output, bytes_of(text), "standard output");
  } catch (const os::BrokenPipe&) {
    throw ReaderGone();
  }
}

std::string heading(const std::string& text) { return styled(os::standard_output, bold, text); }

void set_verbosity(const Verbosity& chosen) { verbosity = chosen; }
bool is_quiet() { return verbosity.quiet; }

void note(const std::string& line) {
  if (!verbosity.quiet) write_over_progress("cpabe: " + without_secrets(line) + "\n");
}

void warn(const Error& warning) {
  ++warning_count;
  const std::uint64_t count = ++warnings[warning.reason()];
  if (count > most_shown && !verbosity.verbose) return;
  say(yellow, "cpabe: warning:", warning, count == 1 ? hint_for(warning) : warning.advice());
}

int report(const Error& error) {
  if (++failures[error.reason()] <= most_shown || verbosity.verbose) {
    const std::string hint = hint_for(error);
    const char* const strictly = "this is a warning, which --strict or CPABE_STRICT makes an error";
    say(red, "cpabe:", error,
        !error.was_a_warning() ? hint
        : hint.empty()         ? strictly
                               : strictly + ("; " + hint));
  }
  return exit_code_for(error);
}

void report(const Error& error, int& code) {
  const int own = report(error);
  if (code == 0) code = own;
}

void report_the_rest() {
  report_the_rest(warnings, yellow, "cpabe: warning:", "more warning");
  report_the_rest(failures, red, "cpabe:", "more failure");
}

std::uint64_t warnings_so_far() { return warning_count; }

void show_progress(const std::string& line) { write_over_progress(line, true); }
void clear_progress() { write_over_progress(""); }

}  // namespace cpabe::cli
