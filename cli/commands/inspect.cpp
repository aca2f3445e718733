#include "core/inspect.hpp"
#include "admin/inspect.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/passphrases.hpp"
#include "cli/ui/describe.hpp"
#include "files/batch.hpp"
#include "files/vault/directory.hpp"
#include "files/vault/whole.hpp"
#include "format/stored_values.hpp"

namespace cpabe::cli {
namespace {

std::string value_in_words(const std::string& name, const Json& value) {
  if (value.is_null()) {
    return name == "expires" ? "never" : name == "plaintext_bytes" ? "unknown" : "none";
  }
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_number()) return with_commas(value.get<std::uint64_t>());
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.empty()) return "none";
  if (value[0].is_array()) return to_string(format::read_serials(value));
  return printable(joined(value.get<Strings>(), ", "));
}

// The same facts as the JSON, so the two cannot drift apart.
std::string in_words(const Json& facts, const std::string& indent) {
  constexpr std::size_t column = 20;
  std::string text;
  for (const auto& [name, value] : facts.items()) {
    if (name == "stanzas" || name == "clauses" || name == "parts") {
      for (const Json& item : value) {
        text += indent + name.substr(0, name.size() - 1) + "\n" + in_words(item, indent + "  ");
      }
      continue;
    }
    std::string label = indent + name;
    std::replace(label.begin(), label.end(), '_', ' ');
    text += label + std::string(column - label.size(), ' ') + value_in_words(name, value) + "\n";
  }
  return text;
}

class Inspect final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(paths_, "FILE");
    options.flag("-r,--recursive", recursive_, "describe the encrypted files inside directories");
    options.flag("--json", json_, "print one JSON object for each file");
    unlocker_.declare(options);
  }

  int run(const Context& context) override {
    if (paths_.empty()) {
      throw usage_error("no file is named", "name one, or '-' for standard input");
    }
    ops::Guard guard;
    const ops::AskPassphrase ask = unlocker_.has_file() ? unlocker_.asker(guard) : nullptr;
    int code = 0;
    const auto fail = [&](const Error& error) { report(error, code); };
    for (const std::string& path : recursive_ ? with_files_inside(context, fail) : paths_) {
      const bool is_recipient =
          path.starts_with(format::age_recipient_start) && !os::status_of(path);
      const std::string shown = is_recipient ? in_quotes(path, 24) : io::InputFile::shown(path);
      try {
        if (is_recipient) {
          show(path, shown, ops::inspect_age_recipient(context, path));
          continue;
        }
        if (ops::is_vault(path)) {
          show(path, shown, ops::inspect_vault(path));
          continue;
        }
        for (const ops::Inspection& found : ops::inspect(context, path, ask)) {
          show(path, shown, found);
        }
      } catch (const Error& error) {
        fail(error.about(shown));
      }
    }
    return code;
  }

 private:
  Strings with_files_inside(const Context& context,
                            const std::function<void(const Error&)>& fail) const {
    Strings all;
    ops::Selection selection = ops::Selection::of_ciphertexts(true);
    selection.takes_vault = [&](const ops::Input& vault) { all.push_back(vault.path); };
    visit_inputs(context, paths_, selection, [&](ops::Input input) {
      // What is wrong with an operand is said when it is inspected.
      const auto status = input.fault ? os::status_of(input.path) : std::nullopt;
      if (status && status->is_directory()) return fail(input.fault.value());
      all.push_back(std::move(input.path));
    });
    return all;
  }

  void show(const std::string& path, const std::string& shown, const ops::Inspection& found) const {
    if (!json_) {
      return print(shown + ": " + std::string(name_of(found.kind)) + "\n" +
                   in_words(found.facts, "  "));
    }
    Json all = found.with_kind();
    all["file"] = path;
    print_line(all);
  }

  Strings paths_;
  bool recursive_ = false, json_ = false;
  Unlocker unlocker_;
};

}  // namespace

const CommandInfo inspect_command = {
    .name = "inspect",
    .summary = "describe an encrypted file, a key, a ledger or a recipient",
    .usage = "cpabe inspect [-r] [--json] (FILE | RECIPIENT)...",
    .examples =
        "cpabe inspect plan.pdf.cpabe ana.key\n"
        "cpabe inspect --json acme/public.json | jq -r .fingerprint",
    .everyday_options = "--recursive --json",
    .make = make<Inspect>,
};

}  // namespace cpabe::cli
