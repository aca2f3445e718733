#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/authority_options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"
#include "format/container/ciphertext.hpp"
#include "format/keys/key_files.hpp"
#include "policy/explain.hpp"

namespace cpabe::cli {
namespace {

std::vector<policy::Access> access_to(const std::string& path,
                                      const format::Parameters& parameters) {
  return concerning(io::InputFile::shown(path), [&] {
    io::InputFile file(path);
    io::Lookahead source(file);
    const format::CiphertextReader reader(source);
    std::vector<policy::Access> ours;
    const auto& stanzas = reader.header().contents().stanzas;
    for (const format::Stanza& stanza : stanzas) {
      if (stanza.access && stanza.authority == parameters.id()) ours.push_back(*stanza.access);
    }
    if (ours.size() < stanzas.size()) {
      warn(std::string("the file is ") + (ours.empty() ? "" : "also ") +
           "for another authority, whose keys are not in this ledger");
    }
    return ours;
  });
}

bool can_open(const policy::Credentials& key, const std::vector<policy::Access>& ways) {
  const policy::Holdings holdings(key.attributes);
  return std::any_of(ways.begin(), ways.end(), [&](const policy::Access& access) {
    return !access.revoked.contains(key.serial) && key.expires >= access.date.value_or(0) &&
           holdings.satisfies(access.policy);
  });
}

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

class List final : public Command {
 public:
  void declare(Options& options) override {
    options.value("-a,--authority", "DIR", directory_, "the authority's directory");
    options.value("--can-open", "FILE", can_open_, "show only the keys that open FILE");
    options.flag("--json", json_, "print one JSON object for each key");
  }

  int run() override {
    const authority::Directory directory = authority_directory(directory_);
    io::Descriptor lock = io::lock_directory(directory.path, false, nullptr);
    const bool has_master =
        format::identify_file(directory.master_key) == format::FileKind::master_key;
    const format::PublicKey published = directory.read_public_key(
        has_master ? format::load_master_key(directory.master_key).parameters.fingerprint() : "");
    const authority::Ledger ledger = directory.read_ledger(published.parameters.fingerprint());
    refuse_rollback(directory, published.state, ledger);
    lock = io::Descriptor();  // a slow reader of the list must not hold up the authority

    const auto ways =
        can_open_ ? access_to(*can_open_, published.parameters) : std::vector<policy::Access>();
    const policy::RangeSet duplicates = ledger.duplicate_serials();
    const policy::Day today = policy::today();
    std::vector<Strings> rows{{"SERIAL", "NAME", "ISSUED", "EXPIRES", "STATE", "ATTRIBUTES"}};
    for (const format::Holder& key : ledger.keys()) {
      const policy::Credentials& held = key.credentials;
      if (can_open_ && !can_open(held, ways)) continue;
      const bool revoked = published.state.revoked.contains(held.serial),
                 expired = held.expires < today;
      const bool duplicate = duplicates.contains(held.serial),
                 delivered = ledger.is_delivered(held.serial);
      if (json_) {
        Json object = holder_json(key, revoked);
        object.update({{"expired", expired}, {"duplicate", duplicate}, {"delivered", delivered}});
        print_line(object);
        continue;
      }
      const std::string state = revoked     ? "revoked"
                                : expired   ? "expired"
                                : delivered ? "valid"
                                            : "unconfirmed";
      rows.push_back({std::to_string(held.serial), printable(key.name.value_or("-")),
                      policy::format_date(key.issued),
                      key.expires() ? policy::format_date(held.expires) : "never",
                      state + (duplicate ? ",duplicate" : ""),
                      printable(joined(to_strings(held.attributes), ", "))});
    }
    if (!json_) print_table(rows);
    if (!duplicates.empty()) {
      warn("duplicate serial " + to_string(duplicates) +
           ": revoking one of its keys revokes all; revoke it, and issue them anew");
    }
    return 0;
  }

 private:
  MaybeString directory_, can_open_;
  bool json_ = false;
};

}  // namespace

const CommandInfo list_command = {
    "list", "show the keys that an authority has issued",
    "cpabe list -a DIR [--can-open FILE] [--json]",
    "cpabe list -a acme\ncpabe list -a acme --can-open plan.pdf.cpabe", make<List>};

}  // namespace cpabe::cli
