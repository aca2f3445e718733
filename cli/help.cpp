#include "cli/help.hpp"

#include <algorithm>

#include "base/contract.hpp"
#include "base/text.hpp"

namespace cpabe::cli {
namespace {

constexpr std::size_t screen_columns = 80;
// A description starts here at the latest, and so goes below a longer name.
constexpr std::size_t last_column = 30;

std::string indented(std::string_view lines) {
  std::string text = "  ";
  for (const char c : lines) text += c == '\n' ? "\n  " : std::string(1, c);
  return text + "\n";
}

std::string section(std::string_view title, const std::string& lines) {
  return "\n" + heading(std::string(title) + ":") + "\n" + lines;
}

// The text starts at that column, and is broken between words.
std::string entry(const std::string& name, std::size_t column, const std::string& text) {
  std::string lines, line = name;
  if (!name.empty() && name.size() + 2 > column) lines = std::exchange(line, "") + "\n";
  line.resize(column - 1, ' ');
  for (const auto& word : split(text, ' ')) {
    if (line.size() + 1 + word.size() > screen_columns)
      lines += std::exchange(line, std::string(column - 1, ' ')) + "\n";
    line.append(" ").append(word);
  }
  return lines + line + "\n";
}

std::string line_about(const CommandInfo& command) {
  return entry("  " + std::string(command.name), 17, std::string(command.summary));
}

std::string section_on(const CommandGroup& group) {
  std::string list;
  for (const CommandInfo* command : group.commands) list += line_about(*command);
  return section(group.title, list);
}

std::string list_of(const std::vector<const Options::Description*>& options) {
  std::size_t column = 0;
  for (const auto* option : options) column = std::max(column, option->synopsis().size() + 4);
  std::string list;
  for (const auto* option : options)
    list += entry("  " + option->synopsis(), std::min(column, last_column), option->help);
  return list;
}

std::string page_about(const CommandInfo& command, const std::string& name,
                       const std::string& middle, const std::string& way_on) {
  std::string page = command.manual.empty() ? name : std::string(command.manual);
  std::ranges::replace(page, ' ', '-');
  return name + ": " + std::string(command.summary) + "\n" +
         section("Usage", indented(command.usage)) + middle +
         section("Examples", indented(command.examples)) + "\n" + way_on + "See " + page + "(1).\n";
}

}  // namespace

std::string overview(Detail detail) {
  const std::vector<CommandGroup> groups = command_groups();
  std::string others;
  Strings names;
  for (const CommandGroup& group : std::span(groups).subspan(1)) {
    others += section_on(group);
    for (const CommandInfo* command : group.commands) names.emplace_back(command->name);
  }
  if (detail == Detail::everyday) {
    others = section("Other commands, which 'cpabe --help-all' describes",
                     entry("", 2, joined(names, ", ")));
  }
  return "Encrypt files to a policy, such as 'dept = legal and level >= 3'. Only keys\n"
         "whose attributes satisfy the policy can decrypt them.\n" +
         section_on(groups.front()) +
         section("Example",
                 indented(
                     "cpabe setup acme\n"
                     "cpabe keygen -a acme -n ana -o ana.key 'dept = legal' 'level = 4'\n"
                     "cpabe encrypt -P acme/public.json -p 'dept = legal and level >= 3' plan.pdf\n"
                     "cpabe decrypt -k ana.key -o copy.pdf plan.pdf.cpabe")) +
         others +
         "\n'cpabe COMMAND --help' shows how to use a command. If you are new to cpabe,\n"
         "start with cpabe-tutorial(7): run 'man cpabe-tutorial'.\n";
}

std::string help_on(const CommandInfo& command, const std::string& name, const Options& options,
                    Detail detail) {
  const std::vector<const Options::Description*> all = options.described();
  if (detail == Detail::all || command.everyday_options.empty())
    return page_about(command, name, section("Options", list_of(all)), "");
  std::vector<const Options::Description*> everyday;
  for (const auto& long_name : split(command.everyday_options, ' ')) {
    const auto option = std::ranges::find(all, long_name, &Options::Description::long_name);
    CPABE_EXPECT(option != all.end());
    everyday.push_back(*option);
  }
  return page_about(command, name, section("Options", list_of(everyday)),
                    "--help-all lists the other options. ");
}

std::string help_on_actions(const CommandInfo& command, const std::string& name) {
  std::string list;
  for (const CommandInfo& action : command.actions) list += line_about(action);
  return page_about(command, name, section("Commands", list),
                    "'" + name + " COMMAND --help' lists the options of each. ");
}

}  // namespace cpabe::cli
