#include "base/text.hpp"
#include "cli/command.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "ops/age_protocol.hpp"

namespace cpabe::cli {
namespace {

class AgePlugin final : public Command {
 public:
  void declare(Options& options) override {
    options.value("--age-plugin", "MACHINE", machine_, "recipient-v1 or identity-v1");
  }

  int run() override {
    if (machine_ != "recipient-v1" && machine_ != "identity-v1") {
      throw usage_error(machine_ ? "there is no state machine " + in_quotes(*machine_)
                                 : "this program is started by age, not by hand",
                        "'cpabe age-recipient' and 'cpabe age-identity' make what age needs");
    }
    io::InputFile in("-");
    io::OutputFile out("-", {});
    io::AgeChannel client(in, out);
    if (machine_ == "recipient-v1") {
      format::wrap_for_age(client);
    } else {
      format::unwrap_for_age(client, from_environment("CPABE_KEY").value_or(""));
    }
    return 0;
  }

 private:
  MaybeString machine_;
};

}  // namespace

const CommandInfo age_plugin_program = {
    "age-plugin-cpabe", "let age encrypt to a policy", "age-plugin-cpabe --age-plugin=MACHINE",
    "age -r \"$(cpabe age-recipient -P acme/public.json -p legal)\" -o plan.age plan.pdf",
    make<AgePlugin>};

}  // namespace cpabe::cli
