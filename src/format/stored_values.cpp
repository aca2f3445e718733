#include "format/stored_values.hpp"

#include <map>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "policy/limits.hpp"

namespace cpabe::format {
namespace {

using policy::Gate;
using policy::Kind;
using policy::Node;

std::string quantity_to_text(Kind kind, std::uint64_t value) {
  return kind == Kind::date ? policy::format_date(value) : std::to_string(value);
}

std::uint64_t read_quantity(Kind kind, const Json& value, std::string_view what) {
  if (kind != Kind::date) return as_number(value, what);
  const auto day = policy::parse_stored_date(as_text(value, what));
  if (!day) throw malformed("'" + std::string(what) + "' is not a date");
  return *day;
}

// An attribute has one quantity where a policy's leaf has two.
Json leaf_to_json(const policy::Leaf& leaf, bool as_range) {
  Json item = Json::array({name_of(leaf.kind), leaf.name});
  if (leaf.kind == Kind::text) item.push_back(leaf.text);
  if (leaf.is_range()) item.push_back(quantity_to_text(leaf.kind, leaf.range.low));
  if (leaf.is_range() && as_range) item.push_back(quantity_to_text(leaf.kind, leaf.range.high));
  return item;
}

const std::string& tag_of(const Json& item) {
  if (as_array(item, "item").size() < 2) throw malformed("an attribute or a gate is incomplete");
  return as_text(item[0], "item");
}

policy::Leaf read_leaf(const Json& item, bool as_range) {
  for (const Kind kind : {Kind::flag, Kind::text, Kind::number, Kind::date}) {
    const std::size_t size = kind == Kind::flag ? 2 : kind == Kind::text || !as_range ? 3 : 4;
    if (tag_of(item) != name_of(kind) || item.size() != size) continue;
    policy::Leaf leaf{kind, as_text(item[1], "name")};
    if (kind == Kind::text) leaf.text = as_text(item[2], "value");
    if (leaf.is_range()) {
      leaf.range = {read_quantity(kind, item[2], "value"),
                    read_quantity(kind, item.back(), "value")};
    }
    if (leaf.name.empty() || (kind == Kind::text && leaf.text.empty()) ||
        leaf.range.low > leaf.range.high) {
      throw malformed("an attribute has an empty name, value or range");
    }
    if (leaf.name.size() + leaf.text.size() > policy::max_attribute_bytes) {
      throw malformed("an attribute is past the limit of " +
                      counted(policy::max_attribute_bytes, "byte"));
    }
    return leaf;
  }
  throw malformed("an attribute or a gate is of an unknown form");
}

Json condition_to_json(const policy::Leaf& leaf) {
  return leaf.negated ? negation_to_json(leaf.attribute()) : leaf_to_json(leaf, true);
}

policy::Leaf read_condition(const Json& item) {
  const auto negated = read_negation(item);
  return negated ? policy::Leaf::negation_of(*negated) : read_leaf(item, true);
}

void append_prefix_list(const Node& node, Json& list) {
  const std::size_t count = node.children.size();
  list.push_back(node.gate == Gate::none  ? condition_to_json(node.leaf)
                 : node.gate == Gate::all ? Json::array({"and", count})
                 : node.gate == Gate::any ? Json::array({"or", count})
                                          : Json::array({"of", node.threshold, count}));
  for (const Node& child : node.children) append_prefix_list(child, list);
}

Error too_deep() {
  return malformed("its policy is past the limit of " + counted(policy::max_nesting, "level"));
}

Error too_many_rows() {
  return malformed("its policy is past the limit of " + counted(policy::max_rows, "row"));
}

class TreeReader {
 public:
  explicit TreeReader(const Json& list) : list_(as_array(list, "policy")) {}

  Node read() {
    if (list_.size() > policy::max_nodes) throw too_many_rows();
    Node tree = node(0);
    if (next_ != list_.size()) throw malformed("its policy goes on after its end");
    if (nesting_of(tree) > policy::max_nesting) throw too_deep();
    if (has_too_many_idle_gates(tree)) {
      throw malformed("its policy has too many thresholds of a single item");
    }
    return tree;
  }

