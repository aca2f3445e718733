#include "roster/roster.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "roster/limits.hpp"
#include "roster/row_filter.hpp"
#include "roster/row_reader.hpp"

namespace cpabe::roster {
namespace {

// One pass over a table.
class RosterReader {
 public:
  RosterReader(const Table& table, const RosterFormat& format, std::size_t text_size,
               Roster& roster, Findings& findings)
      : table_(table),
        format_(format),
        roster_(roster),
        columns_(table),
        findings_(findings),
        builder_(roster, text_size),
        reader_(table, format, columns_, findings, roster, builder_),
        filter_(table, columns_, format, findings, roster) {}

  void read() {
    columns_.apply_settings(format_);
    std::vector<bool> wanted = columns_.in_use();
    reader_.prepare(wanted);
    filter_.prepare(wanted);
    table_.read_rows(wanted, [this](const Row& row) { add(row); });
    builder_.finish();
    reader_.finish();
    doubt_sharing(&Person::request, Reason::request_shared, "request");
    doubt_sharing(&Person::id, Reason::id_shared, "id");
    for (Person& person : roster_.people) {
      try {
        builder_.check_key_size(person);
        check_for_totals(person);
      } catch (const Error& error) {
        doubt(person, error, person.row);
      }
    }
    if (findings_.empty()) require_some_key();
  }

 private:
  void doubt(Person& person, const Error& error, std::size_t row) {
    person.is_doubted = true;
    findings_.add(error.about(roster_.place(row)));
  }

  void add(const Row& row) {
    if (++roster_.rows > max_roster_rows) {
      throw Error(Reason::invalid, "a roster may have at most " + counted(max_roster_rows, "row"),
                  "split it among several authorities");
    }
    const auto [is_kept, is_doubted, is_disabled, excluded_by] = filter_.judge(row);
    if (!is_kept) ++roster_.rows_left_out;
    if (!is_kept && !is_disabled && excluded_by == 0) return;
    Person person =
        is_kept ? reader_.read(row)
                : Person{reader_.name_if_any(row), {}, 0, static_cast<std::uint32_t>(row.number)};
    if (is_disabled && !person.name.empty()) builder_.add_disabled(person.name);
    if (!is_kept && excluded_by == 0) return;
    person.is_doubted = person.is_doubted || is_doubted;
    person.excluded_by = excluded_by;
    if (person.name.empty()) {
      if (is_kept) ++roster_.nameless_rows;
    } else if (Person* const earlier = builder_.add_unless_known(person)) {
      if (earlier->excluded_by != 0 || !is_kept) return join_excluded(*earlier, person);
      merge(*earlier, person);
    }
  }

  // Merged rows are like one cell with several values, which a negated condition excludes if it
  // has the value among others. Otherwise the rows contradict each other.
  void join_excluded(Person& earlier, const Person& person) {
    if (earlier.excluded_by != 0 && person.excluded_by != 0) return;
    const std::uint16_t number = std::max(earlier.excluded_by, person.excluded_by);
    const RowCondition& condition = format_.conditions.at(number - 1);
    earlier.excluded_by = format_.merge && condition.negated ? number : 0;
    if (earlier.excluded_by != 0) return;
    const std::string cause = in_quotes(person.name) + " is also in " + roster_.place(earlier.row) +
                              ", and a condition leaves out only one of the two";
    doubt(earlier, Error(Reason::partly_excluded, cause).with_values({condition.column}),
          person.row);
  }

  void merge(Person& earlier, const Person& person) {
    if (!format_.merge) {
      const std::string cause = " is a duplicate of that in " + roster_.place(earlier.row);
      return doubt(earlier, {Reason::names_repeated, "the name " + in_quotes(person.name) + cause},
                   person.row);
    }
    ++roster_.rows_merged;
    earlier.is_doubted = earlier.is_doubted || person.is_doubted;
    builder_.add_attributes(earlier, person.attributes);
    // A key has one last day. With the later one, an attribute would outlast its own row.
    if (person.expires != earlier.expires) roster_.last_days_differ = true;
    earlier.expires = std::min(earlier.expires, person.expires);
    const auto join = [&](auto& kept, auto other, const char* what) {
      if (kept == nullptr) kept = other;
      if (other == nullptr || other == kept) return;
      doubt(earlier,
            {Reason::invalid, "the rows of " + in_quotes(person.name) + " have different " + what,
             "keep the one that is current"},
            person.row);
    };
    join(earlier.request, person.request, "requests");
    join(earlier.id, person.id, "ids");
  }

  // Whoever made a request can open all that is sealed to it, and keys with one id can be pooled.
  // Nothing tells which of the two people it belongs to.
  template <class Pointer>
  void doubt_sharing(Pointer Person::*member, Reason reason, const std::string& what) {
    std::unordered_map<Pointer, Person*> owners;
    for (Person& person : roster_.people) {
      if (person.*member == nullptr) continue;
      Person& owner = *owners.try_emplace(person.*member, &person).first->second;
      if (&owner == &person) continue;
      owner.is_doubted = true;
      const std::string cause = " has the same " + what + " as " + roster_.place(owner.row);
      doubt(person, {reason, in_quotes(person.name) + cause}, person.row);
    }
  }

