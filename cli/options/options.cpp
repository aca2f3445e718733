#include "cli/options/options.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "base/text.hpp"
#include "platform/path.hpp"
#include "policy/unicode.hpp"

namespace cpabe::cli {
namespace {

// CLI11 has syntax of its own inside values, with no setting to turn it off: it splits "[a,b]",
// reads "[[1122]]" as "[12]", and takes the next argument as the value of "--name=". A NUL, which
// no real argument can hold, makes such a value ordinary text.
std::string escaped(const std::string& argument) {
  return argument.ends_with(']') || argument.ends_with('=') ? argument + '\0' : argument;
}

std::string unescaped(std::string text) {
  std::erase(text, '\0');
  return text;
}

}  // namespace

void Options::add(Form form, const std::string& names, const std::string& placeholder,
                  const std::string& help, Store store) {
  const std::size_t long_at = names.find("--");
  options_.push_back(
      {{names.substr(0, long_at == 0 ? 0 : 2), names.substr(long_at), placeholder, help, form},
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
  const auto takes_value = [](const Option& option) {
    return option.form == Form::value || option.form == Form::values;
  };
  if (argument.starts_with("--")) {
    const auto option = std::ranges::find(options_, argument, &Option::long_name);
    return option != options_.end() && takes_value(*option) ? &*option : nullptr;
  }
  // Short options may be run together, as in -fo. In -ofo, the value of -o is "fo".
  for (std::size_t i = 1; argument.starts_with('-') && i < argument.size(); ++i) {
    const auto option =
        std::ranges::find(options_, std::string{'-', argument[i]}, &Option::short_name);
    if (option == options_.end()) break;
    if (takes_value(*option)) return i + 1 == argument.size() ? &*option : nullptr;
  }
  return nullptr;
}

// In reverse order, as CLI11 takes them. A leading NUL keeps it from seeing an operand as an
// option.
Strings Options::escaped_for_parser(const Strings& arguments) const {
  Strings result;
  bool is_value = false, options_ended = false;
  for (const std::string& argument : arguments) {
    if (argument == "--" && !std::exchange(options_ended, true)) {
      if (is_value) break;  // the parser reports the missing value
      if (command_ != nullptr) break;
      continue;
    }
    const bool is_name = std::ranges::any_of(options_, [&](const Option& option) {
      return argument == option.short_name || argument == option.long_name;
    });
    const bool is_operand = options_ended || (!is_value && !is_name && argument.starts_with('-') &&
                                              is_operand_ && is_operand_(argument));
    result.push_back(is_operand ? '\0' + escaped(argument) : escaped(argument));
    is_value = !is_value && !is_operand && awaiting_value(argument) != nullptr;
  }
  std::ranges::reverse(result);
  return result;
}

void Options::parse(const Strings& arguments, const std::string& command) const {
  const std::string see_help = "see '" + command + " --help'";
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_windows_style_options(false)->allow_extras();
  // Declaring all of a command's options would take a twentieth of a small run.
  std::vector<const Option*> mentioned;
  for (const Option& option : options_) {
    const auto may_name_it = [&](const std::string& argument) {
      if (argument.starts_with("--")) return argument.starts_with(option.long_name);
      return argument.starts_with('-') && !option.short_name.empty() &&
             argument.find(option.short_name[1]) != argument.npos;
    };
    if (std::ranges::none_of(arguments, may_name_it)) continue;
    mentioned.push_back(&option);
    const std::string names =
        option.short_name + (option.short_name.empty() ? "" : ",") + option.long_name;
    CLI::Option* const declared = option.form == Form::flag ? parser.add_flag(names + "{true}")
                                  : option.form == Form::flag_or_value
                                      ? parser.add_flag(names + "{" + option.when_bare + "}")
                                      : parser.add_option(names);
    declared->take_all();
  }
  try {
    parser.parse(escaped_for_parser(arguments));
  } catch (const CLI::ParseError& error) {
    // With the settings above, the only mistake that it reports is a missing last value.
    const auto end = std::ranges::find(arguments, "--");
    const Description* const last = end == arguments.begin() ? nullptr : awaiting_value(end[-1]);
    throw usage_error(
        last != nullptr ? last->long_name + " needs a value" : printable(unescaped(error.what())),
        see_help);
  }

  Strings operands;
  for (std::size_t place = 0; const std::string& rest : parser.remaining()) {
    if (rest.size() > 1 && rest[0] == '-') {
      // Its value is left out, because it may be a passphrase.
      const std::string name = rest.substr(0, rest[1] == '-' ? rest.find('=') : 2);
      throw usage_error("there is no option " + in_quotes(unescaped(name)),
                        hint_for_unknown(rest, command));
    }
    const Strings meant =
        place++ < path_operands_ ? os::typed_paths(unescaped(rest)) : Strings{unescaped(rest)};
    operands.insert(operands.end(), meant.begin(), meant.end());
  }
  if (operands_ == nullptr && !operands.empty()) {
    throw usage_error("unexpected " + in_quotes(operands[0]), see_help);
  }
  if (operands_ != nullptr) *operands_ = std::move(operands);
  if (const auto end = std::ranges::find(arguments, "--");
      command_ != nullptr && end != arguments.end()) {
    command_->assign(end + 1, arguments.end());
  }

  for (const Option* const one : mentioned) {
    const Option& option = *one;
    const CLI::Option& given = *parser.get_option(option.long_name);
    if (option.form == Form::value && given.count() > 1 && !last_value_wins_) {
      throw usage_error(option.long_name + " is given more than once", see_help);
    }
    for (const std::string& result : given.results()) {
      // --force=false must not mean --force.
      if (option.form == Form::flag && result != "true") {
        throw usage_error(option.long_name + " takes no value", see_help);
      }
      const std::string text = unescaped(result);
      option.store(stands_for_a_path(option.placeholder) ? os::typed_path(text) : text);
    }
  }
}

std::string Options::hint_for_unknown(const std::string& argument,
                                      const std::string& command) const {
  if (std::ranges::count(absent_, argument.substr(0, argument.find('='))) != 0) return why_absent_;
  Strings names;
  for (const Option& option : options_) names.push_back(option.long_name);
  const auto meant = policy::closest(argument.substr(0, argument.find('=')), names);
  return meant ? "did you mean " + *meant + "?"
               : "see '" + command + " --help-all'; put '--' before a name that begins with '-'";
}

std::string Options::Description::synopsis() const {
  std::string names = (short_name.empty() ? "    " : short_name + ", ") + long_name;
  if (form == Form::flag) return names;
  return form == Form::flag_or_value ? names + "[=" + placeholder + "]" : names + " " + placeholder;
}

bool stands_for_a_path(const std::string& placeholder) {
  return placeholder == "FILE" || placeholder == "KEY" || placeholder == "PUBLIC" ||
         placeholder == "REQUEST" || placeholder.ends_with("DIR");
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

}  // namespace cpabe::cli
