// What the four commands of Bethencourt's toolkit have in common.
#pragma once

#include "cli/command.hpp"
#include "files/in_place.hpp"

namespace cpabe::cli {

class ClassicCommand : public Command {
 public:
  void declare(Options& options) final;
  int run(const Context& context) final;

 protected:
  virtual void declare_own(Options& options) = 0;
  virtual void work(const Context& context) = 0;

  // Throws unless there are this many.
  void require_operands(std::size_t least, std::size_t most, const CommandInfo& info) const;

  Strings operands_;
  ops::Guard guard_;

 private:
  bool version_ = false, deterministic_ = false;
};

// To those commands, "-" is a name like any other.
std::string classic_path(const std::string& name);

// The options of cpabe-enc and cpabe-dec.
class InPlaceOptions {
 public:
  void declare(Options& options);
  ops::InPlaceRequest request(const std::string& input, const std::string& default_output) const;

 private:
  MaybeString output_;
  bool keep_ = false;
};

}  // namespace cpabe::cli
