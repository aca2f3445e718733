#include "admin/declare.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"

namespace cpabe::cli {
namespace {

void note_negations(const ops::Declared& result) {
  constexpr std::size_t most_listed = 20;
  std::size_t listed = 0;
  for (const auto& [attribute, keys] : result.will_pass) {
    if (++listed > most_listed) break;
    note("policies may now say " + in_quotes(negation_to_string(attribute)) +
         (result.keys_without_parts == 0
              ? ""
              : ", which " + counted(keys, "key") + " will pass once issued again"));
  }
  if (listed > most_listed)
    note("and " + counted(result.will_pass.size() - most_listed, "more negation"));
  if (result.keys_without_parts == 0) return;
  note("until then, " + counted(result.keys_without_parts, "existing key") +
       " cannot meet the new negations; 'cpabe renew' or a rerun of the roster issues keys that "
       "can");
}

class Declare final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(attributes_);
    authority_.declare(options);
    options.flag("--negatable", negatable_,
                 "let policies negate these names, as in 'not contractor'");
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
    const ops::Declared result = ops::declare(context, master, {attributes_, remove_, negatable_});
    const ops::Publication& publication = result.publication;
    const format::Declarations& declared = publication.after.declared;
    if (result.taken_from_ledger > 0)
      note("also declared " + counted(result.taken_from_ledger, "attribute") +
           " that existing keys hold");
    note_negations(result);
    const Strings ordinary = to_strings(declared, false);
    note(declared == publication.before.declared ? "all of them are declared already"
         : declared.empty() ? "nothing is declared any more, so any attribute is accepted"
         : ordinary.empty() ? "keygen and encrypt check only the negatable names; declare the "
                              "other attributes too, to catch every misspelling"
                            : "with " + counted(ordinary.size(), "declaration") +
                                  ", keygen and encrypt refuse other attributes");
    note_publication(publication);
    if (!json_) return 0;
    Json object = publication_json(publication), will_pass = Json::object();
    for (const auto& [attribute, keys] : result.will_pass)
      will_pass[negation_to_string(attribute)] = keys;
    object.update({{"declared", ordinary},
                   {"negatable", to_strings(declared, true)},
                   {"keys_without_parts", result.keys_without_parts},
                   {"will_pass", std::move(will_pass)}});
    print_line(object);
    return 0;
  }

 private:
  Strings attributes_;
  AuthorityOptions authority_;
  bool negatable_ = false, remove_ = false, json_ = false;
};

}  // namespace

const CommandInfo declare_command = {
    .name = "declare",
    .summary = "declare the valid attributes, to catch misspellings",
    .usage = "cpabe declare -a DIR [--negatable] [--remove] ATTRIBUTE...",
    .examples =
        "cpabe declare -a acme manager 'dept = legal' 'level = *'\n"
        "cpabe declare -a acme --negatable contractor 'site = oslo' 'site = bergen'",
    .everyday_options = "--authority --negatable --remove",
    .make = make<Declare>,
};

}  // namespace cpabe::cli
