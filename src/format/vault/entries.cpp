#include "format/vault/entries.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace cpabe::format {
namespace {

enum TypeByte : std::uint8_t { plain_file = 1, compressed_file, a_directory, a_link };

constexpr std::uint64_t max_file_size = std::uint64_t{1} << 62;

bool is_one_name(std::string_view name) {
  return !name.empty() && name.size() <= max_entry_name_bytes && name != "." && name != ".." &&
         name.find('/') == name.npos && name.find('\0') == name.npos;
}

}  // namespace

bool comes_before(std::string_view path, std::string_view other) {
  const auto [own, theirs] = std::ranges::mismatch(path, other);
  if (own == path.end() || theirs == other.end()) return theirs != other.end();
  const auto rank = [](char c) { return c == '/' ? 0 : static_cast<unsigned char>(c); };
  return rank(*own) < rank(*theirs);
}

void append_number(SecretBytes& out, std::size_t size, std::uint64_t value) {
  out.resize(out.size() + size);
  store_big_endian(MutableBytes(out).last(size), value);
}

void append_text(SecretBytes& out, std::string_view text) {
  append_number(out, 2, text.size());
  append(out, bytes_of(text));
}

ByteView take_bytes(ByteView& rest, std::size_t size) {
  if (rest.size() < size) throw malformed("its entries are cut short");
  const ByteView taken = rest.first(size);
  rest = rest.subspan(size);
  return taken;
}

std::uint64_t take_number(ByteView& rest, std::size_t size) {
  return load_big_endian(take_bytes(rest, size));
}

std::string_view take_text(ByteView& rest) {
  const auto size = static_cast<std::size_t>(take_number(rest, 2));
  return text_of(take_bytes(rest, size));
}

void append_attributes(SecretBytes& out, const VaultEntry& entry) {
  out.push_back(entry.is_file()        ? (entry.compressed ? compressed_file : plain_file)
                : entry.is_directory() ? a_directory
                                       : a_link);
  append_number(out, 2, entry.mode);
  append_number(out, 8, static_cast<std::uint64_t>(entry.seconds));
  append_number(out, 4, entry.nanoseconds);
  if (entry.type == VaultEntry::Type::link) append_text(out, entry.target);
  if (!entry.is_file()) return;
  append_number(out, 8, entry.size);
  append(out, entry.key);
  append(out, entry.digest);
}

void take_attributes(ByteView& rest, VaultEntry& entry) {
  using enum VaultEntry::Type;
  const std::uint64_t type = take_number(rest, 1);
  if (type < plain_file || type > a_link) throw malformed("an entry is of an unknown type");
  entry.type = type == a_directory ? directory : type == a_link ? link : file;
  entry.compressed = type == compressed_file;
  entry.mode = static_cast<std::uint16_t>(take_number(rest, 2));
  entry.seconds = static_cast<std::int64_t>(take_number(rest, 8));
  entry.nanoseconds = static_cast<std::uint32_t>(take_number(rest, 4));
  entry.size = entry.is_file() ? take_number(rest, 8) : 0;
  if (entry.mode > 0777 || entry.nanoseconds >= 1'000'000'000 || entry.size > max_file_size)
    throw malformed("an entry has an impossible mode, time or size");
  entry.target = type == a_link ? take_text(rest) : "";
  if (type == a_link && (entry.target.empty() || entry.target.size() > max_entry_path_bytes ||
                         entry.target.find('\0') != entry.target.npos))
    throw malformed("a link has an impossible target");
  entry.key = {};
  entry.digest = {};
  if (!entry.is_file()) return;
  std::ranges::copy(take_bytes(rest, entry.key.size()), entry.key.begin());
  std::ranges::copy(take_bytes(rest, entry.digest.size()), entry.digest.begin());
}

void require_storable(const VaultEntry& entry) {
  const auto is_too_long = [](std::string_view name) { return name.size() > max_entry_name_bytes; };
  if (std::max(entry.path.size(), entry.target.size()) <= max_entry_path_bytes &&
      (!is_too_long(entry.path) || std::ranges::none_of(split(entry.path, '/'), is_too_long)))
    return;
  throw Error(Reason::invalid,
              "is past a vault's limit of " + counted(max_entry_path_bytes, "byte") +
                  " for a path, or of " + with_commas(max_entry_name_bytes) + " for a name",
              "give it a shorter one");
}

void append_part_start(SecretBytes& out, const VaultId& vault, std::uint64_t entries) {
  append(out, vault);
  append_number(out, 8, entries);
}

void append_entry(SecretBytes& out, const VaultEntry& entry) {
  const std::string_view path = entry.path;
  append_number(out, 2, static_cast<std::uint64_t>(std::ranges::count(path, '/')));
  append_text(out, path.substr(path.rfind('/') + 1));
  append_attributes(out, entry);
}

EntryReader::EntryReader(ByteView part) : rest_(part) {
  std::ranges::copy(take_bytes(rest_, vault_.size()), vault_.begin());
  entries_left_ = take_number(rest_, 8);
  if (entries_left_ > max_vault_entries)
    throw malformed("it is past the limit of " + with_commas(max_vault_entries) + " entries");
}

bool EntryReader::next() {
  if (entries_left_ == 0) {
    if (!rest_.empty()) throw malformed("something follows its last entry");
    return false;
  }
  --entries_left_;
  const auto depth = static_cast<std::size_t>(take_number(rest_, 2));
  const std::string_view name = take_text(rest_);
  if (!is_one_name(name)) throw malformed("an entry has a name that no file can have");
  std::string& path = entry_.path;
  if (depth < name_starts_.size()) {
    const std::string_view from_sibling = std::string_view(path).substr(name_starts_[depth]);
    if (name <= from_sibling.substr(0, from_sibling.find('/')))
      throw malformed("its entries are out of order, or repeat a name");
    path.resize(name_starts_[depth]);
    name_starts_.resize(depth);
  } else if (depth > name_starts_.size() || (depth > 0 && !entry_.is_directory())) {
    throw malformed("an entry lies in no directory");
  } else if (depth > 0) {
    path += '/';
  }
  name_starts_.push_back(path.size());
  if (path.append(name).size() > max_entry_path_bytes)
    throw malformed("a path is past the limit of " + counted(max_entry_path_bytes, "byte"));
  take_attributes(rest_, entry_);
  return true;
}

}  // namespace cpabe::format
