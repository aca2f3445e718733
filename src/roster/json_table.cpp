// A roster in JSON: a list of objects, such a list inside an object, or JSON Lines.
//
// A column is a path of field names, such as profile.department. A path goes through any lists on
// its way, so memberOf.displayName holds the name of every group.
#include <deque>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "roster/json_events.hpp"
#include "roster/limits.hpp"
#include "roster/table.hpp"

namespace cpabe::roster {
namespace {

// Every path that occurs in the rows. The root is the row itself.
struct Field {
  std::string path = {};
  std::size_t column = 0, depth = 0;
  bool holds_objects = false;  // it is a list of them
  bool is_attributes = false;  // the top-level field "attributes"
  std::map<std::string, Field*> children = {};
};

// Passes on only what is inside the rows, which are the objects at a path of the document.
class RowFinder final : public JsonListener {
 public:
  // `path` is in the form of column_key, and empty for the document itself.
  RowFinder(const std::string& path, JsonListener& rows, std::size_t& row_count)
      : path_(path), rows_(rows), row_count_(row_count) {}

  bool found() const { return found_; }
  bool is_in_row() const { return depth_in_row_ > 0; }
  // The field of the last page that points to another, or that counts more rows than there are.
  std::optional<std::string> next_page() const {
    return total_ > row_count_ ? total_field_ : next_page_;
  }

  void open(bool is_object) override {
    if (depth_in_row_ == 0) {
      const bool at_path = here_ == path_;
      found_ = found_ || at_path;
      if (here_.empty() && is_object) next_page_.reset();
      if (at_path && !is_object && is_in_list()) refuse_row();
      if (!at_path || !is_object) return outer_.push_back({here_, is_object});
      ++row_count_;
    }
    ++depth_in_row_;
    rows_.open(is_object);
  }

  void close() override {
    if (depth_in_row_ == 0) {
      here_ = std::move(outer_.back().path);
      return outer_.pop_back();
    }
    --depth_in_row_;
    rows_.close();
  }

  void field(const std::string& name) override {
    if (depth_in_row_ > 0) return rows_.field(name);
    const std::string& parent = outer_.back().path;
    here_ = (parent.empty() ? "" : parent + ".") + column_key(name);
    field_ = name;
  }

  void scalar(std::string_view text) override {
    if (depth_in_row_ > 0) return rows_.scalar(text);
    if (here_ == path_ && (outer_.empty() || is_in_list())) refuse_row();
    // As in Microsoft Graph, Google, Cognito, Slack, JSON:API and SCIM.
    constexpr std::string_view pointers =
        " @odata.nextlink has_more next next_cursor next_page nextlink nextpagetoken nexttoken"
        " paginationtoken ";
    const std::string key = ascii_lower(field_);
    if (is_among(key, pointers) && !text.empty() && text != "false") next_page_ = field_;
    if (key == "totalresults" || key == "@odata.count") {
      total_ = parse_decimal(text).value_or(0);
      total_field_ = field_;
    }
  }

 private:
  struct Container {
    std::string path;
    bool is_object;
  };

  bool is_in_list() const { return !outer_.empty() && !outer_.back().is_object; }

  [[noreturn]] void refuse_row() const {
    throw bad_json("item " + std::to_string(row_count_ + 1) + " is not an object");
  }

  const std::string& path_;
  JsonListener& rows_;
  std::size_t& row_count_;
  std::vector<Container> outer_;
  std::string here_, field_;
  std::optional<std::string> next_page_, total_field_;
  std::uint64_t total_ = 0;
  std::size_t depth_in_row_ = 0;
  bool found_ = false;
};

// Keeps track of the field that a row's next value belongs to.
class FieldTracker : public JsonListener {
 protected:
  struct Level {
    Field* field;  // null below a field that is not tracked
    bool is_object;
    bool in_list;  // it is a list, or lies inside one
  };

  explicit FieldTracker(Field& root) : current_(&root) {}

  bool is_in_list() const { return !levels_.empty() && levels_.back().in_list; }
  bool is_list_item() const { return !levels_.empty() && !levels_.back().is_object; }
  void push(bool is_object) {
    levels_.push_back({current_, is_object, !is_object || is_in_list()});
  }
  void pop() {
    current_ = levels_.back().field;
    levels_.pop_back();
  }

  Field* current_;
  std::vector<Level> levels_;
};

// The first pass, which finds the columns.
class FieldSurvey final : public FieldTracker {
 public:
  FieldSurvey(std::deque<Field>& fields, std::vector<Table::Heading>& headings,
              const std::vector<std::string>& asked_for)
      : FieldTracker(fields.front()), fields_(fields), headings_(headings), asked_for_(asked_for) {}

  void open(bool is_object) override {
    if (is_object && is_list_item() && current_ != nullptr) current_->holds_objects = true;
    push(is_object);
  }
  void close() override { pop(); }

