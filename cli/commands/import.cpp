#include "files/keys/import.hpp"

#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/describe.hpp"
#include "core/inspect.hpp"

namespace cpabe::cli {
namespace {

using ImportOutcome = ops::Imported::Outcome;

class Import final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(paths_, "FILE");
    options.values("--fingerprint", "HEX", fingerprints_,
                   "accept only keys of this authority; repeatable");
    options.flag("-f,--force", force_, "store the key even if an equal one is stored already");
    unlocker_.declare(options);
    new_passphrase_.declare(options);
    options.flag("--json", json_, "print one JSON object for each key");
  }

  int run(const Context& context) override {
    if (paths_.empty()) {
      throw usage_error("no key is named", "name its file, or '-' for standard input");
    }
    ops::Guard guard;
    ops::Importer importer(context, {require_own_keys(), fingerprints_, force_,
                                     unlocker_.asker(guard), new_passphrase_.chooser(guard)});
    for (const std::string& path : paths_) guard.add_key(path);
    int code = 0;
    for (const std::string& path : paths_) {
      try {
        show(path, importer.import_file(path), policy::today(context.clock));
      } catch (const Error& error) {
        report(error, code);
      }
    }
    return code;
  }

 private:
  void show(const std::string& source, const ops::Imported& imported, policy::Day today) const {
    const format::Holder& holder = imported.holder;
    if (imported.outcome == ImportOutcome::unchanged) {
      note("the keyring already has " + key_in_words(holder) + ", or one that opens more");
    } else {
      const std::string last_day = policy::format_date(holder.credentials.expires);
      note((imported.outcome == ImportOutcome::added ? "imported " : "updated ") +
           key_in_words(holder) + ": " + attributes_in_words(holder) +
           (!holder.expires()                    ? ""
            : holder.credentials.expires < today ? "; it expired after " + last_day
                                                 : "; valid until " + last_day));
    }
    note("its authority is " + imported.fingerprint +
         (imported.is_new_authority && fingerprints_.empty()
              ? ", which is new to the keyring; check that it is the one you expect"
              : ""));
    if (!json_) return;
    Json object = ops::facts_about(holder);
    object.update({{"fingerprint", imported.fingerprint},
                   {"sealed", imported.was_sealed},
                   {"status", imported.outcome == ImportOutcome::added      ? "added"
                              : imported.outcome == ImportOutcome::replaced ? "replaced"
                                                                            : "unchanged"},
                   {"protected", imported.is_protected},
                   {"input", source},
                   {"file", imported.path}});
    print_line(object);
  }

  Strings paths_, fingerprints_;
  bool force_ = false, json_ = false;
  Unlocker unlocker_;
  NewPassphrase new_passphrase_;
};

}  // namespace

const CommandInfo import_command = {
    .name = "import",
    .summary = "store keys in your keyring, so that they need no -k",
    .usage = "cpabe import [--fingerprint HEX] [OPTION]... FILE...",
    .examples =
        "cpabe import ana.key\n"
        "cpabe decrypt plan.pdf.cpabe",
    .everyday_options = "--fingerprint --protect --force",
    .make = make<Import>,
};

}  // namespace cpabe::cli
