#include "cli/classic/habits.hpp"

#include "base/text.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {

void ClassicCommand::declare(Options& options) {
  options.operands(operands_, "FILE");
  declare_own(options);
  options.flag("-v,--version", version_, "show the version");
  options.flag("-d,--deterministic", deterministic_, "is refused");
}

int ClassicCommand::run() {
  if (deterministic_) {
    throw usage_error(
        "--deterministic is refused: with fixed randomness, anyone could make the same keys and "
        "open the files",
        "leave it out; to compare results, compare what they decrypt to");
  }
  version_ ? print(version_line()) : work();
  return 0;
}

void ClassicCommand::require_operands(std::size_t least, std::size_t most,
                                      const CommandInfo& info) const {
  if (operands_.size() >= least && operands_.size() <= most) return;
  throw usage_error(operands_.size() < least ? "too few arguments" : "too many arguments",
                    "usage: " + std::string(info.usage));
}

std::string classic_path(const std::string& name) { return name == "-" ? "./-" : name; }

authority::Directory classic_authority(const std::string& public_key, const std::string& master_key,
                                       const std::string& fingerprint) {
  authority::Directory directory = authority::Directory::of_files(public_key, master_key);
  if (!io::status_of(directory.ledger)) return directory;
  const std::string owner = authority::Ledger::read(directory.ledger, "").fingerprint();
  if (owner != fingerprint) {
    const std::string aside = directory.ledger + "." + owner.substr(0, 16);
    io::rename_without_replacing(directory.ledger, aside);
    warn(printable(directory.ledger) + ": is another authority's, and is moved to " +
         printable(aside) + "; that authority's keys do not open this one's files");
  }
  return directory;
}

}  // namespace cpabe::cli
