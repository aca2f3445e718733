#include "files/edit.hpp"

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/options/signer_options.hpp"
#include "cli/ui/describe.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"

namespace cpabe::cli {
namespace {

std::string chosen_editor() {
  for (const char* const variable : {"VISUAL", "EDITOR"}) {
    if (auto command = os::from_environment(variable)) return std::move(*command);
  }
  const auto usual = os::usual_editor();
  if (usual && os::is_terminal(os::standard_input)) return *usual;
  throw usage_error("no editor is set" + (usual ? ", and there is no terminal for " + *usual : ""),
                    "set VISUAL or EDITOR");
}

// The setting is a command for the shell, such as "code --wait".
void run_editor(const std::string& command, const std::string& path) {
  const int code = os::run_typed_command(command, path);
  if (code == 0) return;
  throw Error(Reason::system,
              "is left as it was, because the editor " + in_quotes(command) + " exited with " +
                  std::to_string(code),
              code == 126 || code == 127 ? "set VISUAL or EDITOR to an editor that you have" : "");
}

class Edit final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "FILE");
    keys_.declare(options);
    recipients_.declare(options);
    recipients_.declare_rules(options);
    options.flag("--armor", request_.form.armor, "write a new file as base64 text");
    options.flag("--pad", request_.form.pad, "hide a new file's exact size");
    options.value("--context", "TEXT", request_.form.binding.context,
                  "the context that the file is bound to");
    sender_.declare(options);
    declare_allowed(options, request_.allowed);
    recipients_.declare_insecure(options);
    options.flag("--json", json_, "print one JSON object");
  }

  int run(const Context& context) override {
    if (operands_.size() != 1 || operands_[0] == "-") {
      throw usage_error("edit takes one named file", "as in: cpabe edit prod.env.cpabe");
    }
    ops::Guard guard;
    request_.path = operands_[0];
    request_.audience = recipients_.audience(guard);
    request_.audience.needs_policy = !os::link_status_of(request_.path);
    request_.audience.allow_wider = request_.allowed.wider;
    request_.form.insecure = recipients_.allows_insecure();
    if (const auto state = os::state_directory())
      request_.rescue_directory = os::join(*state, "edits");
    request_.private_places = os::private_places();
    request_.load_keys = [&] { return keys_.load(guard); };
    request_.editor = std::bind_front(run_editor, chosen_editor());
    request_.form.sender = sender_.load(guard, keys_.asker(guard));
    report_on(edit_file(context, guard, request_));
    return 0;
  }

 private:
  void report_on(ops::Edited edited) const {
    constexpr std::array results = {"edited", "created", "unchanged"};
    if (json_) {
      print_line(
          {{"file", request_.path}, {"result", results.at(static_cast<std::size_t>(edited))}});
    }
    if (edited == ops::Edited::unchanged) {
      note(
          "nothing was changed, so nothing was written; an editor that opens a window must be told "
          "to wait, as in 'code --wait'");
    }
  }

  Strings operands_;
  KeyOptions keys_;
  RecipientOptions recipients_;
  SenderOption sender_;
  ops::EditRequest request_;
  bool json_ = false;
};

}  // namespace

const CommandInfo edit_command = {
    .name = "edit",
    .summary = "change an encrypted file in your editor",
    .usage = "cpabe edit [OPTION]... FILE",
    .examples =
        "cpabe edit prod.env.cpabe\n"
        "EDITOR=nano cpabe edit -k ana.key -P acme/public.json notes.cpabe",
    .everyday_options = "--key --public-key --policy --armor --sign",
    .make = make<Edit>,
};

}  // namespace cpabe::cli
