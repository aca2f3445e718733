#include "roster/roster.hpp"

#include <unordered_set>

#include "format/keys/key_name.hpp"
#include "base/text.hpp"
#include "files/io/input_file.hpp"
#include "roster/limits.hpp"
#include "roster/row_filter.hpp"
#include "roster/row_reader.hpp"

namespace cpabe::roster {
namespace {

// Rows that repeat an earlier row's name. They are all reported at once, to save a run for each.
class RepeatedNames {
 public:
  void add(const Roster& roster, const Person& repeat, const Person& earlier) {
    constexpr std::size_t most_listed = 1'000;
    if (++count_ > most_listed) return;
    const std::string place = roster.place(repeat.row);
    const std::string cause = "the name " + in_quotes(repeat.name) + " is a duplicate of that in " +
                              roster.place(earlier.row);
    if (first_) {
      others_ += "  " + place + ": " + cause + "\n";
    } else {
      first_ = Error(Reason::names_repeated, cause).about(place);
    }
  }

  void refuse() const {
    if (!first_) return;
    if (count_ == 1) throw Error(*first_);
    throw first_->with_detail(others_ + "  " + counted(count_, "row") +
                              " repeat an earlier name\n");
  }

 private:
  std::size_t count_ = 0;
  std::optional<Error> first_;
  std::string others_;
};

class RosterReader {
 public:
  RosterReader(const Context& context, const Table& table, const RosterFormat& format,
               std::size_t text_size, Roster& roster)
      : context_(context),
        table_(table),
        format_(format),
        roster_(roster),
        columns_(table),
        findings_(table),
        builder_(roster, text_size),
        reader_(table, format, columns_, findings_, roster, builder_),
        filter_(table, columns_, format) {}

  void read() {
    columns_.apply_settings(format_);
    reader_.check_types();
    std::vector<bool> wanted = columns_.in_use();
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      const Table::Heading& heading = table_.headings[i];
      if (!wanted[i] && !heading.name.empty()) roster_.unread_columns.push_back(heading.name);
    }
    reader_.refuse_other_columns(wanted);
    filter_.add_status_columns(wanted);
    table_.read_rows(wanted, [this](const Row& row) { add(row); });

