// What the four commands of Bethencourt's toolkit have in common.
#pragma once

#include "authority/directory.hpp"
#include "cli/command.hpp"
#include "cli/options/guard.hpp"
#include "io/input_file.hpp"

namespace cpabe::cli {

class ClassicCommand : public Command {
 public:
  void declare(Options& options) final;
  int run() final;

 protected:
  virtual void declare_own(Options& options) = 0;
  virtual void work() = 0;

  // Throws unless there are this many.
  void require_operands(std::size_t least, std::size_t most, const CommandInfo& info) const;

  Strings operands_;
  Guard guard_;

 private:
  bool version_ = false, deterministic_ = false;
};

// To those commands, "-" is a name like any other.
std::string classic_path(const std::string& name);

// The authority of a public key and a master key that may be anywhere. Its ledger is beside the
// master key. One of another authority, whose keys have been deleted, is moved aside.
authority::Directory classic_authority(const std::string& public_key, const std::string& master_key,
                                       const std::string& fingerprint);

}  // namespace cpabe::cli
