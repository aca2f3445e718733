#include "admin/list.hpp"
#include "admin/adopt.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands/list_readers.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "core/inspect.hpp"
#include "files/vault/directory.hpp"
#include "format/stored_values.hpp"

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

Json key_as_json(const ops::ListedKey& key) {
  Json object = ops::facts_about(key.entry.holder());
  object.update(
      {{"revoked", key.revoked},
       {"expired", key.expired},
       {"duplicate", key.duplicate},
       {"delivered", key.delivered},
       {"revoked_on", format::date_to_json(key.revoked_on)},
       {"retired", key.retired},
       {"superseded", key.superseded_by.has_value()},
       {"superseded_by", key.superseded_by ? Json(std::to_string(*key.superseded_by)) : Json()},
       {"stopped", key.stopped},
       {"end", key.entry.end == policy::last_day ? Json() : format::date_to_json(key.entry.end)},
       {"request", key.entry.request_text.empty() ? Json() : Json(key.entry.request_text)},
       {"verified", key.entry.is_signed},
       {"signing", key.signing}});
  return object;
}

Strings cells_of(const ops::ListedKey& key) {
  const format::Holder holder = key.entry.holder();
  const std::string state = key.revoked     ? "revoked"
                            : key.expired   ? "expired"
                            : key.delivered ? "valid"
                                            : "unconfirmed";
  return {std::to_string(holder.credentials.serial),
          printable(holder.name.value_or("-")),
          policy::format_date(holder.issued),
          holder.expires() ? policy::format_date(holder.credentials.expires) : "never",
          state + (key.signing ? ",signing" : "") + (key.retired ? ",retired" : "") +
              (key.stopped && !key.revoked ? ",stopped" : "") +
              (key.superseded_by ? ",superseded" : "") + (key.duplicate ? ",duplicate" : ""),
          attributes_in_words(holder)};
}

policy::Day read_day(const std::string& text, const Clock& clock) {
  const auto day = concerning("--as-of", [&] {
    try {
      return policy::read_date(text, {.clock = &clock});
    } catch (const policy::AmbiguousDate& error) {
      throw usage_error(error.what(), "write it as in 2027-03-01");
    }
  });
  if (day) return *day;
  throw usage_error("--as-of cannot be " + in_quotes(text), "give a date, such as 2027-03-01");
}

bool is_directory(const std::string& path) {
  const auto status = path == "-" ? std::nullopt : os::status_of(path);
  return status && status->is_directory();
}

class List final : public Command {
 public:
  void declare(Options& options) override {
    authority_.declare(options);
    options.value("--as-of", "DATE", as_of_, "show the keys as they stood at the end of that day");
    options.value("--can-open", "FILE", can_open_, "list only the keys that can open FILE");
    options.flag("-r,--recursive", recursive_,
                 "with --can-open, who opens each file of a directory");
    options.flag("--verify", verify_, "check that the ledger has not been altered");
    options.flag("--adopt", adopt_, "show the ledger's unsigned lines, and sign them");
    options.flag("--allow-missing", adoption_.give_up_missing,
                 "with --adopt, give up the lines that are missing");
    options.flag("-f,--force", adoption_.overwrite,
                 "with --adopt, replace an outdated or damaged public.json");
    options.flag("--dry-run", adoption_.dry_run, "with --adopt, show the lines and sign nothing");
    options.flag("--json", json_, "print one JSON object for each key");
  }