  void field(const std::string& name) override {
    Field* const parent = levels_.back().field;
    current_ = parent == nullptr ? nullptr : child(*parent, name);
  }

 private:
  Field* child(Field& parent, const std::string& name) {
    if (const auto known = parent.children.find(name); known != parent.children.end()) {
      return known->second;
    }
    const bool is_nested = parent.depth > 0;
    const std::string path = is_nested ? parent.path + "." + name : name, key = column_key(path);
    // An object whose field names are ids has no end of paths, and is no fault while it is unused.
    const auto leads_here = [&](const std::string& asked) {
      return asked == key || asked.starts_with(key + ".");
    };
    if (is_nested && (fields_.size() > max_json_fields || path.size() > 1024) &&
        std::ranges::none_of(asked_for_, leads_here)) {
      return nullptr;
    }
    const auto [entry, is_new] = columns_.try_emplace(key, headings_.size());
    if (is_new) headings_.push_back({path, is_nested});
    if ((is_new && !is_nested && ++top_fields_ > max_json_fields) ||
        fields_.size() > 4 * max_json_fields) {
      throw bad_json("it has more than " + counted(max_json_fields, "different field"));
    }
    fields_.push_back(
        {path, entry->second, parent.depth + 1, false, !is_nested && key == "attributes"});
    return parent.children[name] = &fields_.back();
  }

  std::deque<Field>& fields_;
  std::vector<Table::Heading>& headings_;
  const std::vector<std::string>& asked_for_;
  std::map<std::string, std::size_t> columns_;
  std::size_t top_fields_ = 0;
};

// The second pass, which fills in the cells.
class RowBuilder final : public FieldTracker {
 public:
  RowBuilder(Field& root, const std::vector<bool>& wanted, std::function<void(Row&)> take)
      : FieldTracker(root),
        wanted_(wanted),
        take_(std::move(take)),
        row_{0, std::vector<Cell>(wanted.size())},
        sources_(wanted.size()) {}

  void open(bool is_object) override {
    const bool is_nested = is_object || is_list_item();
    const bool begins_attributes =
        is_object && levels_.size() == 1 && current_ != nullptr && current_->is_attributes;
    if (!levels_.empty() && is_nested && !begins_attributes) has_content_ = true;
    if (Cell* const cell = cell_of(current_)) {
      cell->is_list = true;
      cell->is_object = cell->is_object || begins_attributes;
      cell->is_unreadable = cell->is_unreadable || (is_nested && !begins_attributes);
    }
    if (Cell* const cell = attributes_object(); cell != nullptr && is_nested)
      cell->is_unreadable = true;
    push(is_object);
  }

  void close() override {
    pop();
    if (!levels_.empty()) return;
    if (has_content_) take_(row_);
    for (const std::size_t column : touched_) {
      row_.cells[column] = {};
      sources_[column] = nullptr;
    }
    touched_.clear();
    has_content_ = false;
    values_ = bytes_ = 0;
  }

  void field(const std::string& name) override {
    current_ = nullptr;
    if (levels_.size() == 2) attribute_name_ = name;
    if (const Field* const parent = levels_.back().field) {
      const auto found = parent->children.find(name);
      if (found != parent->children.end()) current_ = found->second;
    }
  }

  void scalar(std::string_view text) override {
    text = policy::without_outer_space(text);
    if (text.empty()) return;
    has_content_ = true;
    if (Cell* const cell = cell_of(current_)) {
      // As with "Dept" and "dept" in one object.
      const Field* const earlier = std::exchange(sources_[current_->column], current_);
      if (earlier != nullptr && earlier != current_) {
        throw bad_json("the field " + in_quotes(current_->path) + " appears twice");
      }
      cell->is_list = cell->is_list || is_in_list();
      add(*cell, std::string(text));
    }
    if (Cell* const cell = attributes_object())
      add(*cell, attribute_name_ + " = " + std::string(text));
  }

 private:
  // Null unless it is wanted.
  Cell* cell_of(const Field* source) {
    if (source == nullptr || source->depth == 0 || !wanted_[source->column]) return nullptr;
    if (std::ranges::find(touched_, source->column) == touched_.end())
      touched_.push_back(source->column);
    return &row_.cells[source->column];
  }

  // The cell of the object "attributes", if the next value lies inside that.
  Cell* attributes_object() {
    if (levels_.size() < 2 || !levels_[1].is_object) return nullptr;
    const Field* const top = levels_[1].field;
    return top != nullptr && top->is_attributes ? cell_of(top) : nullptr;
  }

  void add(Cell& cell, std::string item) {
    bytes_ += item.size();
    if (bytes_ > max_row_bytes) throw row_too_large();
    if (++values_ > max_row_values) {
      throw bad_json("a row may have at most " + counted(max_row_values, "value"));
    }
    cell.items.push_back(std::move(item));
  }

