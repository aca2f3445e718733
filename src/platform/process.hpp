// This process, its terminal, and the programs above and below it. A library uses none of this.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace cpabe::os {

// The arguments of main, in UTF-8. The first, which names the program, is always there.
std::vector<std::string> command_line(int count, char** arguments);
// As it would be typed: without a directory, or an ending that the system adds.
std::string program_name(std::string_view path);

// Keeps secrets out of core dumps, turns a broken pipe into an error, and has an interrupt remove
// temporary files and give the terminal its echo back.
void prepare_process();

// Reads a line from the terminal without showing it. Nothing if there is no terminal.
std::optional<SecretBytes> ask_in_secret(const std::string& prompt);

// Waits for it, and returns its exit code, or 128 and the signal that ended it. It shares our
// standard streams, unless `output` is to get what it prints.
int run_child(const std::vector<std::string>& arguments, std::string* output = nullptr);

// What it prints, if it runs and succeeds. Its errors are not shown.
std::optional<std::string> output_of(const std::vector<std::string>& arguments);

// Runs a command as people write it in a variable, such as "code --wait", on a file. Ctrl-C at the
// terminal is that command's business alone.
int run_typed_command(const std::string& command, const std::string& path);

std::optional<std::string> usual_editor();

// A name with no value is removed.
using EnvironmentChanges = std::map<std::string, std::optional<SecretBytes>, std::less<>>;

struct NotStarted {
  Error error;
  bool is_missing;
};

// Puts another program in this process's place, with the signals as this one found them. It is
// sought on the new PATH. This returns only if that fails.
NotStarted become(std::vector<std::string> arguments, const EnvironmentChanges& changes);

std::string own_program();                                         // its real path
std::optional<std::string> find_program(const std::string& name);  // as the shell would

// The arguments of this process's parent, then of that one's, and so on as far as they can be read.
std::vector<std::vector<std::string>> ancestors();
// If that is a terminal or a pipe. A failure is ignored.
void write_to_standard_error_of_parent(const std::string& text);

}  // namespace cpabe::os
