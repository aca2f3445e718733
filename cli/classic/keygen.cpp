#include "admin/classic.hpp"
#include "cli/classic/habits.hpp"
#include "cli/options/passphrases.hpp"

namespace cpabe::cli {
namespace {

class ClassicKeygen final : public ClassicCommand {
  void declare_own(Options& options) override {
    options.value("-o,--output", "FILE", output_, "write the key to FILE (default: priv_key)");
    unlocker_.declare(options);
  }

  void work(const Context& context) override {
    require_operands(3, SIZE_MAX, classic_keygen_program);
    const ops::ClassicAuthority files{classic_path(operands_[0]), classic_path(operands_[1])};
    ops::IssueRequest request;
    request.attributes.assign(operands_.begin() + 2, operands_.end());
    request.output = classic_path(output_.value_or("priv_key"));
    request.replace = true;
    issue_classic_key(context, guard_, files, unlocker_.callback(guard_), request);
  }

  MaybeString output_;
  Unlocker unlocker_;
};

}  // namespace

const CommandInfo classic_keygen_program = {
    .name = "cpabe-keygen",
    .summary = "make a key with some attributes",
    .usage = "cpabe-keygen [-o FILE] PUB_KEY MASTER_KEY ATTRIBUTE...",
    .examples = "cpabe-keygen -o sara_priv_key pub_key master_key sysadmin 'office = 1431'",
    .make = make<ClassicKeygen>,
    .manual = "cpabe-classic",
};

}  // namespace cpabe::cli
