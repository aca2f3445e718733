#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/describe.hpp"
#include "files/age/export.hpp"

namespace cpabe::cli {
namespace {

class AgeIdentity final : public Command {
 public:
  void declare(Options& options) override {
    options.value("-k,--key", "KEY", key_, "a key, or master.json");
    options.flag("--by-path", by_path_, "store the path of the key's file instead of the key");
    options.value("-o,--output", "FILE", output_, "write to FILE");
    options.flag("-f,--force", force_, "overwrite FILE if it exists");
    options.flag("--json", json_, "describe the new file on standard output");
  }

  int run(const Context& context) override {
    const std::string path = output_.value_or("-");
    if (json_) refuse_json_beside_key(path);
    ops::Guard guard;
    write_age_identity(context, guard, {key_source(key_), by_path_, path, force_});
    if (json_) print_line({{"file", path}, {"by_path", by_path_}});
    return 0;
  }

 private:
  MaybeString key_, output_;
  bool by_path_ = false, force_ = false, json_ = false;
};

}  // namespace

const CommandInfo age_identity_command = {
    .name = "age-identity",
    .summary = "turn a key into an identity for age, rage or sops",
    .usage = "cpabe age-identity -k KEY [--by-path] [-o FILE]",
    .examples =
        "cpabe age-identity -k ana.key -o ana.txt\n"
        "age -d -i ana.txt -o plan.pdf plan.pdf.age",
    .everyday_options = "--key --output --by-path",
    .make = make<AgeIdentity>,
};

}  // namespace cpabe::cli