  int run(const Context& context) override {
    if (int{verify_} + int{adopt_} + int{as_of_ || can_open_} > 1) {
      throw usage_error("--verify and --adopt cannot be used together, or to list keys",
                        "run them one after the other");
    }
    if (!adopt_ && (adoption_.give_up_missing || adoption_.overwrite || adoption_.dry_run)) {
      throw usage_error("--allow-missing, --force and --dry-run go with --adopt",
                        "see cpabe-list(1)");
    }
    if (recursive_ && !can_open_) {
      throw usage_error("-r goes with --can-open", "as in 'cpabe list --can-open DIR -r'");
    }
    recursive_ = recursive_ || (can_open_ && ops::is_vault(*can_open_));
    if (can_open_ && !recursive_ && is_directory(*can_open_)) {
      throw usage_error("is a directory", "add -r for each file in it")
          .about(printable(*can_open_));
    }
    if (verify_) {
      verify(context);
    } else if (adopt_) {
      adopt(context);
    } else {
      return list(context);
    }
    return 0;
  }

 private:
  int list(const Context& context) const {
    std::optional<policy::Day> day;
    if (as_of_) day = read_day(*as_of_, context.clock);
    const auto records = ops::LedgerView::read(context, authority_.directory(), day);
    int code = 0;
    if (recursive_) {
      code = print_readers(context, records, can_open_.value(), json_ ? key_as_json : nullptr);
    } else {
      print_keys(context, records);
    }
    if (records.fault) report(*records.fault, code);
    if (!day) return code;
    note("this is what the ledger records up to " + policy::format_date(*day) +
         ", by the authority's clock; it cannot know of delegated keys, of who had a copy of a "
         "key, or of files made with an older public key");
    return code;
  }

  void print_keys(const Context& context, const ops::LedgerView& records) const {
    std::vector<Strings> rows{{"SERIAL", "NAME", "ISSUED", "EXPIRES", "STATE", "ATTRIBUTES"}};
    ops::list_keys(context, records, can_open_, [&](const ops::ListedKey& key) {
      json_ ? print_line(key_as_json(key)) : rows.push_back(cells_of(key));
    });
    if (!json_) print_table(rows);
  }

  void verify(const Context& context) const {
    const std::size_t events = ops::verify_ledger(context, authority_.directory());
    note("verified the ledger: " + counted(events, "event") +
         ", all signed, with none missing up to the last publication");
    if (json_) print_line({{"verified", true}, {"events", events}});
  }

  void adopt(const Context& context) {
    ops::Guard guard;
    ops::Master master = authority_.load(guard);
    const auto show = [&](std::size_t number, std::string_view line) {
      if (!json_) return print("line " + std::to_string(number) + ": " + printable(line) + "\n");
      print_line({{"line", number}, {"text", line}});
    };
    const ops::Adoption adoption = ops::adopt_ledger(context, master, adoption_, show);
    const bool dry_run = adoption_.dry_run;
    note(adoption.lines == 0
             ? "every line is signed already"
             : (dry_run ? "would sign " : "signed ") + counted(adoption.lines, "line"));
    if (adoption.gave_up_missing) {
      note(std::string(dry_run ? "would give" : "gave") +
           " up the missing lines; repeat any 'cpabe revoke --at-expiry' that they held, and skip "
           "the serials that they issued with 'cpabe keygen --serial'");
    }
    note_publication(adoption.publication);
    if (!json_) return;
    Json object = publication_json(adoption.publication);
    object.update({{"dry_run", dry_run},
                   {"adopted", adoption.lines},
                   {"gave_up_missing", adoption.gave_up_missing}});
    print_line(object);
  }

  AuthorityOptions authority_;
  MaybeString can_open_, as_of_;
  ops::AdoptRequest adoption_;
  bool recursive_ = false, verify_ = false, adopt_ = false, json_ = false;
};

}  // namespace

const CommandInfo list_command = {
    .name = "list",
    .summary = "list the keys that an authority has issued",
    .usage =
        "cpabe list -a DIR [--as-of DATE] [--can-open PATH [-r]] [--json]\n"
        "cpabe list -a DIR (--verify | --adopt) [OPTION]...",
    .examples =
        "cpabe list -a acme\n"
        "cpabe list -a acme --can-open plan.pdf.cpabe",
    .everyday_options = "--authority --as-of --can-open --recursive --verify --json",
    .make = make<List>,
};

}  // namespace cpabe::cli