  const std::vector<bool>& wanted_;
  std::function<void(Row&)> take_;
  Row row_;
  std::vector<const Field*> sources_;  // of each cell's items
  std::vector<std::size_t> touched_;   // the cells to clear after this row
  std::string attribute_name_;
  std::size_t values_ = 0, bytes_ = 0;
  bool has_content_ = false;
};

// It is JSON Lines if there are several lines, and the first is a whole document.
bool is_json_lines(std::string_view text) {
  JsonListener ignore;
  text = trimmed(text);
  const std::size_t first_end = text.find('\n');
  if (first_end == text.npos) return false;
  try {
    walk_json(text.substr(0, first_end), ignore);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> columns_asked_for(const RosterFormat& format) {
  std::vector<std::string> keys{column_key(format.names())};
  if (format.request_column) keys.push_back(column_key(*format.request_column));
  if (format.person_column) keys.push_back(column_key(*format.person_column));
  for (const RowCondition& condition : format.conditions)
    keys.push_back(column_key(condition.column));
  for (const std::string& choice : format.columns.value_or(std::vector<std::string>())) {
    keys.push_back(column_key(choice.substr(0, choice.rfind('='))));
  }
  return keys;
}

class JsonTable final : public Table {
 public:
  JsonTable(std::string_view text, const RosterFormat& format)
      : text_(text), has_lines_(is_json_lines(text)), asked_for_(columns_asked_for(format)) {
    const bool is_one_object = !has_lines_ && trimmed(text).starts_with('{');
    if (has_lines_ && !format.rows_path && trimmed(text).starts_with('{')) row_word = "line";
    std::vector<std::string> lists, top_lists;
    if (!format.rows_path || is_one_object) {
      survey();
      for (const Field& field : fields_) {
        if (field.holds_objects) lists.push_back(field.path);
        if (field.holds_objects && field.depth == 1) top_lists.push_back(field.path);
      }
    }

    // {"people": [{...}, ...], "count": 2} stands for its one list of objects.
    if (format.rows_path || (is_one_object && top_lists.size() == 1)) {
      const std::string path = format.rows_path ? *format.rows_path : top_lists[0];
      rows_path_ = path == "." ? "" : column_key(path);
      if (!survey()) throw needs_rows("it has no list " + in_quotes(path), lists);
    } else if (!lists.empty() && !find_column(format.names())) {
      // As in a list of Keycloak realms, or of pages, each of which has its own list of people.
      const auto likely = std::ranges::find_if(lists, [](const std::string& list) {
        return is_among(column_key(list), " employees people resources users value ");
      });
      const auto has_names = [&](const std::string& list) {
        return find_column(list + "." + format.names()).has_value();
      };
      if (!is_one_object && likely == lists.end() && std::ranges::none_of(lists, has_names)) return;
      const Error error =
          needs_rows("it has no field " + in_quotes(format.names()) + " at the top", lists);
      throw likely == lists.end() ? error : error.with_values({*likely});
    }
  }

  void read_rows(const std::vector<bool>& wanted,
                 const std::function<void(const Row&)>& take) const override {
    std::size_t number = 0;
    RowBuilder builder(fields_.front(), wanted, [&](Row& row) {
      row.number = number;
      take(row);
    });
    walk_rows(builder, number);
  }

 private:
  static Error needs_rows(const std::string& cause, std::vector<std::string> lists) {
    for (std::string& list : lists) list = in_quotes(list);
    return {Reason::rows_needed,
            cause + (lists.empty() ? "" : "; its lists of objects are " + joined(lists, ", "))};
  }

  // Returns whether the path of the rows exists.
  bool survey() {
    fields_.assign(1, Field());
    headings.clear();
    FieldSurvey listener(fields_, headings, asked_for_);
    std::size_t number = 0;
    const RowFinder finder = walk_rows(listener, number);
    next_page = finder.next_page();
    return finder.found();
  }

  // Keeps `number` at that of the current row.
  RowFinder walk_rows(JsonListener& listener, std::size_t& number) const {
    RowFinder finder(rows_path_, listener, number);
    std::string_view rest = text_;
    for (std::size_t line = 1; !rest.empty(); ++line) {
      const std::string_view document = has_lines_ ? rest.substr(0, rest.find('\n')) : rest;
      rest.remove_prefix(std::min(document.size() + 1, rest.size()));
      if (trimmed(document).empty()) continue;
      if (row_word == "line") number = line - 1;
      try {
        walk_json(document, finder);
      } catch (const Error& error) {
        if (has_lines_) throw error.about("line " + std::to_string(line));
        throw finder.is_in_row() && number > 1 ? error.about(place(number)) : error;
      }
    }
    return finder;
  }

  std::string_view text_;
  bool has_lines_;
  std::vector<std::string> asked_for_;
  std::string rows_path_;
  mutable std::deque<Field> fields_;  // both passes share FieldTracker, but only the first writes
};

}  // namespace

std::unique_ptr<Table> open_json_table(std::string_view text, const RosterFormat& format) {
  return std::make_unique<JsonTable>(text, format);
}

}  // namespace cpabe::roster