    if (roster_.people.empty()) {
      throw roster_.rows == 0
          ? lists_nobody()
          : Error(Reason::invalid,
                  "none of its " + counted(roster_.rows, "row") + " meets the conditions",
                  "check the spelling of their values");
    }
    repeated_.refuse();
    builder_.finish();
    check_for_totals();
    check_for_excluded();
    reader_.finish();
    findings_.report(context_);
    for (const Person& person : roster_.people) {
      if (person.expires >= roster_.today) continue;
      context_.warn(Error(Reason::doubtful_roster, past_last_day_warning(person.expires))
                        .about(roster_.place(person.row)));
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

  static Error lists_nobody() {
    return {Reason::invalid, "it lists nobody", "give it a row for each person"};
  }

 private:
  void add(const Row& row) {
    if (++roster_.rows > max_roster_rows) {
      throw Error(Reason::invalid, "a roster may have at most " + counted(max_roster_rows, "row"),
                  "split it among several authorities");
    }
    last_row_ = row.number;
    if (const auto verdict = filter_.judge(row); verdict != RowFilter::Verdict::kept) {
      ++roster_.rows_left_out;
      if (format_.merge && verdict == RowFilter::Verdict::excluded) remember_excluded(row);
      return;
    }
    filter_.check_exclusions(row, findings_);
    filter_.check_enabled(row, findings_);
    const Person person = reader_.read(row);
    Person* const earlier = builder_.add_unless_known(person);
    if (earlier == nullptr || format_.merge) {
      check_request(person, earlier);
      check_id(person, earlier);
    }
    if (earlier == nullptr) return;
    if (format_.merge) return merge(*earlier, person);
    repeated_.add(roster_, person, *earlier);
  }

  // Whoever made a request can open all that is sealed to it, so it must be one person's.
  void check_request(const Person& person, Person* earlier) const {
    if (person.request == nullptr || (earlier != nullptr && earlier->request == person.request))
      return;
    if (const std::size_t first = roster_.requests.at(*person.request); first != person.row) {
      throw Error(Reason::request_shared,
                  in_quotes(person.name) + " has the same request as " + roster_.place(first))
          .about(roster_.place(person.row));
    }
    if (earlier == nullptr) return;
    if (earlier->request != nullptr) {
      throw Error(Reason::invalid,
                  "the rows of " + in_quotes(person.name) + " have different requests",
                  "keep the one that is current")
          .about(roster_.place(person.row));
    }
    earlier->request = person.request;
  }

  void check_id(const Person& person, const Person* earlier) const {
    if (person.id == nullptr || (earlier != nullptr && earlier->id == person.id)) return;
    const std::size_t first = roster_.ids.at(*person.id);
    if (earlier == nullptr && first == person.row) return;
    throw Error(Reason::invalid,
                earlier != nullptr
                    ? "the rows of " + in_quotes(person.name) + " have different ids"
                    : in_quotes(person.name) + " has the same id as " + roster_.place(first) +
                          ", so the two could pool their keys",
                "give each person one name and one id")
        .about(roster_.place(person.row));
  }

  // A hash keeps the memory small, and a collision costs no more than a needless warning.
  static std::size_t hash_of(const std::string& name) {
    return std::hash<std::string>()(format::comparable_name(name));
  }

  void remember_excluded(const Row& row) {
    const Column& column = reader_.name_column();
    const CellItems names =
        columns_.in_cell(row, column, [&] { return column.whole_items_of(row); });
    if (names.items.size() == 1) excluded_.insert(hash_of(names.items[0]));
  }

  // Conditions choose rows, and not people.
  void check_for_excluded() {
    if (excluded_.empty()) return;
    for (const Person& person : roster_.people) {
      if (!excluded_.contains(hash_of(person.name))) continue;
      const auto describe = [&] {
        return Error(
            Reason::doubtful_roster,
            in_quotes(person.name) +
                " gets a key from this row, although a condition leaves out another row of theirs",
            "to give them no key, remove all their rows");
      };
      ++findings_.of(reader_.name_column(), "partly excluded", person.row, describe).count;
    }
  }

  // A key has one last day. With the later one, an attribute would outlast its own row.
  void merge(Person& earlier, const Person& person) {
    builder_.add_attributes(earlier, person.attributes);
    if (person.expires == earlier.expires) return;
    const auto describe = [&] {
      return Error(Reason::doubtful_roster,
                   "the rows of " + in_quotes(person.name) +
                       " have different last days, so the key gets the earliest");
    };
    ++findings_.of(reader_.name_column(), "last days", person.row, describe).count;
    earlier.expires = std::min(earlier.expires, person.expires);
  }

  // Sum is also a surname, so that row is doubted only if it holds nothing but numbers.
  void check_for_totals() const {
    const Person& last = roster_.people.back();
    if (last.row != last_row_) return;
    const std::string name = format::comparable_name(last.name);
    const auto doubt = [&](Reason reason) {
      return Error(reason, in_quotes(last.name) + " looks like a row of totals, not a person",
                   "delete the row")
          .about(roster_.place(last.row));
    };
    if (name == "total" || name == "grand total") throw doubt(Reason::invalid);
    const auto could_be_a_sum = [&](AttributeId id) {
      const RosterAttribute& held = roster_.attributes[id];
      return held.first_row == 0 || held.attribute.value.kind == policy::Kind::number;
    };
    if (name == "sum" && std::ranges::all_of(last.attributes, could_be_a_sum)) {
      context_.warn(doubt(Reason::doubtful_roster));
    }
  }

  const Context& context_;
  const Table& table_;
  const RosterFormat& format_;
  Roster& roster_;
  Columns columns_;
  Findings findings_;
  RosterBuilder builder_;
  RowReader reader_;
  RowFilter filter_;
  RepeatedNames repeated_;
  std::unordered_set<std::size_t> excluded_;
  std::size_t last_row_ = 0;
};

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

Roster read_roster(const Context& context, const std::string& path, const RosterFormat& format) {
  Roster roster;
  roster.name = io::InputFile::shown(path);
  try {
    roster.today = policy::today(context.clock);
    const std::string text = read_roster_text(path, format.encoding);
    const std::unique_ptr<Table> table = open_table(context, text, format);
    if (table->headings.empty()) throw RosterReader::lists_nobody();
    roster.row_word = table->row_word;
    roster.has_conditions = !format.conditions.empty();
    RosterReader(context, *table, format, text.size(), roster).read();
  } catch (const Error& error) {
    throw error.within(roster.name);
  }
  return roster;
}

void require_declared(const format::Declarations& declared, const Roster& roster) {
  if (declared.empty()) return;
  for (const RosterAttribute& held : roster.attributes) {
    try {
      require_declared(declared, policy::Leaf::of(held.attribute));
    } catch (const Error& error) {
      throw held.first_row == 0 ? error
                                : error.about(roster.name + ", " + roster.place(held.first_row));
    }
  }
}

std::string past_last_day_warning(policy::Day last_day) {
  return "the last day, " + policy::format_date(last_day) +
         ", is in the past, so the key will open no new file";
}

}  // namespace cpabe::roster
