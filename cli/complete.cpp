#include "cli/complete.hpp"

#include "abe/scheme.hpp"
#include "cli/command.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"

namespace cpabe::cli {
namespace {

class Offer {
 public:
  explicit Offer(std::string start) : start_(std::move(start)) {}

  void add(std::string_view word, std::string_view description = {}) {
    if (word.starts_with(start_)) lines_.append(word).append("\t").append(description).append("\n");
  }

  // What is wanted is known by its placeholder in the help.
  std::string finish(const std::string& placeholder = {}) {
    if (placeholder.ends_with("DIR")) return "directories\n";
    if (stands_for_a_path(placeholder)) return "files\n";
    if (placeholder == "SCHEME") {
      for (const abe::Scheme* scheme : abe::all_schemes()) add(scheme->name());
    } else if (placeholder == "CURVE") {
      for (const CurveInfo& curve : all_curves()) add(curve.name);
    } else if (const std::size_t bar = placeholder.find('|'); bar != placeholder.npos) {
      add(placeholder.substr(0, bar));
      add(placeholder.substr(bar + 1));
    }
    return "words\n" + lines_;
  }

 private:
  std::string start_, lines_;
};

std::string within(const CommandInfo& info, std::span<const std::string> before,
                   const std::string& word) {
  if (!info.actions.empty()) {
    Offer offer(word);
    for (const CommandInfo& action : info.actions) {
      if (before.empty()) offer.add(action.name, action.summary);
      if (!before.empty() && action.name == before[0])
        return within(action, before.subspan(1), word);
    }
    return offer.finish();
  }
  const std::unique_ptr<Command> command = info.make();
  Invocation invocation(*command);
  const Options& options = invocation.options;
  const Options::Description* pending = nullptr;
  bool options_ended = false;
  for (const std::string& earlier : before) {
    options_ended = options_ended || (earlier == "--" && pending == nullptr);
    pending = pending != nullptr || options_ended ? nullptr : options.awaiting_value(earlier);
  }
  if (pending != nullptr) return Offer(word).finish(pending->placeholder);
  if (options_ended || !word.starts_with('-')) return Offer(word).finish(options.operand());

  if (const std::size_t equals = word.find('='); equals != word.npos) {
    pending = options.awaiting_value(word.substr(0, equals));
    return Offer(word.substr(equals + 1)).finish(pending != nullptr ? pending->placeholder : "");
  }
  Offer offer(word);
  for (const Options::Description* option : options.described()) {
    offer.add(option->long_name, option->help);
  }
  return offer.finish();
}

}  // namespace

std::string completions_for(const Strings& typed) {
  if (typed.size() < 2) return "words\n";
  const auto before = std::span(typed).subspan(1, typed.size() - 2);
  if (const CommandInfo* const program = find_program(os::program_name(typed[0]))) {
    return within(*program, before, typed.back());
  }
  Offer offer(typed.back());
  for (const CommandInfo* command : all_commands()) {
    if (before.empty() || (before.size() == 1 && before[0] == "help")) {
      offer.add(command->name, command->summary);
    } else if (command->name == before[0]) {
      return within(*command, before.subspan(1), typed.back());
    }
  }
  if (before.empty() && typed.back().starts_with('-')) {
    offer.add("--help", "show how to start");
    offer.add("--help-all", "describe every command");
    offer.add("--version", "show the version and the backend");
  } else if (before.empty()) {
    offer.add("help", "show a command's options, with examples");
  }
  return offer.finish();
}

}  // namespace cpabe::cli
