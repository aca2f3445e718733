#include "admin/classic.hpp"
#include "cli/classic/habits.hpp"

namespace cpabe::cli {
namespace {

class ClassicSetup final : public ClassicCommand {
  void declare_own(Options& options) override {
    options.value("-p,--output-public-key", "FILE", public_,
                  "write the public key to FILE (default: pub_key)");
    options.value("-m,--output-master-key", "FILE", master_,
                  "write the master key to FILE (default: master_key)");
  }

  void work(const Context& context) override {
    require_operands(0, 0, classic_setup_program);
    ops::create_classic_authority(context, {classic_path(public_.value_or("pub_key")),
                                            classic_path(master_.value_or("master_key"))});
  }

  MaybeString public_, master_;
};

}  // namespace

const CommandInfo classic_setup_program = {
    .name = "cpabe-setup",
    .summary = "make a public key and a master key",
    .usage = "cpabe-setup [-p FILE] [-m FILE]",
    .examples = "cpabe-setup",
    .make = make<ClassicSetup>,
    .manual = "cpabe-classic",
};

}  // namespace cpabe::cli