 private:
  Node node(std::size_t height) {
    if (height > policy::max_tree_height()) throw too_deep();
    if (next_ == list_.size()) throw malformed("its policy is incomplete");
    const Json& item = list_[next_++];
    const std::string& tag = tag_of(item);
    const bool infix = (tag == "and" || tag == "or") && item.size() == 2;
    if (!infix && (tag != "of" || item.size() != 3)) {
      Node leaf = Node::of(read_condition(item));
      rows_ += leaf.leaf.rows();
      if (rows_ <= policy::max_rows) return leaf;
      throw too_many_rows();
    }
    const std::size_t count = as_count(item.back(), "gate");
    Node gate{tag == "and"  ? Gate::all
              : tag == "or" ? Gate::any
                            : Gate::threshold,
              tag == "or" ? 1 : as_count(item[1], "gate")};
    if (gate.threshold < 1 || gate.threshold > count || (infix && count < 2)) {
      throw malformed("its policy has an impossible gate");
    }
    for (std::size_t i = 0; i < count; ++i) gate.children.push_back(node(height + 1));
    return gate;
  }

  const Json& list_;
  std::size_t next_ = 0, rows_ = 0;
};

std::size_t latest_version_of(FileKind kind) {
  const bool has_one =
      kind == FileKind::request_key || kind == FileKind::sealed_key || kind == FileKind::share;
  return has_one ? 1 : is_ciphertext(kind) || kind == FileKind::vault_revision ? 3 : 2;
}

}  // namespace

Json document_of(FileKind kind, std::size_t version) {
  return {{"cpabe", version}, {"kind", kind_field(kind)}};
}

std::size_t check_preamble(Fields& fields, FileKind kind) {
  const std::size_t latest = latest_version_of(kind);
  const std::size_t version = fields.count("cpabe");
  if (version < format_version || version > latest) {
    throw Error(Reason::damaged,
                "is of format version " + std::to_string(version) + ", and this cpabe reads " +
                    (latest == 1 ? "only version 1 of its kind"
                                 : "versions 1 to " + std::to_string(latest)),
                "install a newer cpabe; if there is none, the file is damaged");
  }
  if (fields.text("kind") != kind_field(kind)) throw malformed("its 'kind' is wrong");
  return version;
}

void require_version(std::size_t stated, std::size_t needed) {
  if (stated == needed) return;
  throw Error(Reason::damaged,
              "says that it is of format version " + std::to_string(stated) +
                  ", but its fields are those of version " + std::to_string(needed),
              "it was edited or damaged; get it again, or restore it from a backup");
}

const Json* extension_field(const Json* object, const char* name) {
  if (object == nullptr || !object->is_object()) return nullptr;
  for (const auto& [key, value] : object->get_ref<const Json::object_t&>()) {
    if (key == name) return &value;
  }
  return nullptr;
}

std::string limit_passed_by(const Json& document, std::size_t size) {
  if (size > max_document_bytes) return size_in_words(max_document_bytes);
  return values_in(document) > max_json_values ? counted(max_json_values, "JSON value") : "";
}

Error uses_unknown(const std::string& what, const std::string& name) {
  return {what == "curve" ? Reason::curve_unknown : Reason::damaged,
          "uses the " + what + " " + in_quotes(name) + ", which this cpabe does not know",
          "install a newer cpabe; if there is none, the file is damaged"};
}

Json to_json(const Node& tree) {
  Json list = Json::array();
  append_prefix_list(tree, list);
  return list;
}

Json to_json(const policy::Attribute& attribute) {
  return leaf_to_json(policy::Leaf::of(attribute), false);
}

Json to_json(const std::vector<policy::Attribute>& attributes) {
  Json list = Json::array();
  for (const policy::Attribute& attribute : attributes) list.push_back(to_json(attribute));
  return list;
}

Json negation_to_json(const policy::Attribute& attribute) {
  Json item = to_json(attribute);
  item.insert(item.begin(), name_of(Kind::negation));
  return item;
}

Json to_json(const policy::RangeSet& serials) {
  Json list = Json::array();
  for (const auto& [low, high] : serials.ranges()) {
    list.push_back(Json::array({std::to_string(low), std::to_string(high)}));
  }
  return list;
}

Json date_to_json(std::optional<policy::Day> day) {
  return day ? Json(policy::format_date(*day)) : Json();
}

Json lifetime_to_json(std::optional<policy::Day> days) { return days ? Json(*days) : Json(); }

Json hashes_to_json(std::span<const Digest> hashes) {
  Json list = Json::array();
  for (const Digest& hash : hashes) list.push_back(to_base64(hash));
  return list;
}

Node read_tree(const Json& list) { return TreeReader(list).read(); }

policy::Attribute read_attribute(const Json& item) {
  const policy::Leaf leaf = read_leaf(item, false);
  return {leaf.name, {leaf.kind, leaf.text, leaf.range.low}};
}

std::optional<policy::Attribute> read_negation(const Json& item) {
  if (tag_of(item) != name_of(Kind::negation)) return std::nullopt;
  Json rest = item;
  rest.erase(0);
  return read_attribute(rest);
}

std::vector<policy::Attribute> read_attributes(const Json& list) {
  if (as_array(list, "attributes").size() > policy::max_key_parts) {
    throw malformed("its attributes are past the limit of " +
                    counted(policy::max_key_parts, "part"));
  }
  std::vector<policy::Attribute> attributes;
  attributes.reserve(list.size());
  for (const Json& item : list) attributes.push_back(read_attribute(item));
  return attributes;
}

policy::RangeSet read_serials(const Json& list) {
  policy::RangeSet serials;
  for (const Json& item : as_array(list, "serials")) {
    if (as_array(item, "serials").size() != 2) throw malformed("a range of serials is not a pair");
    const policy::Range range{as_number(item[0], "serial"), as_number(item[1], "serial")};
    // Serial 0 is never issued or revoked, so the cover of the others is never empty.
    const std::uint64_t previous = serials.empty() ? 0 : serials.ranges().back().high;
    if (range.low > range.high || range.low <= previous ||
        (previous != 0 && range.low == previous + 1)) {
      throw malformed("its ranges of serials are not in order");
    }
    serials.insert(range);
  }
  return serials;
}

Json to_json(const policy::SerialsByRevision& serials) {
  Json list = Json::array();
  for (const auto& [revision, group] : serials.groups()) {
    list.push_back(Json::array({std::to_string(revision), to_json(group)}));
  }
  return list;
}

policy::SerialsByRevision read_serials_by_revision(const Json& list) {
  policy::SerialsByRevision serials;
  for (const Json& item : as_array(list, "a list of revisions")) {
    if (as_array(item, "a revision's serials").size() != 2)
      throw malformed("a revision lacks its serials");
    serials.insert(read_serials(item[1]), as_number(item[0], "a revision"));
  }
  return serials;
}

policy::RangeSet read_revoked(Fields& fields) {
  if (fields.array("revoked").size() > policy::max_rows) {
    throw malformed("its revocations are past the limit of " + counted(policy::max_rows, "row"));
  }
  return read_serials(fields.get("revoked"));
}

std::string read_label(Fields& fields) {
  const std::string& label = fields.text("label");
  if (!policy::is_authority_label(label)) throw malformed("an authority's label is not valid");
  return label;
}

policy::Day read_date(Fields& fields, std::string_view name) {
  return read_quantity(Kind::date, fields.get(name), name);
}

std::optional<policy::Day> read_optional_date(Fields& fields, std::string_view name) {
  const Json* const value = fields.nullable(name);
  return value != nullptr ? std::optional(read_quantity(Kind::date, *value, name)) : std::nullopt;
}

std::optional<policy::Day> read_lifetime(Fields& fields) {
  const Json* const value = fields.nullable("lifetime");
  if (value == nullptr) return std::nullopt;
  const policy::Day days = as_count(*value, "lifetime");
  if (days == 0 || days > policy::last_day) throw malformed("its lifetime is impossible");
  return days;
}

std::vector<Digest> read_hashes(const Json& list, std::string_view what) {
  std::vector<Digest> hashes;
  for (const Json& item : as_array(list, what)) {
    const auto bytes = from_base64(as_text(item, what));
    if (!bytes || bytes->size() != sizeof(Digest)) {
      throw malformed("'" + std::string(what) + "' is not a list of hashes");
    }
    std::copy(bytes->begin(), bytes->end(), hashes.emplace_back().begin());
  }
  return hashes;
}

Transcript& absorb(Transcript& transcript, const Json& value) {
  if (value.is_null()) return transcript.text("null");
  if (value.is_boolean()) return transcript.text(value.get<bool>() ? "true" : "false");
  if (value.is_string()) return transcript.text("string").text(as_text(value, "value"));
  if (value.is_number()) {
    return transcript.text("number").number(as_count(value, "a number under ext"));
  }
  transcript.text(value.is_array() ? "array" : "object").number(value.size());
  if (value.is_array()) {
    for (const Json& item : value) absorb(transcript, item);
    return transcript;
  }
  std::map<std::string, const Json*> sorted;
  for (const auto& [name, member] : value.items()) sorted.emplace(name, &member);
  for (const auto& [name, member] : sorted) absorb(transcript.text(name), *member);
  return transcript;
}

}  // namespace cpabe::format
