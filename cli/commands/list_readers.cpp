#include "cli/commands/list_readers.hpp"

#include "admin/readers.hpp"
#include "base/text.hpp"
#include "cli/options/options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {
namespace {

Strings fingerprints_of(const std::vector<Digest>& authorities) {
  Strings fingerprints;
  for (const Digest& authority : authorities) fingerprints.push_back(to_hex(authority));
  return fingerprints;
}

std::string group_in_words(const ops::ReaderGroup& group, std::span<const ops::ListedKey> keys) {
  std::string text;
  for (const std::string& policy : group.policies) {
    text += heading("policy: " + printable(policy)) + "\n";
  }
  if (group.policies.empty()) text += heading("not for this authority") + "\n";
  text += "  " + counted(group.files.size(), "file") + "\n";
  for (const std::string& file : group.files) text += "    " + printable(file) + "\n";
  text += "  opened by " + counted(group.keys.size(), "key") + "\n";
  for (const std::size_t position : group.keys) {
    const ops::ListedKey& key = keys[position];
    text += "    " + key_in_words(key.entry.holder()) +
            (key.revoked      ? ", although it is revoked"
             : key.expired    ? ", although it has expired"
             : !key.delivered ? ", if it was ever written"
                              : "") +
            "\n";
  }
  for (const std::string& other : fingerprints_of(group.other_authorities)) {
    text += "  and perhaps by keys of the authority " + other + "\n";
  }
  if (group.has_age_recipients) text += "  and by other recipients of age\n";
  return text;
}

}  // namespace

int print_readers(const Context& context, const ops::LedgerView& records, const std::string& path,
                  const std::function<Json(const ops::ListedKey&)>& in_json) {
  std::vector<ops::ListedKey> keys;
  std::vector<policy::Credentials> credentials;
  ops::list_keys(context, records, std::nullopt, [&](const ops::ListedKey& key) {
    if (key.signing) return;  // it opens nothing
    keys.push_back(key);
    credentials.push_back(key.entry.holder().credentials);
  });
  int code = 0;
  std::size_t failures = 0, files = 0, shared = 0;
  const ops::TreeReaders readers = ops::readers_of_tree(path, records.published.parameters.id(),
                                                        credentials, [&](const Error& error) {
                                                          report(error, code);
                                                          ++failures;
                                                        });
  report_the_rest();

  for (const ops::ReaderGroup& group : readers.groups) {
    if (in_json) {
      Json listed = Json::array();
      for (const std::size_t position : group.keys) listed.push_back(in_json(keys[position]));
      print_line({{"policies", group.policies},
                  {"other_authorities", fingerprints_of(group.other_authorities)},
                  {"age_recipients", group.has_age_recipients},
                  {"files", group.files},
                  {"keys", std::move(listed)}});
    } else {
      print((files == 0 ? "" : "\n") + group_in_words(group, keys));
    }
    files += group.files.size();
    if (!group.other_authorities.empty() || group.has_age_recipients) shared += group.files.size();
  }
  if (shared > 0) {
    context.warn({Reason::readers_unknown,
                  "keys of another authority or of age, which are not in this ledger, may open " +
                      counted(shared, "file")});
  }
  note(counted(files, "encrypted file") + " in " + counted(readers.groups.size(), "group") +
       (failures == 0 ? "" : "; " + with_commas(failures) + " could not be read") +
       (readers.other_files == 0
            ? ""
            : "; " + counted(readers.other_files, "other file") + " not examined"));
  note(
      "this goes by the files' headers as they are now, which no key has verified; it cannot know "
      "who has the master key, a delegated or copied key, or an earlier copy of a file");
  return code;
}

}  // namespace cpabe::cli
