#include "ops/authority/list.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "ops/inspect.hpp"

namespace cpabe::cli {
namespace {

void print_table(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Strings& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], display_width(row[i]));
    }
  }
  std::string text;
  for (const Strings& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      text += row[i] + std::string(widths[i] - display_width(row[i]) + 2, ' ');
    }
    text += row.back() + "\n";
  }
  print(text);
}

void print_json(const ops::ListedKey& key) {
  Json object = ops::facts_about(key.holder);
  object.update({{"revoked", key.revoked},
                 {"expired", key.expired},
                 {"duplicate", key.duplicate},
                 {"delivered", key.delivered}});
  print_line(object);
}

Strings cells_of(const ops::ListedKey& key) {
  const format::Holder& holder = key.holder;
  const std::string state = key.revoked     ? "revoked"
                            : key.expired   ? "expired"
                            : key.delivered ? "valid"
                                            : "unconfirmed";
  return {std::to_string(holder.credentials.serial),
          printable(holder.name.value_or("-")),
          policy::format_date(holder.issued),
          holder.expires() ? policy::format_date(holder.credentials.expires) : "never",
          state + (key.duplicate ? ",duplicate" : ""),
          attributes_in_words(holder)};
}

class List final : public Command {
 public:
  void declare(Options& options) override {
    options.value("-a,--authority", "DIR", directory_,
                  "the authority's directory (default: $CPABE_AUTHORITY)");
    options.value("--can-open", "FILE", can_open_, "list only the keys that can open FILE");
    options.flag("--json", json_, "print one JSON object for each key");
  }

  int run(const Context& context) override {
    std::vector<Strings> rows{{"SERIAL", "NAME", "ISSUED", "EXPIRES", "STATE", "ATTRIBUTES"}};
    ops::list_keys(context, authority_directory(directory_), can_open_,
                   [&](const ops::ListedKey& key) {
                     json_ ? print_json(key) : rows.push_back(cells_of(key));
                   });
    if (!json_) print_table(rows);
    return 0;
  }

 private:
  MaybeString directory_, can_open_;
  bool json_ = false;
};

}  // namespace

const CommandInfo list_command = {
    "list", "list the keys that an authority has issued",
    "cpabe list -a DIR [--can-open FILE] [--json]",
    "cpabe list -a acme\ncpabe list -a acme --can-open plan.pdf.cpabe", make<List>};

}  // namespace cpabe::cli
