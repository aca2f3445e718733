#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/hints.hpp"
#include "ops/age/protocol.hpp"

namespace cpabe::cli {
namespace {

std::string on_one_line(const Error& error) {
  // The usual hint for a denial is 'cpabe inspect', which does not read age's files.
  const std::string hint = exit_code_for(error) == exit_denied ? "" : hint_for(error);
  return (error.subject().empty() ? "" : error.subject() + ": ") + error.what() +
         (hint.empty() ? "" : "; " + hint);
}

class AgePlugin final : public Command {
 public:
  void declare(Options& options) override {
    options.value("--age-plugin", "MACHINE", machine_, "recipient-v1 or identity-v1");
  }

  int run(const Context& context) override {
    if (machine_ != "recipient-v1" && machine_ != "identity-v1") {
      throw usage_error(machine_ ? "there is no state machine " + in_quotes(*machine_)
                                 : "this program is started by age, not by hand",
                        "'cpabe age-recipient' and 'cpabe age-identity' make what age needs");
    }
    io::InputFile in("-");
    io::OutputFile out("-", {});
    format::AgeChannel channel(in, out);
    const ops::AgeClient client{channel, on_one_line};
    if (machine_ == "recipient-v1") {
      wrap_for_age(context, client);
    } else {
      unwrap_for_age(context, client, key_from_environment());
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
