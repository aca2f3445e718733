#include "roster/findings.hpp"

#include "roster/dates.hpp"
#include "base/text.hpp"
#include "policy/doubts.hpp"

namespace cpabe::roster {
namespace {

bool is_ldap_name(std::string_view item) {
  const std::string start = ascii_lower(item.substr(0, 3));
  return start == "cn=" && item.find('=', item.find(',')) != item.npos;
}

bool ends_with_html_entity(std::string_view item) {
  const std::size_t sign = item.rfind('&');
  if (sign == item.npos) return false;
  const std::string name = ascii_lower(item.substr(sign + 1));
  for (const std::string_view known : {"amp", "lt", "gt", "quot", "apos", "nbsp"}) {
    if (name == known) return true;
  }
  return name.starts_with('#') || name.ends_with("uml") || name.ends_with("acute");
}

}  // namespace

Findings::Finding* Findings::about_item(const Column& column, const Row& row, std::string_view item,
                                        const policy::Attribute& attribute, bool is_whole) {
  const auto found = [&](std::string_view what, Reason reason, std::string_view suggestion = "") {
    return &of(column, what, row.number, [&] {
      return Error(reason, in_quotes(to_string(attribute)) + " " + std::string(what))
          .with_values({column.heading, std::string(suggestion)});
    });
  };
  const std::string& text = attribute.value.text;
  if (column.pattern && item.ends_with('\\')) {
    return found("ends with a backslash, so the pattern may have stopped at an escaped comma",
                 Reason::extract_needed);
  }
  if (!column.has_chosen_items() && is_ldap_name(item)) {
    return found("is a whole LDAP name", Reason::extract_needed);
  }
  if (!is_whole && !column.type && !is_quoted_item(item)) {
    if (attribute.value.kind == policy::Kind::number && item.size() > 1 && item[0] == '0') {
      return &of(column, "leading zeros", row.number, [&] {
        return Error(Reason::type_needed, in_quotes(item) + " is read as the number " +
                                              std::to_string(attribute.value.number) +
                                              ", without its leading zeros")
            .with_values({column.heading, "text"});
      });
    }
    if (date_of_timestamp(item)) return found("is text, not a date", Reason::type_needed, "date");
  }

  const std::optional<policy::Doubt> doubt = policy::doubt_about(attribute);
  const bool is_known_as_one = column.has_chosen_items() || row.cells[column.index].is_list;
  if (doubt == policy::Doubt::list) {
    if (is_known_as_one) return nullptr;
    return found(describe(*doubt), Reason::split_needed, text.substr(text.find_first_of(",;|"), 1));
  }
  if (doubt && *doubt != policy::Doubt::placeholder && column.type) return nullptr;
  if (doubt == policy::Doubt::quantity && !is_whole) {
    return found(describe(*doubt), Reason::type_needed, whole_number_in(text) ? "number" : "text");
  }
  if (doubt) return found(describe(*doubt), Reason::doubtful_roster);
  if (is_whole && !is_known_as_one && policy::looks_like_several(item, attribute)) {
    return found("is one attribute, not several", Reason::split_needed,
                 item.find(',') == item.npos ? "" : ",");
  }
  return nullptr;
}

void Findings::check_date_order(const Column& column, std::size_t row, std::string_view date) {
  using enum policy::DateOrder;
  const policy::DateOrder order = evident_order(date);
  if (order == unknown || date_examples_.contains({column.index, order})) return;
  date_examples_[{column.index, order}] = in_quotes(date) + " in " + table_.place(row);
  if (!date_examples_.contains({column.index, order == day_first ? month_first : day_first}))
    return;
  ++of(column, "date order", row, [&] {
      return Error(Reason::doubtful_roster,
                   "the column " + in_quotes(column.heading) +
                       " mixes two orders: the day comes first in " +
                       date_examples_[{column.index, day_first}] + ", and the month in " +
                       date_examples_[{column.index, month_first}],
                   "check the column, and export its dates as YYYY-MM-DD");
    }).count;
}

void Findings::check_split(const Column& column, const Row& row, const CellItems& split) {
  if (column.has_chosen_items() || split.separator.empty() ||
      std::ranges::none_of(split.items, ends_with_html_entity)) {
    return;
  }
  ++of(column, "entity", row.number, [&] {
      return Error(Reason::split_needed, in_quotes(row.cells[column.index].items[0]) +
                                             " was split at the ';' of an HTML entity")
          .with_values({column.heading, ""});
    }).count;
}

void Findings::report(const Context& context) const {
  for (const auto& [first, heading, count] : all_) {
    const std::string rest = count > 1
                                 ? " (and " + with_commas(count - 1) +
                                       " more like it in the column " + in_quotes(heading) + ")"
                                 : "";
    context.warn(Error(first.reason(), first.what() + rest, first.advice())
                     .about(first.subject())
                     .with_values(first.values()));
  }
}

}  // namespace cpabe::roster
