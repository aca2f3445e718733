#include "cli/classic/habits.hpp"

#include "admin/classic.hpp"

namespace cpabe::cli {

void ClassicCommand::declare(Options& options) {
  options.operands(operands_, "FILE", 0);  // classic_path reads those that are paths
  options.let_last_value_win();
  // The toolkit takes any unknown option for a file's name. Here the file must exist, so that a
  // mistyped option is never taken for a policy or an attribute.
  options.take_as_operand_if(
      [](const std::string& argument) { return os::link_status_of(argument).has_value(); });
  declare_own(options);
  options.flag("-v,--version", version_, "show the version");
  options.flag("-d,--deterministic", deterministic_,
               "not supported, because it would make keys guessable");
}

int ClassicCommand::run(const Context& context) {
  if (deterministic_) {
    throw usage_error(
        "--deterministic is refused: with fixed randomness, anyone could make the same keys and "
        "open the files",
        "leave it out; to compare results, compare what they decrypt to");
  }
  version_ ? print(version_line()) : work(context);
  return 0;
}

void ClassicCommand::require_operands(std::size_t least, std::size_t most,
                                      const CommandInfo& info) const {
  if (operands_.size() >= least && operands_.size() <= most) return;
  throw usage_error(operands_.size() < least ? "too few arguments" : "too many arguments",
                    "usage: " + std::string(info.usage));
}

std::string classic_path(const std::string& name) { return os::as_file_name(os::typed_path(name)); }

void InPlaceOptions::declare(Options& options) {
  options.value("-o,--output", "FILE", output_, "write to FILE");
  options.flag("-k,--keep-input-file", keep_, "do not remove the input");
}

ops::InPlaceRequest InPlaceOptions::request(const std::string& input,
                                            const std::string& default_output) const {
  return {input, ops::through_links(classic_path(output_.value_or(default_output))), keep_};
}

}  // namespace cpabe::cli
