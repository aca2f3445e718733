#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/options/recipient_options.hpp"
#include "cli/options/signer_options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/vault_report.hpp"
#include "files/output.hpp"
#include "files/vault/check.hpp"
#include "files/vault/get.hpp"
#include "files/vault/put.hpp"
#include "io/terminal.hpp"

namespace cpabe::cli {
namespace {

using VaultOutcome = ops::VaultListener::Outcome;

class VaultPut final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(operands_, "DIR");
    recipients_.declare(options);
    recipients_.declare_rules(options);
    options.flag("--delete", delete_, "remove the files that have gone from the source");
    options.flag("--keep", keep_, "leave them in the vault");
    options.flag("--rekey", request_.rekey, "encrypt every file again, with a new key");
    options.flag("--adopt", adopt_, "take over parts that another has written; it needs keys");
    options.flag("--resolve", request_.resolve, "end a conflict in favour of the source");
    options.flag_or_value("--compress", "LEVEL", std::to_string(format::default_compression_level),
                          compression_, "compress with zstd first, at level 1 to 19");
    sender_.declare(options);
    keys_.declare(options);
    declare_allowed(options, request_.allowed);
    recipients_.declare_insecure(options);
    options.flag("--dry-run", request_.dry_run, "show who would see what, and write nothing");
    options.flag("--json", json_, "print one JSON object for each entry");
    declare_threads(options);
  }

  int run(const Context& context) override {
    if (operands_.size() != 2)
      throw usage_error("name the source and the vault", "as in 'cpabe vault put study shared'");
    if (delete_ && keep_)
      throw usage_error("--delete and --keep exclude each other", "use one of them");
    using enum ops::PutRequest::Gone;
    request_.source = operands_[0];
    request_.vault = operands_[1];
    request_.state_directory = os::state_directory();
    request_.gone = delete_ ? deleted : keep_ ? kept : reported;
    request_.form.insecure = recipients_.allows_insecure();
    if (compression_) {
      request_.form.compression_level =
          read_number("--compress", *compression_, 1, format::max_compression_level);
    }
    if (request_.dry_run) ops::stop_remembering(context);
    ops::Guard guard;
    ops::AudienceRequest wanted = recipients_.audience(guard);
    wanted.allow_wider = request_.allowed.wider;
    ops::Audience audience(context, guard, std::move(wanted));
    request_.form.sender = sender_.load(guard, keys_.asker(guard));
    std::optional<ops::Keyring> keyring;
    if (adopt_) request_.keys_to_adopt = &keyring.emplace(keys_.load(guard));
    VaultReport report({json_, request_.dry_run, true});
    put_vault(context, audience, request_, report);
    return report.end(totals(report));
  }

 private:
  std::string totals(VaultReport& report) const {
    using enum ops::VaultListener::Outcome;
    std::string line =
        (request_.dry_run ? "would add " : "added ") + counted(report.count_of(added), "file");
    for (const auto& [outcome, words] :
         {std::pair(changed, "changed"), {moved, "moved"}, {deleted, "deleted"}, {kept, "kept"}}) {
      if (const auto count = report.count_of(outcome))
        line += "; " + with_commas(count) + " " + words;
    }
    return line + "; " + with_commas(report.count_of(current)) + " up to date";
  }

  Strings operands_;
  RecipientOptions recipients_;
  SenderOption sender_;
  KeyOptions keys_;
  MaybeString compression_;
  ops::PutRequest request_;
  bool delete_ = false, keep_ = false, adopt_ = false, json_ = false;
};

// What ls, get, cat and check share. The first operand is the vault, and any others are paths in
// it.
class VaultReader : public Command {
 protected:
  void declare_reading(Options& options) {
    options.operands(operands_, "FILE", 1);
    keys_.declare(options);
    demand_.declare(options);
  }

  const std::string& vault_path() const {
    if (operands_.empty()) throw usage_error("no vault is named", "name its directory");
    return operands_[0];
  }

  const ops::VaultView& open(const Context& context) {
    ops::VaultDirectory& vault = vault_.emplace(vault_path());
    const auto signers = demand_.load(context, guard_);
    ops::Keyring keyring = keys_.load(guard_);
    return view_.emplace(context, vault, keyring, ops::VaultOptions{signers});
  }

  ops::VaultSelection select(VaultReport& report) const {
    report.tell_of(view_.value());
    Strings paths(operands_.begin() + 1, operands_.end());
    for (std::string& path : paths) path = os::with_slashes(path);
    ops::VaultSelection selection(view_.value(), paths);
    for (const Error& fault : selection.faults()) report.failed({}, fault);
    return selection;
  }

  Strings operands_;
  KeyOptions keys_;
  DemandOptions demand_;
  ops::Guard guard_;

 private:
  std::optional<ops::VaultDirectory> vault_;
  std::optional<ops::VaultView> view_;
};