  // Sum and its like are also names, so such a row is doubted only near the end, and if it holds
  // nothing but numbers.
  void check_for_totals(const Person& person) const {
    constexpr std::string_view totals =
        " average gesamt gesamtergebnis subtotal summe totaal total totale totals totalt ";
    if (person.name.size() > 15) return;
    std::string name = ascii_lower(person.name);
    if (name.ends_with(':')) name.pop_back();
    const auto could_be_a_sum = [&](AttributeId id) {
      const RosterAttribute& held = roster_.attributes[id];
      return held.first_row == 0 || held.attribute.value.kind == policy::Kind::number;
    };
    if (is_among(name, totals) || name == "grand total" ||
        (is_among(name, " count somme sum suma summa ") &&
         person.row + 1 >= roster_.people.back().row && !person.attributes.empty() &&
         std::ranges::all_of(person.attributes, could_be_a_sum))) {
      throw Error(Reason::row_of_totals,
                  in_quotes(person.name) + " looks like a row of totals, not a person")
          .with_values({roster_.columns.front().heading, person.name});
    }
  }

  void require_some_key() const {
    if (roster_.rows == 0) throw lists_nobody();
    if (roster_.people.empty()) {
      throw Error(Reason::invalid,
                  "none of its " + counted(roster_.rows, "row") + " meets the conditions",
                  "check the spelling of their values");
    }
    if (!roster_.attributes.empty()) return;
    for (const ColumnReport& column : roster_.columns) {
      if (column.cells_without_match == 0) continue;
      throw Error(Reason::invalid,
                  "nobody in it has an attribute, because the pattern for the column " +
                      in_quotes(column.heading) + " matches nothing",
                  "check the pattern, and its letter case");
    }
    throw Error(Reason::columns_needed, "nobody in it has an attribute");
  }

  const Table& table_;
  const RosterFormat& format_;
  Roster& roster_;
  Columns columns_;
  Findings& findings_;
  RosterBuilder builder_;
  RowReader reader_;
  RowFilter filter_;
};

// Returns the doubts about the file and its columns.
std::vector<Error> read_once(std::string_view text, const RosterFormat& format, Roster& roster) {
  Findings findings;
  std::optional<Error> fatal;
  try {
    const std::unique_ptr<Table> table = open_table(text, format);
    if (table->headings.empty()) throw lists_nobody();
    if (const auto& field = table->next_page; field && !format.ignores(*field)) {
      findings.add(Error(Reason::roster_incomplete,
                         "its field " + in_quotes(*field) + " says that the export has more pages")
                       .with_values({*field}));
    }
    roster.row_word = table->row_word;
    RosterReader(*table, format, text.size(), roster, findings).read();
  } catch (const Error& error) {
    fatal = error;
  }
  roster.doubts = findings.about_rows();
  std::vector<Error> doubts = findings.about_columns();
  if (fatal) doubts.push_back(*fatal);
  return doubts;
}

}  // namespace

format::Holder Roster::holder_of(const Person& person) const {
  format::Holder holder{person.name, {{}, 0, person.expires}, today};
  if (person.id != nullptr) holder.person = *person.id;
  holder.credentials.attributes.reserve(person.attributes.size());
  for (const AttributeId id : person.attributes) {
    holder.credentials.attributes.push_back(attributes[id].attribute);
  }
  return holder;
}

// One doubt can hide another, as a list hides its values. So a roster that is refused is read again
// with the suggested choices, until that finds nothing new. Such a reading issues no key.
Roster read_roster(io::Source& file, const std::string& name, RosterFormat format,
                   policy::Day today) {
  constexpr std::size_t most_passes = 8;
  const std::string text =
      concerning(name, [&] { return read_roster_text(file, format.encoding); });
  std::vector<Error> doubts;
  bool lacks_columns = false;
  for (std::size_t pass = 1;; ++pass) {
    Roster roster;
    roster.name = name;
    roster.today = today;
    const std::size_t settled = doubts.size();
    std::vector<Error> open;
    for (const Error& doubt : read_once(text, format, roster)) {
      if (doubt.reason() == Reason::columns_needed && lacks_columns) continue;
      (settle(doubt, format) ? doubts : open).push_back(doubt.within(name));
    }
    lacks_columns = std::ranges::count(doubts, Reason::columns_needed, &Error::reason) != 0;
    if (doubts.size() > settled && pass < most_passes) continue;
    doubts.insert(doubts.end(), open.begin(), open.end());
    for (Error& doubt : roster.doubts) doubt = doubt.within(name);
    if (doubts.empty()) return roster;
    doubts.insert(doubts.end(), roster.doubts.begin(), roster.doubts.end());
    throw Refusal(std::move(doubts));
  }
}

}  // namespace cpabe::roster
