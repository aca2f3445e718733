#include "files/keys/delegate.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/describe.hpp"
#include "core/inspect.hpp"

namespace cpabe::cli {
namespace {

class Delegate final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(attributes_);
    options.value("-k,--key", "KEY", key_, "the original key (default: $CPABE_KEY)");
    options.values("--not", "ATTRIBUTE", lacks_, "copy the part that says its holder lacks this");
    options.value("-o,--output", "KEY", output_, "write the new key to this file");
    options.flag("-f,--force", force_, "replace the output if it already exists");
    unlocker_.declare(options);
    new_passphrase_.declare(options);
    options.flag("--json", json_, "describe the new key as JSON");
  }

  int run(const Context& context) override {
    if (attributes_.empty() && lacks_.empty()) {
      throw usage_error("a key needs at least one attribute",
                        "name those of your key that the new one is to hold");
    }
    const std::string path = output_.value_or("-");
    if (json_) refuse_json_beside_key(path);
    ops::Guard guard;
    const format::Holder holder =
        delegate_key(context, guard,
                     {key_source(key_), attributes_, path, force_, unlocker_.callback(guard),
                      new_passphrase_.chooser(guard), lacks_});
    Strings parts = to_strings(holder.credentials.attributes);
    for (const policy::Attribute& one : holder.credentials.lacks)
      parts.push_back(negation_to_string(one));
    note("delegated from " + key_in_words(holder) + ": " + printable(joined(parts, ", ")));
    if (!json_) return 0;
    Json object = ops::facts_about(holder);
    object["file"] = path;
    print_line(object);
    return 0;
  }

 private:
  Strings attributes_, lacks_;
  MaybeString key_, output_;
  bool force_ = false, json_ = false;
  Unlocker unlocker_;
  NewPassphrase new_passphrase_;
};

}  // namespace

const CommandInfo delegate_command = {
    .name = "delegate",
    .summary = "make a key with some of another key's attributes",
    .usage = "cpabe delegate -k KEY [-o KEY] [OPTION]... ATTRIBUTE...",
    .examples = "cpabe delegate -k ana.key -o laptop.key 'dept = legal'",
    .everyday_options = "--key --output --force --protect",
    .make = make<Delegate>,
};

}  // namespace cpabe::cli
