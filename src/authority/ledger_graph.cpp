#include "authority/ledger_graph.hpp"

#include <utility>

#include "base/base64.hpp"
#include "format/stored_values.hpp"

namespace cpabe::authority {
namespace {

// The signature is the last field of the line's last field. It covers the text before it.
constexpr std::string_view signature_start = R"(,"signature":")", signature_end = R"("}})";
constexpr std::size_t signature_digits = (sizeof(format::Signature) + 2) / 3 * 4;
constexpr std::size_t signature_text_size =
    signature_start.size() + signature_digits + signature_end.size();

Digest hash_of_line(std::string_view text) { return Transcript("ledger-line").text(text).digest(); }

std::uint32_t prefix_of(const Digest& hash) {
  return static_cast<std::uint32_t>(load_big_endian(ByteView(hash).first(4)));
}

Digest batch_digest(const Digest& authority, const Digest& text_hash) {
  return Transcript("ledger-batch").bytes(authority).bytes(text_hash).digest();
}

std::optional<format::Signature> signature_in(std::string_view ending) {
  if (!ending.starts_with(signature_start) || !ending.ends_with(signature_end)) return std::nullopt;
  const auto bytes = from_base64(ending.substr(signature_start.size(), signature_digits));
  format::Signature signature;
  if (!bytes || bytes->size() != signature.size()) return std::nullopt;
  std::copy(bytes->begin(), bytes->end(), signature.begin());
  return signature;
}

}  // namespace

LedgerGraph::Entry LedgerGraph::Entry::read(std::string_view text, const Json& object) {
  const Json* const extension = format::extension_field(&object, "ext");
  const auto field = [&](const char* name) { return format::extension_field(extension, name); };
  const auto hashes = [&](const char* name) {
    const Json* const list = field(name);
    return list != nullptr ? format::read_hashes(*list, name) : std::vector<Digest>();
  };
  Entry entry{hash_of_line(text)};
  if (field("after") == nullptr) return entry;
  Links links{hashes("after"), hashes("adopts"), hashes("awaits"), hashes("lost")};
  if (links.after.size() == 1 && links.adopts.empty() && links.awaits.empty() &&
      links.lost.empty()) {
    entry.only_parent = links.after[0];
  } else {
    entry.links = std::move(links);
  }
  if (const Json* const lines = field("signs")) {
    const std::size_t covered = text.size() - std::min(text.size(), signature_text_size);
    const Json* const checked = field("checked");
    entry.end = {as_count(*lines, "signs"), checked != nullptr && *checked == true,
                 hash_of_line(text.substr(0, covered)), signature_in(text.substr(covered))};
  }
  return entry;
}

std::optional<LedgerGraph::Line> LedgerGraph::add(Entry entry, std::size_t number) {
  const Line line = nodes_.size();
  if (2 * line == by_hash_.size()) make_room();
  Slot& slot = by_hash_[slot_for(entry.hash)];
  if (slot.line != 0) return std::nullopt;
  slot = {prefix_of(entry.hash), static_cast<std::uint32_t>(line + 1)};
  const bool is_linked = entry.only_parent || entry.links;
  Node& node = nodes_.emplace_back(Node{entry.hash, number, line, is_linked});
  if (!is_linked) return line;
  if (line > 0 && entry.only_parent == nodes_[line - 1].hash) {
    node.stretch_start = nodes_[line - 1].stretch_start;
  } else {
    links_.emplace(line, entry.links ? std::move(*entry.links)
                                     : Links{{entry.only_parent.value()}, {}, {}, {}});
  }
  if (entry.end) unverified_.emplace_back(line, *entry.end);
  return line;
}

void LedgerGraph::prefetch(const Entry& entry) const {
  __builtin_prefetch(&by_hash_[prefix_of(entry.hash) & (by_hash_.size() - 1)]);
}

// The one that has it, or else the empty one where it belongs.
std::size_t LedgerGraph::slot_for(const Digest& hash) const {
  const std::uint32_t prefix = prefix_of(hash);
  for (std::size_t place = prefix;; ++place) {
    place &= by_hash_.size() - 1;
    const Slot& slot = by_hash_[place];
    if (slot.line == 0 || (slot.prefix == prefix && nodes_[slot.line - 1].hash == hash))
      return place;
  }
}

void LedgerGraph::make_room() {
  if (nodes_.size() > UINT32_MAX / 4) throw malformed("it has more lines than can be counted");
  for (const Slot& slot : std::exchange(by_hash_, std::vector<Slot>(2 * by_hash_.size()))) {
    if (slot.line == 0) continue;
    std::size_t place = slot.prefix;
    while (by_hash_[place &= by_hash_.size() - 1].line != 0) ++place;
    by_hash_[place] = slot;
  }
}

std::optional<LedgerGraph::Line> LedgerGraph::find(const Digest& hash) const {
  const std::uint32_t line = by_hash_[slot_for(hash)].line;
  return line != 0 ? std::optional<Line>(line - 1) : std::nullopt;
}

bool LedgerGraph::has_text(Line line, std::string_view text) const {
  return nodes_[line].hash == hash_of_line(text);
}

policy::RangeSet LedgerGraph::ancestors_of(Line line) const {
  policy::RangeSet ancestors;
  for (std::vector<Line> pending{line}; !pending.empty();) {
    const Line last = pending.back(), first = nodes_[last].stretch_start;
    pending.pop_back();
    const bool seen = ancestors.contains(first);
    ancestors.insert({first, last});
    const auto links = links_.find(first);
    if (seen || links == links_.end()) continue;
    for (const auto* hashes : {&links->second.after, &links->second.adopts}) {
      for (const Digest& hash : *hashes) {
        if (const auto parent = find(hash)) pending.push_back(*parent);
      }
    }
  }
  return ancestors;
}

// The newest come first, since one that is `checked` saves verifying all before it: hashes fix
// those lines, signatures included, as its writer saw them.
void LedgerGraph::verify(const Digest& authority, const format::VerifyingKey& key) {
  policy::RangeSet checked;
  for (auto entry = unverified_.rbegin(); entry != unverified_.rend(); ++entry) {
    const Line line = entry->first;
    const BatchEnd& end = entry->second;
    if (!checked.contains(line)) {
      if (!end.signature ||
          !format::verifies(*end.signature, batch_digest(authority, end.text_hash), key)) {
        flawless_ = false;
        continue;
      }
      if (end.checked && unverified_.size() > 1) checked.insert(ancestors_of(line));
    }
    mark_batch(line, end.lines);
  }
  unverified_ = {};

  for (Line line = verified_size_; line < nodes_.size(); ++line) {
    if (!nodes_[line].in_batch) continue;
    heads_.push_back(line);
    if (nodes_[line].stretch_start != line) nodes_[line - 1].followed = true;
  }
  for (auto links = links_.lower_bound(verified_size_); links != links_.end(); ++links) {
    follow_links(links->first, links->second);
  }
  verified_size_ = nodes_.size();
  std::erase_if(heads_, [&](Line line) { return nodes_[line].followed; });
  std::erase_if(missing_, [&](const auto& entry) { return lost_.contains(entry.first); });
}

void LedgerGraph::mark_batch(Line last, std::size_t lines) {
  std::optional<Line> next = last;
  for (std::size_t count = 0; count < lines && next; ++count) {
    const Line line = *next;
    nodes_[line].in_batch = true;
    const auto links = links_.find(line);
    if (nodes_[line].stretch_start != line) {
      next = line - 1;
    } else if (links != links_.end() && links->second.after.size() == 1) {
      next = find(links->second.after[0]);
    } else {
      break;
    }
  }
}

void LedgerGraph::follow_links(Line line, const Links& links) {
  const bool believed = nodes_[line].in_batch;
  for (const auto* hashes : {&links.after, &links.adopts}) {
    for (const Digest& hash : *hashes) {
      const auto parent = find(hash);
      flawless_ = flawless_ && parent.has_value();
      if (!believed) continue;
      note_if_missing(hash, line);
      if (!parent) continue;
      nodes_[*parent].followed = true;
      if (hashes == &links.adopts) nodes_[*parent].adopted = true;
    }
  }
  if (!believed) return;
  for (const Digest& hash : links.awaits) note_if_missing(hash, std::nullopt);
  lost_.insert(links.lost.begin(), links.lost.end());
}

void LedgerGraph::note_if_missing(const Digest& hash, std::optional<Line> follower) {
  if (find(hash) || lost_.contains(hash)) return;
  std::optional<Line>& first = missing_[hash];
  if (!first) first = follower;
}

void LedgerGraph::expect(std::span<const Digest> heads) {
  for (const Digest& hash : heads) note_if_missing(hash, std::nullopt);
}

std::vector<LedgerGraph::Line> LedgerGraph::unsigned_lines() const {
  std::vector<Line> lines;
  for (Line line = 0; line < nodes_.size(); ++line) {
    if (!is_signed(line)) lines.push_back(line);
  }
  return lines;
}

std::vector<Digest> LedgerGraph::heads() const {
  std::vector<Digest> hashes;
  for (const Line line : heads_) hashes.push_back(nodes_[line].hash);
  for (const auto& [hash, follower] : missing_) hashes.push_back(hash);
  std::sort(hashes.begin(), hashes.end());
  return hashes;
}

std::vector<std::string> LedgerGraph::sign(std::vector<Json> objects, const Vouching& vouching,
                                           const Digest& authority,
                                           const format::Signer& signer) const {
  Links links;
  for (const Line line : heads_) links.after.push_back(nodes_[line].hash);
  for (const Line line : vouching.follows) links.after.push_back(nodes_[line].hash);
  for (const Line line : vouching.adopts) links.adopts.push_back(nodes_[line].hash);
  for (const auto& [hash, follower] : missing_) {
    if (vouching.gives_up_missing) links.lost.push_back(hash);
  }

  std::vector<std::string> texts;
  for (Json& object : objects) {
    Json& extension = object["ext"];
    extension["after"] = format::hashes_to_json(links.after);
    if (!links.adopts.empty()) extension["adopts"] = format::hashes_to_json(links.adopts);
    if (!links.lost.empty()) extension["lost"] = format::hashes_to_json(links.lost);
    if (&object != &objects.back()) {
      links = {{hash_of_line(texts.emplace_back(to_line(object)))}, {}, {}, {}};
      continue;
    }
    extension["signs"] = objects.size();
    extension["checked"] = flawless_;
    std::string& text = texts.emplace_back(to_line(object));
    text.resize(text.size() - 2);  // the braces that close "ext" and the line
    const format::Signature signature = signer.sign(batch_digest(authority, hash_of_line(text)));
    text.append(signature_start).append(to_base64(signature)).append(signature_end);
  }
  return texts;
}

}  // namespace cpabe::authority
