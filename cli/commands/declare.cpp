#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "ops/authority/publish.hpp"

namespace cpabe::cli {
namespace {

class Declare final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(attributes_);
    authority_.declare(options);
    options.flag("--remove", remove_, "remove these declarations");
    options.flag("--json", json_, "describe the new public key as JSON");
  }

  int run(const Context& context) override {
    if (attributes_.empty()) {
      throw usage_error(
          "no attribute is named",
          "give some, such as manager or 'dept = *'; 'cpabe inspect' lists those of a public key");
    }
    ops::Guard guard;
    ops::Master master = authority_.load(guard);
    const auto [publication, taken_in] = ops::declare(context, master, attributes_, remove_);
    const format::Declarations& declared = publication.after.declared;
    if (taken_in > 0)
      note("also declared " + counted(taken_in, "attribute") + " that existing keys hold");
    note(declared == publication.before.declared ? "all of them are declared already"
         : declared.empty() ? "nothing is declared any more, so any attribute is accepted"
                            : "with " + counted(declared.size(), "declaration") +
                                  ", keygen and encrypt refuse other attributes");
    note_publication(publication);
    if (!json_) return 0;
    Json object = publication_json(publication);
    object["declared"] = Json::array();
    for (const format::Declaration& one : declared) object["declared"].push_back(to_string(one));
    print_line(object);
    return 0;
  }

 private:
  Strings attributes_;
  AuthorityOptions authority_;
  bool remove_ = false, json_ = false;
};

}  // namespace

const CommandInfo declare_command = {
    "declare", "declare the valid attributes, to catch misspellings",
    "cpabe declare -a DIR [--remove] ATTRIBUTE...",
    "cpabe declare -a acme manager 'dept = legal' 'level = *'", make<Declare>};

}  // namespace cpabe::cli
