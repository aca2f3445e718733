#include "roster/findings.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace cpabe::roster {
namespace {

constexpr std::size_t most_kinds = 100, most_listed = 100;

bool is_about_a_column(Reason reason) {
  using enum Reason;
  constexpr std::array reasons = {roster_incomplete, columns_needed,   names_repeated,
                                  accounts_disabled, last_day_unread,  exclusion_missed,
                                  split_needed,      extract_needed,   pattern_cut_short,
                                  type_needed,       date_order_needed};
  return std::ranges::count(reasons, reason) != 0;
}

bool set_once(std::vector<ForColumn>& settings, const std::string& column, std::string setting) {
  const auto is_of_it = [&](const ForColumn& one) {
    return column_key(one.column) == column_key(column);
  };
  if (std::ranges::any_of(settings, is_of_it)) return false;
  settings.push_back({column, std::move(setting)});
  return true;
}

}  // namespace

void Findings::add(const Error& doubt, std::string_view heading) {
  // Those of one kind have one hint. Past the limit, the reason alone makes a kind.
  const std::string reason = std::to_string(static_cast<int>(doubt.reason()));
  std::string kind =
      reason + "\n" + std::string(heading) + doubt.advice() + joined(doubt.values(), "\n");
  if (all_.size() >= most_kinds && !by_kind_.contains(kind)) kind = reason;
  Finding*& finding = by_kind_[kind];
  if (finding == nullptr) {
    finding = &all_.emplace_back(Finding{doubt});
  } else if (++finding->others <= most_listed) {
    finding->listed += "  " + doubt.message() + "\n";
  }
}

void Findings::add(const Error& doubt, const Table& table, std::size_t row,
                   const std::string& heading) {
  add(doubt.about(table.place(row) + ", column " + in_quotes(heading)), heading);
}

std::vector<Error> Findings::all(bool of_columns) const {
  std::vector<Error> doubts;
  for (const auto& [first, others, listed] : all_) {
    const Reason reason = first.reason();
    if (is_about_a_column(reason) != of_columns) continue;
    std::vector<std::string> values = first.values();
    if (reason == Reason::split_needed)
      values.emplace_back(split_columns.contains(values.at(0)) ? ";|" : "");
    const bool day_first = date_orders.contains(policy::DateOrder::day_first);
    if (reason == Reason::date_order_needed &&
        day_first != date_orders.contains(policy::DateOrder::month_first)) {
      values = {day_first ? "dmy" : "mdy"};
    }
    // One choice settles all the rows of a column, so only rows that may need mending are listed.
    const bool lists = !of_columns || reason == Reason::names_repeated;
    const std::size_t unlisted = lists ? others - std::min(others, most_listed) : others;
    doubts.push_back(first.with_values(values).with_detail(
        (lists ? listed : "") +
        (unlisted == 0 ? "" : "  and " + with_commas(unlisted) + " more like it\n")));
  }
  return doubts;
}

bool settle(const Error& doubt, RosterFormat& format) {
  const std::vector<std::string>& values = doubt.values();
  switch (doubt.reason()) {
    case Reason::rows_needed:
      return !values.empty() && !std::exchange(format.rows_path, values[0]);
    case Reason::name_column_needed:
      return !values.empty() && !std::exchange(format.name_column, values[0]);
    case Reason::names_repeated:
      return !std::exchange(format.merge, true);
    case Reason::columns_needed:  // nobody can guess these, but the rest can be checked without
                                  // them
      return !format.columns && format.columns.emplace().empty();
    case Reason::last_day_unread:
      if (!format.columns) format.columns.emplace();
      format.columns.value().push_back(values.at(0) + "=expires");
      return true;
    case Reason::accounts_disabled:
    case Reason::exclusion_missed:
      format.conditions.push_back({values.at(0), values.at(1), true});
      return true;
    case Reason::split_needed:
      return set_once(format.separators, values.at(0), "," + values.at(1));
    case Reason::extract_needed:
      if (values.size() > 1) set_once(format.separators, values[0], values[1]);
      return set_once(format.patterns, values.at(0), common_name_pattern);
    case Reason::type_needed:
      return set_once(format.types, values.at(0), values.at(1));
    case Reason::date_order_needed:
      if (values.empty()) return false;
      format.reading.date_order =
          values[0] == "dmy" ? policy::DateOrder::day_first : policy::DateOrder::month_first;
      return true;
    default:
      return false;
  }
}

}  // namespace cpabe::roster