std::string entry_in_full(const format::VaultEntry& entry, const std::string& policy) {
  constexpr std::size_t size_column = 13;
  std::string line(1, entry.is_file() ? '-' : entry.is_directory() ? 'd' : 'l');
  for (unsigned bit = 0; bit < 9; ++bit)
    line += (entry.mode >> (8 - bit) & 1) != 0 ? "rwx"[bit % 3] : '-';
  const std::string size = std::to_string(entry.size);
  return line + std::string(size_column - std::min(size.size(), size_column - 1), ' ') + size +
         "  " + ops::time_of(entry) + "  " + path_in_words(entry) +
         (entry.target.empty() ? "" : " -> " + printable(entry.target)) +
         (entry.is_directory() ? "" : "  (" + printable(policy) + ")");
}

class VaultList final : public VaultReader {
 public:
  void declare(Options& options) override {
    declare_reading(options);
    options.flag("-l,--long", long_, "also show modes, sizes, times and policies");
    options.flag("--objects", objects_, "print the vault's files that hold these paths");
    options.flag("--json", json_, "print one JSON object for each entry");
  }

  int run(const Context& context) override {
    if (long_ && objects_)
      throw usage_error("-l and --objects exclude each other", "use one of them");
    open(context);
    VaultReport report({});
    const auto show = [&](const format::VaultEntry& entry, const ops::OpenedPart& part) {
      if (objects_) return show_object(entry, part, report.lines);
      report.lines.add(json_   ? json_line(ops::facts_about(entry, part.policy))
                       : long_ ? entry_in_full(entry, part.policy)
                               : path_in_words(entry));
    };
    select(report).visit(show, std::bind_front(&VaultReport::failed, &report));
    return report.end();
  }

 private:
  void show_object(const format::VaultEntry& entry, const ops::OpenedPart& part, Lines& lines) {
    if (!entry.is_file()) return;
    const format::VaultId name = format::object_name(entry);
    if (json_) {
      Json facts = ops::facts_about(entry, part.policy);
      facts["object"] = format::object_file(name);
      lines.add(json_line(facts));
    } else if (shown_objects_.insert(name).second) {
      lines.add(format::object_file(name));
    }
  }

  bool long_ = false, objects_ = false, json_ = false;
  std::set<format::VaultId> shown_objects_;
};

class VaultGet final : public VaultReader {
 public:
  void declare(Options& options) override {
    declare_reading(options);
    options.value("-o,--output", "DIR", output_, "write the files below DIR");
    options.flag("-f,--force", request_.replace, "replace files that are there and differ");
    options.flag("--keep-modes", request_.keep_modes,
                 "also restore the group's and others' permissions");
    options.flag("--dry-run", request_.dry_run, "show what would be written, and write nothing");
    options.flag("--json", json_, "print one JSON object for each file");
    declare_threads(options);
  }

  int run(const Context& context) override {
    if (!output_ || output_->empty() || os::Path(*output_).is_stream()) {
      throw usage_error("no directory is named for the files",
                        "name one with -o; 'cpabe vault cat' writes a file to standard output");
    }
    request_.destination = *output_;
    if (request_.dry_run) ops::stop_remembering(context);
    const ops::VaultView& view = open(context);
    VaultReport report({json_, request_.dry_run});
    get_from_vault(context, guard_, view, select(report), request_, report);
    return report.end((request_.dry_run ? "would write " : "wrote ") +
                      counted(report.count_of(VaultOutcome::written), "file") + "; " +
                      with_commas(report.count_of(VaultOutcome::current)) + " up to date");
  }

 private:
  MaybeString output_;
  ops::GetRequest request_;
  bool json_ = false;
};

class VaultCat final : public VaultReader {
 public:
  void declare(Options& options) override {
    declare_reading(options);
    declare_threads(options);
  }

  int run(const Context& context) override {
    if (operands_.size() != 2)
      throw usage_error("name the vault and one file in it", "'cpabe vault get' takes several");
    const ops::VaultView& view = open(context);
    VaultReport report({});
    report.tell_of(view);
    // What is printed cannot be taken back, so all the parts must be in order first.
    if (!view.faults().empty()) return report.end();
    const format::VaultEntry file =
        view.seek_file(ops::path_in_vault(os::with_slashes(operands_[1])));
    const UseThreads use(context.threads);
    ops::Output output(guard_, "-", {});
    io::OutputFile& out = output.open({});
    if (out.is_terminal()) {
      show(view, file, out);
    } else {
      report.begin(file.size);
      ops::ProgressSink progress(report);
      io::TeeSink both(out, progress);
      view.writing(file, both).run();
    }
    output.commit();
    return report.end();
  }

 private:
  static void show(const ops::VaultView& view, const format::VaultEntry& file, io::Sink& terminal) {
    try {
      io::TextOnlySink text(terminal);
      view.writing(file, text).run();
      text.finish();
    } catch (const Error& error) {
      if (error.reason() != Reason::binary_to_terminal) throw;
      throw usage_error(error.what(), "redirect the output, or use 'cpabe vault get'");
    }
  }
};

class VaultCheck final : public VaultReader {
 public:
  void declare(Options& options) override {
    declare_reading(options);
    options.flag("--prune", request_.prune, "remove what no revision uses, once it is a week old");
    options.flag("--dry-run", request_.dry_run, "with --prune, count that, and remove nothing");
    options.flag("--json", json_, "print one JSON object for each file, and one for the vault");
    declare_threads(options);
  }

