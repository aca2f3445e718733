// A roster, in any of its forms and encodings.
#include "roster/roster.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "format/keys/key_name.hpp"
#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {

void fuzz_roster(ByteView input) {
  roster::RosterFormat format;
  if (text_of(input).find("dept") != std::string_view::npos) {
    format.columns = {"dept", "grade=level"};
    format.reading = {policy::Case::sensitive, policy::DateOrder::day_first};
  }
  if (text_of(input).find("memberOf") != std::string_view::npos) {
    format.columns = {"memberOf=group", "profile.hired=hired", "attributes"};
    format.conditions = {{"enabled", "false", true}};
    format.separators = {{"memberOf", ";"}};
    format.patterns = {{"memberOf", "^CN=([^,]+)"}};
    format.types = {{"profile.hired", "date"}};
    format.merge = true;
  }
  if (text_of(input).find("realm") != std::string_view::npos) format.rows_path = "users";
  roster::Roster roster;
  io::BytesSource file(input);
  const policy::Day today = policy::today(context().clock);
  const auto read = [&] {
    try {
      roster = read_roster(file, "roster", format, today);
    } catch (const roster::Refusal& refusal) {
      for (const Error& doubt : refusal.doubts) accepts([&] { throw Error(doubt); });
      throw;
    }
  };
  if (!accepts(read)) return;
  for (const Error& doubt : roster.doubts) accepts([&] { throw Error(doubt); });
  std::set<std::string> names;
  for (const roster::Person& person : roster.people) {
    format::Holder holder = roster.holder_of(person);
    const std::string& name = holder.name.value();
    promise(!name.starts_with('.') && name.find_first_of(std::string("/\\\0", 3)) == name.npos,
            "a name chooses no path");
    promise(names.insert(format::comparable_name(name)).second, "names are distinct");
    promise(!person.is_doubted || !roster.doubts.empty(), "nobody is passed over in silence");
    if (person.is_doubted) continue;
    holder.credentials.serial = 1;
    Json stored;
    holder.add_to(stored);
    const Json line = parse_json(to_line(stored));
    Fields fields(line, "holder");
    const format::Holder again = format::Holder::read(fields);
    promise(again.name == name && again.credentials.attributes == holder.credentials.attributes,
            "the ledger can hold each person");
  }
}

}  // namespace cpabe::fuzz
