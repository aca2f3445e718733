#include "authority/ledger_lines.hpp"

#include "format/stored_values.hpp"
#include "policy/limits.hpp"

// A change to what a line is read as, or to how it is packed, needs a new number in the
// checkpoint's first line.
namespace cpabe::authority {

template <>
struct Packing<policy::Range> {
  static void fields(auto& archive, auto& range) { archive(range.low, range.high); }
};

template <>
struct Packing<policy::RangeSet> {
  static void fields(Packer& archive, const policy::RangeSet& set) { archive(set.ranges()); }
  static void fields(Unpacker& archive, policy::RangeSet& set) {
    std::vector<policy::Range> ranges;
    archive(ranges);
    set = policy::RangeSet::of(std::move(ranges));
  }
};

template <>
struct Packing<SerialBitmap::Piece> {
  static void fields(auto& archive, auto& piece) {
    auto& [first, bits] = piece;
    archive(first, bits);
  }
};

template <>
struct Packing<SerialBitmap> {
  static void fields(auto& archive, auto& bitmap) {
    auto& [pieces] = bitmap;
    archive(pieces);
  }
};

template <>
struct Packing<event::Deliver> {
  static void fields(auto& archive, auto& deliver) {
    auto& [serials] = deliver;
    archive(serials);
  }
};

template <>
struct Packing<event::Renew> {
  static void fields(auto& archive, auto& renew) {
    auto& [date, expires, serials] = renew;
    archive(date, expires, serials);
  }
};

template <>
struct Packing<event::Stop> {
  static void fields(auto& archive, auto& stop) {
    auto& [date, serials, undo] = stop;
    archive(date, serials, undo);
  }
};

template <>
struct Packing<LedgerGraph::Links> {
  static void fields(auto& archive, auto& links) {
    auto& [after, adopts, awaits, lost] = links;
    archive(after, adopts, awaits, lost);
  }
};

template <>
struct Packing<LedgerGraph::BatchEnd> {
  static void fields(auto& archive, auto& end) {
    auto& [lines, checked, text_hash, signature] = end;
    archive(lines, checked, text_hash, signature);
  }
};

namespace {

enum class Packed : std::uint8_t { left_out, key, deliver, renew, stop };

// The name's hash is left out, since it depends on the version of Unicode.
void key_fields(auto& archive, auto& key, std::string_view line) {
  auto& [serial, name, person, request_text, packed_attributes, storage, lacks, supersedes, issued,
         expires, end, is_signed, reaches_end, name_hash] = key;
  archive(serial, name, person, packed_attributes, lacks, supersedes, issued, expires, end,
          is_signed, reaches_end);
  archive.excerpt(request_text, line);
}

// Returns false for a line that is left out.
bool pack_event(Packer& packer, const ParsedLine& parsed, std::string_view line) {
  const auto* const other = std::get_if<ParsedLine::Event>(&parsed.says);
  const event::Any* const any = other != nullptr ? other->get() : nullptr;
  if (const auto* const key = std::get_if<LedgerKey>(&parsed.says)) {
    packer(Packed::key);
    key_fields(packer, *key, line);
  } else if (const auto* const deliver = std::get_if<event::Deliver>(any)) {
    packer(Packed::deliver, *deliver);
  } else if (const auto* const renew = std::get_if<event::Renew>(any)) {
    packer(Packed::renew, *renew);
  } else if (const auto* const stop = std::get_if<event::Stop>(any)) {
    packer(Packed::stop, *stop);
  } else {
    packer(Packed::left_out);
    return false;
  }
  return true;
}

template <class Event>
ParsedLine::Event unpacked(Unpacker& unpacker) {
  Event event{};
  unpacker(event);
  return std::make_unique<event::Any>(std::move(event));
}

bool unpack_event(Unpacker& unpacker, ParsedLine& parsed, std::string_view line) {
  Packed kind{};
  unpacker(kind);
  if (kind == Packed::key) {
    LedgerKey& key = parsed.says.emplace<LedgerKey>();
    key_fields(unpacker, key, line);
    key.name_hash = LedgerKey::hash_of(key.name ? *key.name : std::string_view());
  }
  if (kind == Packed::deliver) parsed.says = unpacked<event::Deliver>(unpacker);
  if (kind == Packed::renew) parsed.says = unpacked<event::Renew>(unpacker);
  if (kind == Packed::stop) parsed.says = unpacked<event::Stop>(unpacker);
  return kind != Packed::left_out;
}

// Most lines follow the packed line above them, whose hash is then not repeated.
void entry_fields(auto& archive, auto& entry, bool& follows_above) {
  auto& [hash, only_parent, links, end] = entry;
  archive(hash, follows_above, end);
  if (!follows_above) archive(only_parent, links);
}

}  // namespace

ParsedLine ParsedLine::read(const LedgerFile::Line& line) try {
  Json object = parse_json(line.text, 2 * max_json_values + 4 * policy::max_rows + 100);
  // Ledgers that have been joined have several headings.
  if (line.is_first || format::extension_field(&object, "cpabe") != nullptr) {
    return {Heading{std::move(object)}};
  }
  LedgerGraph::Entry entry = LedgerGraph::Entry::read(line.text, object);
  event::Any event = event::read(object);
  if (auto* const issue = std::get_if<event::Issue>(&event)) {
    return {LedgerKey::of(std::move(*issue)), std::move(entry)};
  }
  return {std::make_unique<event::Any>(std::move(event)), std::move(entry)};
} catch (const Error& error) {
  return {error};
}

std::string pack_lines(std::span<const LedgerFile::Line> lines,
                       std::span<const ParsedLine> parsed) {
  std::string packed;
  Packer packer(packed);
  std::optional<Digest> above;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!pack_event(packer, parsed[i], lines[i].text)) continue;
    bool follows_above = above && parsed[i].entry.only_parent == above;
    entry_fields(packer, parsed[i].entry, follows_above);
    above = parsed[i].entry.hash;
  }
  return packed;
}

void parse_lines(std::span<const LedgerFile::Line> lines, std::string_view packed,
                 std::vector<ParsedLine>& parsed) {
  Unpacker unpacker(packed);
  std::optional<Digest> above;
  std::vector<LedgerKey*> unpacked_keys;
  parsed.clear();
  parsed.reserve(lines.size());
  for (const LedgerFile::Line& line : lines) {
    ParsedLine& one = parsed.emplace_back();
    const bool is_known = !packed.empty() && unpack_event(unpacker, one, line.text);
    if (is_known) {
      bool follows_above = false;
      entry_fields(unpacker, one.entry, follows_above);
      if (follows_above) one.entry.only_parent = above;
      above = one.entry.hash;
    }
    // A cut may have made it the first, which must be a heading.
    if (!is_known || line.is_first) {
      one = ParsedLine::read(line);
    } else if (auto* const key = std::get_if<LedgerKey>(&one.says)) {
      unpacked_keys.push_back(key);
    }
  }
  LedgerKey::store_together(unpacked_keys);
}

}  // namespace cpabe::authority
