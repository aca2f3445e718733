#include "files/tree/rules.hpp"

#include "base/text.hpp"
#include "core/fingerprint.hpp"
#include "files/tree/toml.hpp"
#include "format/file_kind.hpp"
#include "format/payload/frames.hpp"
#include "io/text_file.hpp"
#include "policy/unicode.hpp"

namespace cpabe::ops {
namespace {

// The names that editors and merge tools would give this one to a copy of.
Strings originals_of(const std::string& name) {
  const auto without = [&](std::size_t start, std::size_t end) {
    return name.substr(start, name.size() - start - end);
  };
  if (name.size() < 2) return {};
  if (const std::size_t mark = name.rfind(".~"); name.ends_with('~')) {
    const bool is_numbered =
        mark != name.npos && mark != 0 && is_digits(name.substr(mark + 2, name.size() - mark - 3));
    return {is_numbered ? name.substr(0, mark) : without(0, 1)};
  }
  if (name.size() > 2 && name.starts_with('#') && name.ends_with('#')) return {without(1, 1)};
  for (const std::string_view suffix : {".bak", ".orig"}) {
    if (name.size() > suffix.size() && name.ends_with(suffix)) return {without(0, suffix.size())};
  }
  // Vim adds no dot before a name that has one, and counts down from .swp.
  const bool is_swap =
      name.size() > 5 && name[0] == '.' && name.compare(name.size() - 4, 3, ".sw") == 0;
  return is_swap ? Strings{without(1, 4), without(0, 4)} : Strings();
}

class RulesReader {
 public:
  explicit RulesReader(const std::string& name) : name_(name) {}

  Rules read(std::string_view text) {
    const toml::table top = parse(text);
    refuse_unknown_keys(top, top_keys_, rule_keys_, "put it below a line that says [[rule]]");
    const toml::array* const list = top["rule"].as_array();
    if (list == nullptr || !list->is_array_of_tables()) {
      throw top.contains("rule")
          ? fault(*top.get("rule"), "each rule must begin with [[rule]], in double brackets")
          : Error(Reason::invalid, "has no rule", "begin each with [[rule]]; see cpabe-rules(5)");
    }
    // First, since a setting that follows a rule is read as part of that rule.
    for (const toml::node& rule : *list) {
      refuse_unknown_keys(*rule.as_table(), rule_keys_, top_keys_, "put it above the first rule");
    }
    if (!top.contains("public_key")) {
      throw Error(Reason::invalid, "names no public key",
                  R"(begin it with a line such as public_key = "authority/public.json")");
    }
    rules_.public_keys = paths(*top.get("public_key"), "public_key");
    if (const toml::node* const node = top.get("fingerprint")) read_fingerprints(*node);
    if (const toml::node* const node = top.get("output_dir")) {
      if (!node->is_string()) throw fault(*node, "output_dir must be text in quotes");
      rules_.output_directory = paths(*node, "output_dir")[0];
    }
    for (const toml::node& rule : *list) add_rule(*rule.as_table());
    return std::move(rules_);
  }

 private:
  std::string place(std::size_t line) const { return name_ + ", line " + std::to_string(line); }
  std::string place(const toml::node& node) const { return place(node.source().begin.line); }

  Error fault(const toml::node& node, const std::string& cause,
              const std::string& advice = "see cpabe-rules(5)") const {
    return Error(Reason::invalid, cause, advice).about(place(node));
  }

  toml::table parse(std::string_view text) const {
    // Each dot of a key nests a table, and the library walks those by recursion.
    constexpr std::ptrdiff_t most_dots = 8000;
    if (std::ranges::count(text, '.') > most_dots) {
      throw Error(Reason::invalid, "has more than " + with_commas(most_dots) + " dots",
                  "use fewer rules, with wider patterns");
    }
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      const std::size_t line = std::max<std::size_t>(error.source().begin.line, 1);
      const std::vector<std::string_view> lines = split(text, '\n');
      const std::string_view wrong = lines[std::min(line, lines.size()) - 1];
      const bool curly = wrong.find("“") != wrong.npos || wrong.find("‘") != wrong.npos;
      throw Error(Reason::invalid, "is not valid TOML: " + printable(error.description()),
                  !is_utf8(text) ? "save the file as UTF-8"
                  : curly        ? "use straight quotes, not curly ones"
                          : "write each setting as name = \"text\" on a line of its own, with "
                            "plain spaces and LF or CRLF line endings; see cpabe-rules(5)")
          .about(place(line));
    }
  }

  void refuse_unknown_keys(const toml::table& table, const Strings& known, const Strings& misplaced,
                           const std::string& where_it_belongs) const {
    for (const auto& [key, value] : table) {
      const std::string word(key.str());
      if (std::ranges::count(known, word) != 0) continue;
      if (std::ranges::count(misplaced, word) != 0) {
        throw fault(value, word + " does not belong here", where_it_belongs);
      }
      const auto meant = policy::closest(word, known);
      throw fault(value, "there is no setting " + in_quotes(word),
                  meant ? "did you mean " + *meant + "?" : "use " + joined(known, ", "));
    }
  }

  // One text, or a list of them.
  std::vector<const toml::value<std::string>*> texts(const toml::node& node,
                                                     const std::string& key) const {
    std::vector<const toml::value<std::string>*> found;
    if (node.is_string()) return {node.as_string()};
    if (const toml::array* const list = node.as_array()) {
      for (const toml::node& item : *list) found.push_back(item.as_string());
    }
    if (found.empty() || std::ranges::count(found, nullptr) != 0) {
      throw fault(node, key + " must be text in quotes, or a list of such texts");
    }
    return found;
  }

