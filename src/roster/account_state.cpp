#include "roster/account_state.hpp"

#include "base/text.hpp"
#include "roster/dates.hpp"
#include "roster/table.hpp"

namespace cpabe::roster {
namespace {

// These mean the same under any heading. The others may be a surname, or the state of a feature.
constexpr std::string_view sure_words =
    " deactivated deprovisioned dismissed inactive offboarded resigned suspended terminated ";
constexpr std::string_view likely_words =
    " archived blocked deceased deleted departed disabled ex exited expired fired former leaver"
    " left locked retired separated staged termed withdrawn"
    " ausgeschieden ausgetreten baja deaktiviert gesperrt inactif inactivo inaktiv ";

bool is_past(std::string_view cell, policy::Day today, policy::DateOrder order) {
  const std::string date = as_plain_date(cell);
  if (means_no_end(date)) return false;
  try {
    return policy::parse_date(date, order).value_or(today) < today;
  } catch (const policy::AmbiguousDate&) {
    return is_past(cell, today, policy::DateOrder::day_first) ||
           is_past(cell, today, policy::DateOrder::month_first);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

StateColumn state_column_of(std::string_view heading) {
  std::string letters = ascii_lower(heading);
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  // So "Status [READ ONLY]" leaves nothing, and "isAccountEnabled" leaves "enabled".
  std::string_view core = letters;
  for (const std::string_view word : {"profile", "attributes", "is", "ns", "currently", "user",
                                      "account", "employee", "employment", "worker", "signin"}) {
    if (core.starts_with(word)) core.remove_prefix(word.size());
  }
  for (const std::string_view word : {"readonly", "status", "flag"}) {
    if (core.ends_with(word)) core.remove_suffix(word.size());
  }
  if (is_among(core, " enabled active employed aktiv actif activo "))
    return StateColumn::is_enabled;
  if (is_among(core, sure_words) ||
      is_among(core, " archived blockcredential blocked deleted disabled leaver left lock "))
    return StateColumn::is_disabled;
  if (core == "control") return StateColumn::account_control;
  if (is_among(core,
               " dateoftermination enddate exitdate expirationdate expires lastday lastworkingday"
               " leavedatetime leavingdate termdate terminationdate "))
    return StateColumn::leaving_date;
  const auto has = [&](std::string_view part) { return letters.find(part) != letters.npos; };
  const bool is_state = (core.empty() && !letters.empty()) || has("statu") || has("state");
  return is_state && !has("marital") && !has("mfa") ? StateColumn::words : StateColumn::other;
}

bool marks_disabled(StateColumn column, std::string_view cell, policy::Day today,
                    policy::DateOrder order) {
  constexpr std::size_t shortest_sure_word = 8, longest_sure_word = 13;
  if (column == StateColumn::other) {
    return cell.size() >= shortest_sure_word && cell.size() <= longest_sure_word &&
           cell.back() > '9' && is_among(ascii_lower(cell), sure_words);
  }
  if (column == StateColumn::leaving_date) return is_past(cell, today, order);
  // Active Directory's ACCOUNTDISABLE.
  if (column == StateColumn::account_control) return (parse_decimal(cell).value_or(0) & 2) != 0;
  const std::string text = ascii_lower(cell.substr(0, 64));
  if (is_among(text, " true yes y t 1 x wahr ja vrai oui "))
    return column == StateColumn::is_disabled;
  if (is_among(text, " false no n f 0 falsch nein faux non "))
    return column == StateColumn::is_enabled;
  // As in "Terminated - voluntary" and "LOCKED_OUT".
  const std::string word = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  return is_among(word, sure_words) || is_among(word, likely_words) || text == "not active" ||
         text.starts_with("no longer");
}

}  // namespace cpabe::roster
