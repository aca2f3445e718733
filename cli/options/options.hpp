// A command's options, declared once for both the parser and the help.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "platform/environment.hpp"

namespace cpabe::cli {

using Strings = std::vector<std::string>;
using MaybeString = std::optional<std::string>;

// `names` is as in "-o,--output". Values stay text: each command reads its own numbers.
class Options {
 public:
  void flag(const std::string& names, bool& target, const std::string& help);
  void value(const std::string& names, const std::string& placeholder, MaybeString& target,
             const std::string& help);
  void values(const std::string& names, const std::string& placeholder, Strings& target,
              const std::string& help);
  // --name or --name=VALUE.
  void flag_or_value(const std::string& name, const std::string& placeholder,
                     const std::string& when_bare, MaybeString& target, const std::string& help);
  // With a placeholder, the first `paths` of them are paths.
  void operands(Strings& target, const std::string& placeholder = {},
                std::size_t paths = SIZE_MAX) {
    operands_ = &target;
    operand_ = placeholder;
    path_operands_ = placeholder.empty() ? 0 : paths;
  }

  // What follows the first "--" is then another program's command line, and not more operands.
  void command_after_options(Strings& target) { command_ = &target; }

  // Otherwise it is an error to repeat an option that takes one value.
  void let_last_value_win() { last_value_wins_ = true; }
  // `test` is asked about each argument that begins with '-' and is not exactly an option's name.
  void take_as_operand_if(std::function<bool(const std::string&)> test) {
    is_operand_ = std::move(test);
  }
  // Options that someone may expect here, and the hint for one who gives them.
  void explain_absence(Strings long_names, std::string hint) {
    absent_ = std::move(long_names);
    why_absent_ = std::move(hint);
  }

  // Throws an Error for bad usage. `command` is as it is typed, such as "cpabe setup".
  void parse(const Strings& arguments, const std::string& command) const;

  // For the help and for completion.
  enum class Form { flag, value, values, flag_or_value };
  struct Description {
    std::string short_name, long_name, placeholder, help;
    Form form;

    std::string synopsis() const;  // such as "-o, --output FILE"
  };
  std::vector<const Description*> described() const;
  // The option whose value would come after this argument, or null.
  const Description* awaiting_value(const std::string& argument) const;
  const std::string& operand() const { return operand_; }

 private:
  using Store = std::function<void(const std::string&)>;

  struct Option : Description {
    Store store;
    std::string when_bare = {};
  };

  void add(Form form, const std::string& names, const std::string& placeholder,
           const std::string& help, Store store);
  Strings escaped_for_parser(const Strings& arguments) const;
  std::string hint_for_unknown(const std::string& argument, const std::string& command) const;

  std::vector<Option> options_;
  Strings* operands_ = nullptr;
  Strings* command_ = nullptr;
  std::size_t path_operands_ = 0;
  std::string operand_, why_absent_;
  Strings absent_;
  bool last_value_wins_ = false;
  std::function<bool(const std::string&)> is_operand_;
};

bool stands_for_a_path(const std::string& placeholder);

Error usage_error(const std::string& cause, const std::string& hint);

// Decimal, and within the bounds.
std::uint64_t read_number(const std::string& option, const std::string& text, std::uint64_t least,
                          std::uint64_t most);

}  // namespace cpabe::cli
