#include "cli/options/options.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "base/text.hpp"
#include "policy/unicode.hpp"

namespace cpabe::cli {
namespace {

// CLI11 splits "[a,b]" at its commas, and lets "--name=" swallow the next argument. A NUL, which no
// argument can hold, hides both forms from it.
std::string hidden(const std::string& argument) {
  if (argument.starts_with('[')) return '\0' + argument;
  const bool empty_value = argument.starts_with("--") && argument.find('=') == argument.size() - 1;
  return empty_value ? argument + '\0' : argument;
}

std::string unhidden(std::string text) {
  std::erase(text, '\0');
  return text;
}

}  // namespace

void Options::add(Form form, const std::string& names, const std::string& placeholder,
                  const std::string& help, Store store) {
  const std::size_t long_at = names.find("--");
  options_.push_back(
      {{names.substr(0, long_at == 0 ? 0 : 2), names.substr(long_at), placeholder, help},
       form,
       std::move(store)});
}

void Options::flag(const std::string& names, bool& target, const std::string& help) {
  add(Form::flag, names, "", help, [&target](const std::string&) { target = true; });
}

void Options::value(const std::string& names, const std::string& placeholder, MaybeString& target,
                    const std::string& help) {
  add(Form::value, names, placeholder, help, [&target](const std::string& text) { target = text; });
}

void Options::values(const std::string& names, const std::string& placeholder, Strings& target,
                     const std::string& help) {
  add(Form::values, names, placeholder, help,
      [&target](const std::string& text) { target.push_back(text); });
}

void Options::flag_or_value(const std::string& name, const std::string& placeholder,
                            const std::string& when_bare, MaybeString& target,
                            const std::string& help) {
  add(Form::flag_or_value, name, placeholder, help,
      [&target](const std::string& text) { target = text; });
  options_.back().when_bare = when_bare;
}

std::vector<const Options::Description*> Options::described() const {
  std::vector<const Description*> all;
  for (const Option& option : options_) all.push_back(&option);
  return all;
}

const Options::Description* Options::awaiting_value(const std::string& argument) const {
  // Short options may be run together, as in -fo.
  const bool is_short = argument.size() > 1 && argument[0] == '-' && argument[1] != '-';
  for (const Option& option : options_) {
    if (option.form != Form::value && option.form != Form::values) continue;
    if ((is_short ? option.short_name : option.long_name) ==
        (is_short ? std::string{'-', argument.back()} : argument)) {
      return &option;
    }
  }
  return nullptr;
}

void Options::parse(const Strings& arguments, const std::string& command) const {
  const std::string see_help = "see '" + command + " --help'";
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_windows_style_options(false)->allow_extras();
  std::vector<CLI::Option*> declared;
  for (const Option& option : options_) {
    const bool bare = option.form == Form::flag || option.form == Form::flag_or_value;
    const std::string names =
        option.short_name + (option.short_name.empty() ? "" : ",") + option.long_name;
    const std::string when_bare =
        "{" + (option.form == Form::flag ? "true" : option.when_bare) + "}";
    declared.push_back(bare ? parser.add_flag(names + when_bare) : parser.add_option(names));
    declared.back()->take_all();
  }
  // What follows "--" is never an option, so the library need not see it.
  const auto end = std::find(arguments.begin(), arguments.end(), "--");
  Strings reversed;
  std::transform(std::make_reverse_iterator(end), arguments.rend(), std::back_inserter(reversed),
                 hidden);
  try {
    parser.parse(reversed);
  } catch (const CLI::ParseError& error) {
    const std::string message = printable(unhidden(error.what()));
    const std::size_t colon = message.find(": 1 required");
    throw usage_error(colon == message.npos ? message : message.substr(0, colon) + " needs a value",
                      see_help);
  }

  Strings operands;
  for (const std::string& rest : parser.remaining()) {
    if (rest.size() > 1 && rest[0] == '-') {
      // Its value is left out, because it may be a passphrase.
      const std::string name = rest.substr(0, rest[1] == '-' ? rest.find('=') : 2);
      throw usage_error("there is no option " + in_quotes(unhidden(name)),
                        hint_for_unknown(rest, command));
    }
    operands.push_back(unhidden(rest));
  }
  if (end != arguments.end()) operands.insert(operands.end(), end + 1, arguments.end());
  if (operands_ == nullptr && !operands.empty()) {
    throw usage_error("unexpected " + in_quotes(operands[0]), see_help);
  }
  if (operands_ != nullptr) *operands_ = std::move(operands);

  for (std::size_t i = 0; i < options_.size(); ++i) {
    const Option& option = options_[i];
    if (option.form == Form::value && declared[i]->count() > 1) {
      throw usage_error(option.long_name + " is given more than once", see_help);
    }
    for (const std::string& result : declared[i]->results()) {
      // --force=false must not mean --force.
      if (option.form == Form::flag && result != "true") {
        throw usage_error(option.long_name + " takes no value", see_help);
      }
      option.store(unhidden(result));
    }
  }
}

std::string Options::hint_for_unknown(const std::string& argument,
                                      const std::string& command) const {
  Strings names;
  for (const Option& option : options_) names.push_back(option.long_name);
  const auto meant = policy::closest(argument.substr(0, argument.find('=')), names);
  return meant ? "did you mean " + *meant + "?"
               : "see '" + command + " --help'; put '--' before a name that begins with '-'";
}

std::string Options::help() const {
  constexpr std::size_t column = 32;
  std::string text;
  for (const Option& option : options_) {
    std::string line =
        (option.short_name.empty() ? "      " : "  " + option.short_name + ", ") + option.long_name;
    if (option.form == Form::flag_or_value) line += "[=" + option.placeholder + "]";
    if (option.form == Form::value || option.form == Form::values) line += " " + option.placeholder;
    line += line.size() + 2 > column ? "\n" + std::string(column, ' ')
                                     : std::string(column - line.size(), ' ');
    text += line + option.help + "\n";
  }
  return text;
}

Error usage_error(const std::string& cause, const std::string& hint) {
  return {Reason::invalid, cause, hint};
}

std::uint64_t read_number(const std::string& option, const std::string& text, std::uint64_t least,
                          std::uint64_t most) {
  const auto number = parse_decimal(text);
  if (number && *number >= least && *number <= most) return *number;
  throw usage_error(
      option + " cannot be " + in_quotes(text),
      "give a whole number from " + std::to_string(least) + " to " + std::to_string(most));
}

MaybeString from_environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? MaybeString(value) : std::nullopt;
}

}  // namespace cpabe::cli
