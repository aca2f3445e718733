#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {
namespace {

class Declare final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(attributes_);
    authority_options_.declare(options);
    options.flag("--remove", remove_, "take the declarations back");
  }

  int run() override {
    if (attributes_.empty()) {
      throw usage_error(
          "no attribute is named",
          "give some, such as manager or 'dept = *'; 'cpabe inspect' lists those of a public key");
    }
    authority::Authority authority = authority_options_.open(true);
    format::PublishedState next = authority.state();
    const bool first = next.declared.empty() && !remove_;
    if (first) next.declared = authority.attributes_in_use();
    const std::size_t taken_in = next.declared.size();

    for (const std::string& text : attributes_) {
      const auto declaration = concerning("attribute " + in_quotes(text), [&] {
        return format::Declaration::parse(text, authority.master().parameters.letter_case);
      });
      if (!remove_) {
        next.declared.insert(declaration);
      } else if (authority.state().declared.contains(declaration)) {
        next.declared.erase(declaration);
      } else {
        throw usage_error(in_quotes(to_string(declaration)) + " is not declared",
                          "'cpabe inspect' lists the declarations of a public key");
      }
    }
    if (next == authority.state()) {
      note("all of them are declared already");
      return 0;
    }
    authority.publish(next);
    if (first && taken_in > 0) {
      note("took in " + counted(taken_in, "attribute") + " from the ledger");
    }
    note(next.declared.empty() ? "nothing is declared any more, so any attribute is accepted"
                               : "with " + counted(next.declared.size(), "declaration") +
                                     ", keygen and encrypt refuse other attributes");
    note_new_public_key(authority);
    return 0;
  }

 private:
  Strings attributes_;
  AuthorityOptions authority_options_;
  bool remove_ = false;
};

}  // namespace

const CommandInfo declare_command = {
    "declare", "list the attributes in use, so that misspellings are refused",
    "cpabe declare -a DIR [--remove] ATTRIBUTE...",
    "cpabe declare -a acme manager 'dept = legal' 'level = *'", make<Declare>};

}  // namespace cpabe::cli
