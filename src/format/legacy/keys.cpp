#include "format/legacy/keys.hpp"

#include <set>

#include "base/json.hpp"
#include "base/text.hpp"

namespace cpabe::format::legacy {
namespace {

// "N_flexint_V" or "N_expintWW_V", or the same with a pattern of one bit in the place of V, or
// "N_lt_2^KK" or "N_ge_2^KK".
struct NumberEntry {
  std::string name, width, value;

  static std::optional<NumberEntry> in(const std::string& entry) {
    const std::size_t last = entry.rfind('_');
    const std::size_t before =
        last == entry.npos || last == 0 ? entry.npos : entry.rfind('_', last - 1);
    if (before == entry.npos) return std::nullopt;
    const std::string kind = entry.substr(before + 1, last - before - 1);
    const auto width = kind.starts_with("expint") ? parse_decimal(kind.substr(6)) : std::nullopt;
    const bool is_size = (kind == "lt" || kind == "ge") && entry.substr(last + 1).starts_with("2^");
    if (!width && kind != "flexint" && !is_size) return std::nullopt;
    return NumberEntry{entry.substr(0, before), width ? "#" + std::to_string(*width) : "",
                       entry.substr(last + 1)};
  }
};

}  // namespace

std::vector<std::string> Key::attributes() const {
  std::set<std::string> numbers;
  for (const std::string& name : names) {
    const auto entry = NumberEntry::in(name);
    if (entry && is_digits(entry->value)) numbers.insert(entry->name);
  }
  std::vector<std::string> typed;
  for (const std::string& name : names) {
    const auto entry = NumberEntry::in(name);
    if (!entry || !numbers.contains(entry->name)) {
      typed.push_back(name);
    } else if (is_digits(entry->value)) {
      typed.push_back(entry->name + " = " + entry->value + entry->width);
    }
  }
  return typed;
}

Key read_user_key(ByteView file) {
  const StackWiper wiper;
  const SourceGroup& group = engine().g2();
  Reader reader(file);
  Key key{false, reader.point(group)};
  const std::size_t count = reader.number();
  if (count > max_attributes) {
    throw malformed("it is past the limit of " + counted(max_attributes, "attribute"));
  }
  SecretBytes d_j, e_j;
  for (std::size_t i = 0; i < count; ++i) {
    key.names.push_back(reader.text());
    reader.append_point(d_j);
    reader.append_point(e_j);
  }
  reader.require_end();
  key.d_j = checked_points(group, d_j);
  key.e_j = checked_points(group, e_j);
  return key;
}

Key read_master_key(ByteView file) {
  const StackWiper wiper;
  Reader reader(file);
  const Scalars over_beta{engine().scalars().invert(reader.scalar())};
  Key key{true, engine().g2().multiply(reader.point(engine().g2()), over_beta)};
  reader.require_end();
  if (!engine().g2().are_generators(key.d).reveal()) throw malformed("its scalar is zero");
  return key;
}

void check_public_key(ByteView file) {
  Reader reader(file);
  reader.text();  // the curve's parameters; the points below are on no other curve
  for (int point = 0; point < 3; ++point) reader.point(engine().g1());
  reader.target();
  reader.require_end();
}

}  // namespace cpabe::format::legacy