  Strings paths(const toml::node& node, const std::string& key) const {
    Strings found;
    for (const auto* const text : texts(node, key)) {
      const std::string& path = found.emplace_back(text->get());
      if (path.empty() || printable(path) != path || path.find('\\') != path.npos) {
        throw fault(*text, key + " cannot be " + in_quotes(path),
                    "give a path, with '/' between directories");
      }
    }
    return found;
  }

  bool flag(const toml::table& rule, const std::string& key) const {
    const toml::node* const node = rule.get(key);
    if (node != nullptr && !node->is_boolean()) {
      throw fault(*node, key + " must be true or false, without quotes");
    }
    return node != nullptr && node->as_boolean()->get();
  }

  void read_fingerprints(const toml::node& node) {
    for (const auto* const text : texts(node, "fingerprint")) {
      rules_.fingerprints.push_back(
          concerning(place(*text), [&] { return read_fingerprint(text->get()); }));
    }
  }

  std::optional<int> compression_level(const toml::node* node) const {
    if (node == nullptr) return std::nullopt;
    if (const auto* const wanted = node->as_boolean()) {
      return wanted->get() ? std::optional(format::default_compression_level) : std::nullopt;
    }
    const std::int64_t level = node->value_exact<std::int64_t>().value_or(0);
    if (level >= 1 && level <= format::max_compression_level) return static_cast<int>(level);
    throw fault(*node, "compress must be true, false, or a level from 1 to " +
                           std::to_string(format::max_compression_level) + ", without quotes");
  }

  void add_rule(const toml::table& table) {
    Rule rule{table.source().begin.line};
    if (!table.contains("path")) throw fault(table, "this rule has no path");
    for (const auto* const text : texts(*table.get("path"), "path")) {
      if (++path_count_ > max_rule_paths) {
        throw fault(*text, "there are more than " + counted(max_rule_paths, "path"),
                    "use fewer rules, with wider patterns");
      }
      rule.paths.push_back(concerning(place(*text), [&] { return Glob(text->get()); }));
    }
    rule.skip = flag(table, "skip");
    rule.armor = flag(table, "armor");
    rule.pad = flag(table, "pad");
    rule.optional = flag(table, "optional");
    rule.compression_level = compression_level(table.get("compress"));
    const toml::node* const policy = table.get("policy");
    if (rule.skip ? table.size() != (table.contains("optional") ? 3 : 2) : policy == nullptr) {
      throw fault(table, rule.skip ? "a rule with skip = true has only a path"
                                   : "this rule needs a policy, or skip = true");
    }
    if (policy != nullptr) {
      for (const auto* const text : texts(*policy, "policy")) {
        rule.policies.push_back({text->get(), place(*text)});
      }
      if (policy->is_array() && rule.policies.size() != rules_.public_keys.size()) {
        throw fault(*policy, "a list of policies must have one for each public key",
                    "join alternatives with 'or', in one policy");
      }
    }
    rules_.list.push_back(std::move(rule));
  }

  const std::string& name_;
  const Strings top_keys_ = {"public_key", "fingerprint", "output_dir", "rule"},
                rule_keys_ = {"path", "policy", "armor", "compress", "pad", "skip", "optional"};
  Rules rules_;
  std::size_t path_count_ = 0;
};

}  // namespace

Rules Rules::read(ByteView bytes, const std::string& name) {
  return concerning(name, [&] {
    // An error may quote the text, which must never be that of a key.
    const format::FileKind kind = format::identify(bytes);
    if (kind != format::FileKind::unknown && kind != format::FileKind::empty) {
      throw wrong_kind(kind, "a file of rules", "see cpabe-rules(5)");
    }
    if (bytes.size() > max_rules_bytes) {
      throw Error(Reason::invalid, "is larger than " + size_in_words(max_rules_bytes),
                  "use fewer rules, with wider patterns");
    }
    return RulesReader(name).read(text_of(io::decode_text(bytes)));
  });
}

const Rule* Rules::find(std::span<const std::string> names, bool is_directory) const {
  for (const Rule& rule : list) {
    for (const Glob& glob : rule.paths) {
      if (glob.matches(names, is_directory)) return &rule;
    }
  }
  return nullptr;
}

std::vector<const Rule*> Rules::find_all(std::string_view relative) const {
  Strings names = names_in_path(relative);
  std::vector<const Rule*> found;
  if (const Rule* const own = find(names)) found.push_back(own);
  if (names.empty() || (!found.empty() && found[0]->skip)) return found;
  Strings originals = originals_of(names.back());
  for (std::size_t i = 0; i < originals.size(); ++i) {
    names.back() = originals[i];
    for (const std::string& next : originals_of(names.back())) {
      if (std::ranges::count(originals, next) == 0) originals.push_back(next);
    }
    const Rule* const other = find(names);
    if (other != nullptr && !other->skip && std::ranges::count(found, other) == 0)
      found.push_back(other);
  }
  std::ranges::sort(found, {}, &Rule::line);
  return found;
}

bool Rules::skips_directory(std::string_view relative) const {
  const Strings names = names_in_path(relative);
  for (const Rule& rule : list) {
    if (!rule.skip) break;
    for (const Glob& glob : rule.paths) {
      if (glob.matches(names, true)) return true;
    }
  }
  return false;
}

}  // namespace cpabe::ops
