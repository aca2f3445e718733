#include "roster/table.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "format/file_kind.hpp"
#include "io/text_file.hpp"
#include "roster/limits.hpp"

namespace cpabe::roster {
namespace {

void refuse_other_file_kinds(std::string_view start) {
  const bool is_zip = start.starts_with("PK\x03\x04");
  if (is_zip && start.find("opendocument") == start.npos) {
    throw Error(Reason::roster_is_xlsx,
                "is an Excel workbook (xlsx) or another zip file, not text");
  }
  if (is_zip || start.starts_with("\xd0\xcf\x11\xe0")) {
    throw Error(Reason::invalid, "is a spreadsheet (ods or xls), not text", "save it as CSV");
  }
  const auto kind = format::identify(bytes_of(start));
  if (!kind_field(kind).empty()) throw wrong_kind(kind, "a roster", "name a CSV, TSV or JSON file");
}

// RFC 2849: after any comments, the version or an entry's distinguished name.
bool is_ldif(std::string_view text) {
  for (const std::string_view line : split(text.substr(0, 1 << 16), '\n')) {
    if (trimmed(line).empty() || line.starts_with('#') || line.starts_with(' ')) continue;
    return line.starts_with("dn:") ||
           (trimmed(line) == "version: 1" && text.find("\ndn:") != text.npos);
  }
  return false;
}

}  // namespace

std::string column_key(std::string_view name) {
  try {
    return policy::normalise(name.substr(0, 4096), policy::Case::folded);
  } catch (const Error&) {
    return std::string(name);  // a column that goes unused may be called anything
  }
}

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty() || word.find(' ') != word.npos) return false;
  for (std::size_t at = 0; (at = list.find(word, at + 1)) != list.npos;) {
    if (list[at - 1] == ' ' && list[at + word.size()] == ' ') return true;
  }
  return false;
}

bool RosterFormat::ignores(std::string_view column) const {
  return std::ranges::count(ignored_columns, column_key(column), column_key) != 0;
}

Error no_such_column(const std::string& name, std::span<const std::string> names, Reason reason) {
  constexpr std::size_t most_shown = 200;
  std::vector<std::string> shown;
  for (const std::string& one : names) {
    if (!one.empty() && shown.size() < most_shown) shown.push_back(in_quotes(one));
  }
  if (shown.size() == most_shown) shown.emplace_back("...");
  Error error(reason,
              "it has no column " + in_quotes(name) + "; it has " +
                  (shown.empty() ? "no header row" : joined(shown, ", ")),
              reason == Reason::invalid ? "name one of those" : "");
  if (reason != Reason::name_column_needed || name != "name") return error;
  // What the common directories call a login, which is unique.
  for (const char* const login :
       {"userprincipalname", "user principal name", "samaccountname", "profile.login", "username",
        "login", "uid", "primaryemail", "email address [required]", "email", "e-mail", "mail"}) {
    const auto found = std::ranges::find(names, login, column_key);
    if (found != names.end()) return error.with_values({*found});
  }
  return error;
}

Error lists_nobody() {
  return {Reason::invalid, "it lists nobody", "give it a row for each person"};
}

Error row_too_large() {
  return {Reason::invalid, "a row may be at most " + size_in_words(max_row_bytes) + " long",
          "check that every quote is closed, and export only the columns that are needed"};
}

std::optional<std::size_t> Table::find_column(const std::string& name) const {
  const std::string key = column_key(name);
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < headings.size(); ++i) {
    if (column_key(headings[i].name) != key) continue;
    if (found) {
      throw Error(Reason::invalid, "it has two columns called " + in_quotes(name),
                  "rename or delete one");
    }
    found = i;
  }
  return found;
}

std::size_t Table::require_column(const std::string& name, Reason missing) const {
  const std::optional<std::size_t> found = find_column(name);
  // In SCIM and in Google's API, "name" is an object, whose first field follows it.
  const bool has_parts = found && missing == Reason::name_column_needed &&
                         *found + 1 < headings.size() && headings[*found + 1].is_nested &&
                         headings[*found + 1].name.starts_with(headings[*found].name + ".");
  if (found && !has_parts) return *found;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < headings.size(); ++i) {
    if (i != found) names.push_back(headings[i].name);
  }
  throw no_such_column(name, names, missing);
}

std::string read_roster_text(io::Source& file, const std::optional<std::string>& encoding) {
  std::optional<std::string> bytes = io::read_all(file, max_roster_bytes);
  if (!bytes) {
    throw Error(Reason::invalid, "is larger than " + size_in_words(max_roster_bytes),
                "leave out the columns that give no attribute");
  }
  refuse_other_file_kinds(std::string_view(*bytes).substr(0, format::identifying_bytes));
  std::string text = io::decode_document(std::move(*bytes), encoding, max_roster_bytes);
  if (is_ldif(text)) throw Error(Reason::roster_is_ldif, "is LDIF, not CSV or JSON");
  if (text.ends_with('\x1a')) text.pop_back();  // DOS's end of file
  return text;
}

std::unique_ptr<Table> open_table(std::string_view text, const RosterFormat& format) {
  const std::string_view start = trimmed(text);
  if (start.empty()) {
    throw Error(Reason::invalid, "is empty", "give it a header row, and a row for each person");
  }
  const bool is_list = start.starts_with('[') && trimmed(start.substr(1)).find_first_of("{]") == 0;
  if (is_list || start.starts_with('{')) return open_json_table(text, format);
  if (format.rows_path) {
    throw Error(Reason::invalid, "is not JSON, so it has no list " + in_quotes(*format.rows_path),
                "name a list of people only for a JSON roster");
  }
  return open_csv(text, format.names());
}

}  // namespace cpabe::roster
