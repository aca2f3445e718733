#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/options/share_options.hpp"
#include "cli/ui/describe.hpp"

namespace cpabe::cli {
namespace {

class Split final : public Command {
 public:
  void declare(Options& options) override {
    authority_options_.declare(options);
    split_options_.declare(options);
    options.flag("--json", json_, "print the shares' paths as JSON");
  }

  int run(const Context& context) override {
    const ops::SplitRequest request = split_options_.request();
    ops::Guard guard;
    ops::Master master = authority_options_.load(guard);
    const ops::WrittenShares written = split_master_key(context, master, request);

    note_shares(request, written);
    const std::string& master_path = master.directory().master_key;
    if (os::status_of(master_path)) {
      note(printable(master_path) +
           " still opens every file on its own; remove it once you have tried the shares");
    }
    note("any backup of the master key, and any shares from an earlier split, keep their power");
    if (!json_) return 0;
    Json object = {{"fingerprint", master.parameters().fingerprint()}};
    object.update(shares_json(request, written));
    print_line(object);
    return 0;
  }

 private:
  AuthorityOptions authority_options_;
  SplitOptions split_options_;
  bool json_ = false;
};

}  // namespace

const CommandInfo split_command = {
    .name = "split",
    .summary = "split the master key, so that it takes several people",
    .usage = "cpabe split -a DIR --threshold K --shares N -o SHARES_DIR [OPTION]...",
    .examples =
        "cpabe split -a acme --threshold 2 --shares 3 -o shares\n"
        "cpabe revoke -a acme --share share-1.json --share share-3.json ana",
    .everyday_options = "--authority --threshold --shares --output",
    .make = make<Split>,
};

}  // namespace cpabe::cli
