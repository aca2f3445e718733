// A command's options, declared once for both the parser and the help.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"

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
  void operands(Strings& target) { operands_ = &target; }

  // Throws an Error for bad usage.
  void parse(const Strings& arguments, const std::string& command) const;
  std::string help() const;

 private:
  enum class Form { flag, value, values, flag_or_value };

  struct Option {
    Form form;
    std::string names, placeholder, help;
    std::function<void(const std::string&)> store;
    std::string when_bare = {};
  };

  std::string hint_for_unknown(const std::string& argument, const std::string& command) const;

  std::vector<Option> options_;
  Strings* operands_ = nullptr;
};

Error usage_error(const std::string& cause, const std::string& hint);

// Decimal, and within the bounds.
std::uint64_t read_number(const std::string& option, const std::string& text, std::uint64_t least,
                          std::uint64_t most);
// Sets the budget of threads from -j, if it is given and not 0.
void limit_threads(const MaybeString& text);

// An empty variable counts as unset.
MaybeString from_environment(const char* name);

// The choice that `word` was probably meant to be.
MaybeString closest(const std::string& word, const Strings& choices);

}  // namespace cpabe::cli