  int run(const Context& context) override {
    request_.vault = vault_path();
    if (operands_.size() != 1) throw usage_error("name one vault", "it is checked as a whole");
    if (request_.dry_run) ops::stop_remembering(context);
    request_.signers = demand_.load(context, guard_);
    ops::Keyring keyring = keys_.load(guard_);
    VaultReport report({json_, request_.dry_run});
    const ops::VaultCheck found = check_vault(context, keyring, request_, report);
    const std::uint64_t verified = report.count_of(VaultOutcome::verified);
    note_signers(found.signers);
    if (json_) {
      report.lines.add(json_line({{"vault", request_.vault},
                                  {"verified", verified},
                                  {"parts", found.parts},
                                  {"unopened_parts", found.unopened_parts},
                                  {"unlisted_parts", found.unlisted_parts.count},
                                  {"unlisted_objects", found.unlisted_objects.count},
                                  {"unlisted_bytes", found.unlisted_objects.bytes},
                                  {"pruned", found.pruned.count},
                                  {"pruned_bytes", found.pruned.bytes},
                                  {"dry_run", request_.dry_run}}));
    }
    return report.end("verified " + counted(verified, "file") + " in " +
                      counted(found.parts - found.unopened_parts, "part") + the_rest(found));
  }

 private:
  std::string the_rest(const ops::VaultCheck& found) const {
    const auto amount = [](const ops::VaultCheck::Files& files, const char* noun) {
      return counted(files.count, noun) + " (" + size_in_words(files.bytes) + ")";
    };
    std::string line;
    if (found.unopened_parts != 0) {
      line += "; did not open " + counted(found.unopened_parts, "part") + " and " +
              amount(found.unlisted_objects, "object");
    } else if (found.unlisted_objects.count != 0) {
      line += "; no revision uses " + amount(found.unlisted_objects, "object");
    }
    if (found.unlisted_parts.count != 0)
      line += "; no revision lists " + amount(found.unlisted_parts, "part");
    if (request_.prune)
      line += (request_.dry_run ? "; would prune " : "; pruned ") + amount(found.pruned, "file");
    return line;
  }

  ops::CheckRequest request_;
  bool json_ = false;
};

constexpr std::string_view vault_manual = "cpabe-vault";

const std::array<CommandInfo, 5> vault_actions = {{
    {
        .name = "put",
        .summary = "make a vault the mirror of a directory",
        .usage = "cpabe vault put SOURCE VAULT [-P PUBLIC -p POLICY] [OPTION]...",
        .examples = "cpabe vault put study shared --dry-run\n"
                    "cpabe vault put study shared --delete",
        .everyday_options = "--public-key --policy --delete --keep --compress --sign --dry-run",
        .make = make<VaultPut>,
        .manual = vault_manual,
    },
    {
        .name = "ls",
        .summary = "list the files that your keys open",
        .usage = "cpabe vault ls VAULT [PATH]... [OPTION]...",
        .examples = "cpabe vault ls -l shared\n"
                    "cpabe vault ls shared 'visits/*.csv' --objects",
        .everyday_options = "--key --long --objects --json",
        .make = make<VaultList>,
        .manual = vault_manual,
    },
    {
        .name = "get",
        .summary = "decrypt files into a directory",
        .usage = "cpabe vault get VAULT [PATH]... -o DIR [OPTION]...",
        .examples = "cpabe vault get shared -o mine\n"
                    "cpabe vault get shared 'visits/*.csv' -o mine",
        .everyday_options = "--key --output --force --keep-modes --dry-run",
        .make = make<VaultGet>,
        .manual = vault_manual,
    },
    {
        .name = "cat",
        .summary = "write one file to standard output",
        .usage = "cpabe vault cat VAULT PATH [OPTION]...",
        .examples = "cpabe vault cat shared visits/march.csv | head",
        .everyday_options = "--key --signed-by --public-key",
        .make = make<VaultCat>,
        .manual = vault_manual,
    },
    {
        .name = "check",
        .summary = "verify all that your keys open",
        .usage = "cpabe vault check VAULT [--prune] [OPTION]...",
        .examples = "cpabe vault check shared\n"
                    "cpabe vault check shared -k acme/master.json --prune",
        .everyday_options = "--key --prune --dry-run --json",
        .make = make<VaultCheck>,
        .manual = vault_manual,
    },
}};

}  // namespace

const CommandInfo vault_command = {
    .name = "vault",
    .summary = "share a directory in which each sees only their own files",
    .usage =
        "cpabe vault put SOURCE VAULT [OPTION]...\n"
        "cpabe vault COMMAND VAULT [PATH]... [OPTION]...",
    .examples =
        "cpabe vault put study shared\n"
        "cpabe vault ls shared\n"
        "cpabe vault get shared 'visits/*.csv' -o mine",
    .actions = vault_actions,
};

}  // namespace cpabe::cli
