#include "format/legacy/capsule.hpp"

#include <unordered_map>

#include "base/json.hpp"
#include "base/text.hpp"
#include "policy/weights.hpp"

namespace cpabe::format::legacy {

Capsule::Capsule(ByteView bytes) {
  const SourceGroup& group = engine().g1();
  Reader reader(bytes);
  k_ = reader.target();
  c_ = reader.point(group);
  SecretBytes c_l, b_l;
  root_ = read_node(reader, c_l, b_l, 0);
  reader.require_end();
  c_l_ = checked_points(group, c_l);
  b_l_ = checked_points(group, b_l);
}

Capsule::Node Capsule::read_node(Reader& reader, SecretBytes& c_l, SecretBytes& b_l,
                                 std::size_t depth) {
  constexpr std::size_t max_depth = 256;  // one comparison can take 64
  Node node{reader.number(), names_.size()};
  const std::size_t count = reader.number();
  if (node.threshold == 0 || node.threshold > std::max<std::size_t>(count, 1) || count == 1) {
    throw malformed("a gate of its policy has an impossible threshold");
  }
  if (depth > max_depth || names_.size() == max_attributes) {
    throw malformed("its policy is past the limit of " + counted(max_attributes, "attribute") +
                    " and " + counted(max_depth, "level"));
  }
  if (count == 0) {
    names_.push_back(reader.text());
    reader.append_point(c_l);
    reader.append_point(b_l);
  }
  while (node.children.size() < count) {
    node.children.push_back(read_node(reader, c_l, b_l, depth + 1));
  }
  return node;
}

policy::Node Capsule::tree_of(const Node& node) const {
  using policy::Gate;
  if (node.children.empty()) return policy::Node::of({.name = printable(names_[node.leaf])});
  policy::Node gate{node.threshold == 1                      ? Gate::any
                    : node.threshold == node.children.size() ? Gate::all
                                                             : Gate::threshold,
                    node.threshold};
  for (const Node& child : node.children) gate.children.push_back(tree_of(child));
  return gate;
}

// The toolkit shares by a polynomial at every gate, so each counts as a threshold.
std::optional<policy::Selection> Capsule::select(const Node& node, const Entries& entries) {
  if (node.children.empty()) {
    return entries[node.leaf] ? std::optional(policy::Selection{.row = node.leaf}) : std::nullopt;
  }
  policy::Selection chosen{policy::Gate::threshold};
  for (std::uint32_t i = 0; i < node.children.size(); ++i) {
    auto child = select(node.children[i], entries);
    if (!child) continue;
    chosen.points.push_back(i + 1);
    chosen.children.push_back(std::move(*child));
    if (chosen.children.size() == node.threshold) return chosen;
  }
  return std::nullopt;
}

// M = K / e(C, D) prod (e(C_l, D_j) / e(B_l, E_j))^w, over the chosen leaves l with weights w.
std::optional<SecretBytes> Capsule::open(const Key& key) const {
  const StackWiper wiper;
  const SourceGroup& group = engine().g1();
  Pairs pairs{group.negate(c_), key.d, {}, {}};
  if (!key.is_master) {
    std::unordered_map<std::string_view, std::size_t> entry_of;
    for (std::size_t i = 0; i < key.names.size(); ++i) entry_of.emplace(key.names[i], i);
    Entries entries(names_.size());
    for (std::size_t leaf = 0; leaf < names_.size(); ++leaf) {
      const auto found = entry_of.find(names_[leaf]);
      if (found != entry_of.end()) entries[leaf] = found->second;
    }
    const auto selection = select(root_, entries);
    if (!selection) return std::nullopt;
    const std::vector<std::size_t> rows = selection->rows();
    std::vector<std::size_t> parts;
    for (const std::size_t row : rows) parts.push_back(entries[row].value());
    const Scalars weights = policy::field_weights(engine().scalars(), *selection);
    pairs.p.append(group.multiply(c_l_.pick(rows), weights));
    pairs.q.append(key.d_j.pick(parts));
    pairs.p.append(group.negate(group.multiply(b_l_.pick(rows), weights)));
    pairs.q.append(key.e_j.pick(parts));
  }
  Choice valid = Choice::yes();  // the key's points were checked as it was read
  const SecretBytes m = engine().gt().encode(engine().gt().add(k_, engine().pair(pairs, valid)));
  // Bytes 1 to 16 of the real part, which the engine stores second.
  const ByteView aes_key = ByteView(m).subspan(m.size() / 2 + 1, 16);
  return SecretBytes(aes_key.begin(), aes_key.end());
}

}  // namespace cpabe::format::legacy
