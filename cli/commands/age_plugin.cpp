#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/hints/hints.hpp"
#include "cli/options/key_options.hpp"
#include "files/age/protocol.hpp"
#include "files/io/input_file.hpp"
#include "platform/process.hpp"

namespace cpabe::cli {
namespace {

// The usual hints for these two name options, which someone who runs age cannot give.
std::string hint_for_age_user(const Error& error) {
  if (error.reason() == Reason::public_key_missing) {
    return "put the authority's public key there, or set CPABE_PUBLIC_KEY to its absolute path";
  }
  if (error.reason() == Reason::fingerprint_differs) {
    return "the recipient was made for another authority, so get that authority's public key again";
  }
  return hint_for(error);
}

std::string on_one_line(const Error& error) {
  const std::string hint = hint_for_age_user(error);
  return error.message() + (hint.empty() ? "" : "; " + hint);
}

// sops hides a plugin's messages and discards its standard error, and an "error" would keep sops
// from trying the user's other identities. So messages go to the standard error of sops itself.
void show_if_client_is_sops(const std::string& message) {
  const auto above = os::ancestors();
  const std::string name = above.empty() ? "" : os::program_name(above[0].at(0));
  if (name != "sops" && !name.starts_with("sops-")) return;
  os::write_to_standard_error_of_parent("age-plugin-cpabe: " + message + "\n");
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
    const ops::AgeClient client{channel, on_one_line, show_if_client_is_sops};
    if (machine_ == "recipient-v1") {
      wrap_for_age(context, client, os::path_from_environment("CPABE_PUBLIC_KEY"));
    } else {
      unwrap_for_age(context, client, default_keys());
    }
    return 0;
  }

 private:
  MaybeString machine_;
};

}  // namespace

const CommandInfo age_plugin_program = {
    .name = "age-plugin-cpabe",
    .summary = "let age encrypt to a policy",
    .usage = "age-plugin-cpabe --age-plugin=MACHINE",
    .examples = "age -r \"$(cpabe age-recipient -P acme/public.json -p legal)\" -o f.age f",
    .make = make<AgePlugin>,
};

}  // namespace cpabe::cli
