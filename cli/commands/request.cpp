#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/describe.hpp"
#include "files/keys/requests.hpp"

namespace cpabe::cli {
namespace {

class MakeRequest final : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--new", new_, "make another request, and keep the keys of the older ones");
    new_passphrase_.declare(options);
    options.flag("--json", json_, "print the request and its check code as JSON");
  }

  int run(const Context& context) override {
    ops::Guard guard;
    const auto [stored, is_new, gained_passphrase] =
        own_request(context, require_own_keys(), new_,
                    new_passphrase_.is_wanted() ? new_passphrase_.chooser(guard) : nullptr);
    const format::Request& request = stored.key.request;
    const std::string shown = printable(stored.path);
    if (is_new) {
      note("made a request; its secret key stays in " + shown);
    } else if (gained_passphrase) {
      note("added a passphrase to " + shown);
    } else if (new_passphrase_.is_wanted()) {
      note(shown + " has a passphrase already; 'cpabe passphrase' changes it");
    }
    if (json_) {
      print_line({{"request", request.text()},
                  {"check_code", request.check_code()},
                  {"new", is_new},
                  {"protected", stored.key.protection.has_value()},
                  {"file", stored.path}});
    } else {
      print(request.text() + "\n");
    }
    note("send the request to the authority, and compare its check code by voice: " +
         request.check_code());
    return 0;
  }

 private:
  bool new_ = false, json_ = false;
  NewPassphrase new_passphrase_;
};

}  // namespace

const CommandInfo request_command = {
    .name = "request",
    .summary = "ask for a key that can be sent to you in the open",
    .usage = "cpabe request [--protect] [--new] [OPTION]...",
    .examples =
        "cpabe request > ana.request\n"
        "cpabe request --new --protect",
    .everyday_options = "--new --protect --json",
    .make = make<MakeRequest>,
};

}  // namespace cpabe::cli
