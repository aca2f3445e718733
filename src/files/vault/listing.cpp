#include "files/vault/listing.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "files/peek.hpp"

// A listing is its first line, and then blocks, each after its size in four bytes and before a
// checksum of all up to there. The first block has the number of parts, each of the next a part,
// and the others entries. An empty block ends it.
namespace cpabe::ops {
namespace {

using format::append_number;
using format::take_bytes;
using format::take_number;

constexpr std::size_t usual_block_size = 256 << 10,
                      largest_block = format::max_document_bytes + usual_block_size;
constexpr unsigned kept_flag = 1, owes_key_flag = 2;

Digest checksum_after(const Digest& earlier, ByteView block) {
  return Transcript("vault-listing").bytes(earlier).bytes(block).digest();
}

template <class Array>
void take_into(ByteView& rest, Array& array) {
  std::ranges::copy(take_bytes(rest, array.size()), array.begin());
}

class BlockReader {
 public:
  explicit BlockReader(const std::string& path) : file_(path) {
    if (text_of(exactly(vault_listing_start.size())) != vault_listing_start)
      throw malformed("its first line is wrong");
  }

  // The view lasts until the next call.
  ByteView next() {
    const auto size = static_cast<std::size_t>(load_big_endian(exactly(4)));
    if (size > largest_block) throw malformed("it has a block that is too large");
    const ByteView both = exactly(size + sizeof(Digest));
    checksum_ = checksum_after(checksum_, both.first(size));
    if (!std::ranges::equal(checksum_, both.subspan(size))) throw malformed("a checksum is wrong");
    return both.first(size);
  }

 private:
  ByteView exactly(std::size_t size) {
    bytes_.resize(size);
    if (file_.read(bytes_) != size) throw malformed("it is cut short");
    return bytes_;
  }

  io::InputFile file_;
  SecretBytes bytes_;
  Digest checksum_{};
};

WrittenPart part_in(ByteView block) {
  WrittenPart part;
  take_into(block, part.name);
  for (Digest* const digest : {&part.payload, &part.entries, &part.signer})
    take_into(block, *digest);
  io::BytesSource header(block);
  io::Lookahead source(header);
  part.header = format::StoredHeader(source).contents();
  return part;
}

ListedEntry take_entry(ByteView& rest, std::size_t parts) {
  ListedEntry entry;
  entry.path = format::take_text(rest);
  format::take_attributes(rest, entry);
  for (std::uint64_t* const field :
       {&entry.source.inode, &entry.source.born, &entry.source.changed})
    *field = take_number(rest, 8);
  entry.part = static_cast<std::uint32_t>(take_number(rest, 2));
  const std::uint64_t flags = take_number(rest, 1);
  entry.is_kept = (flags & kept_flag) != 0;
  entry.owes_key = (flags & owes_key_flag) != 0;
  if (entry.is_file() && entry.compressed) entry.object_size = take_number(rest, 8);
  if (entry.part >= parts) throw malformed("an entry has no part");
  return entry;
}

}  // namespace

std::string Listings::place_in(const std::string& state_directory) {
  return os::join(state_directory, "vaults");
}

std::vector<format::VaultId> Listings::vaults_in(const std::string& state_directory) {
  const std::string place = place_in(state_directory);
  std::vector<format::VaultId> all;
  for (const std::string& name : os::is_directory(place) ? os::names_in(place) : Strings()) {
    if (const auto id = format::parse_vault_id(name)) all.push_back(*id);
  }
  return all;
}

Listings::Listings(const std::string& state_directory, const format::VaultId& vault)
    : directory_(os::join(place_in(state_directory), to_hex(vault))) {}

std::vector<format::RevisionName> Listings::stored() const {
  std::vector<format::RevisionName> all;
  for (const std::string& file :
       os::is_directory(directory_) ? os::names_in(directory_) : Strings()) {
    if (const auto name = format::RevisionName::parse_text(file)) all.push_back(*name);
  }
  return all;
}

std::vector<format::RevisionName> Listings::names(const VaultHistory& history) const {
  std::vector<format::RevisionName> all = stored();
  std::ranges::sort(all, std::greater(), [&](const format::RevisionName& name) {
    return std::pair(std::ranges::binary_search(history.revisions, name), name);
  });
  return all;
}

std::vector<WrittenPart> Listings::read(const format::RevisionName& name,
                                        const std::function<void(ListedEntry)>& take) const {
  const std::string path = os::join(directory_, name.text());
  try {
    BlockReader blocks(path);
    std::vector<WrittenPart> parts;
    for (std::uint64_t left = load_big_endian(blocks.next()); left > 0; --left)
      parts.push_back(part_in(blocks.next()));
    if (!take) return parts;
    for (ByteView rest = blocks.next(); !rest.empty(); rest = blocks.next()) {
      while (!rest.empty()) take(take_entry(rest, parts.size()));
    }
    return parts;
  } catch (const Error& error) {
    if (exit_code_for(error) == exit_failed) throw;
    throw Error(Reason::vault_not_adopted,
                "this listing of the vault is " + std::string(error.what()))
        .about(printable(path));
  }
}

void Listings::write(const format::RevisionName& name, std::span<const WrittenPart* const> parts,
                     const std::function<void(const Visit&)>& each_entry) const {
  os::make_directories(directory_, 0700, 0700);
  io::OutputFile file(os::join(directory_, name.text()), {.secret = true, .replace = true});
  SecretBytes block, unwritten;
  append(unwritten, bytes_of(vault_listing_start));
  Digest checksum{};
  const auto end_block = [&] {
    checksum = checksum_after(checksum, block);
    append_number(unwritten, 4, block.size());
    append(unwritten, block);
    append(unwritten, checksum);
    if (block.empty() || unwritten.size() >= usual_block_size) {
      file.write(unwritten);
      unwritten.clear();
    }
    block.clear();
  };
  append_number(block, 4, parts.size());
  end_block();
  for (const WrittenPart* const part : parts) {
    append(block, part->name);
    for (const Digest& digest : {part->payload, part->entries, part->signer}) append(block, digest);
    append(block, part->header.write(Secret{}));
    end_block();
  }
  each_entry([&](const ListedEntry& entry, std::size_t part) {
    format::append_text(block, entry.path);
    format::append_attributes(block, entry);
    for (const std::uint64_t field : {entry.source.inode, entry.source.born, entry.source.changed})
      append_number(block, 8, field);
    append_number(block, 2, part);
    append_number(block, 1, (entry.is_kept ? kept_flag : 0) | (entry.owes_key ? owes_key_flag : 0));
    if (entry.is_file() && entry.compressed) append_number(block, 8, entry.object_size);
    if (block.size() >= usual_block_size) end_block();
  });
  if (!block.empty()) end_block();
  end_block();
  file.commit();
}

void Listings::remove_all_but(const format::RevisionName& name) const {
  for (const format::RevisionName& other : stored()) {
    if (other != name) os::remove_file(os::join(directory_, other.text()));
  }
  os::NewFile::sweep(directory_);
}

NamesAtPlace::NamesAtPlace(const std::string& state_directory, const char* prefix,
                           const std::string& vault) {
  const Digest place =
      Transcript("vault-place").text(os::resolved_as_far_as_it_exists(vault)).digest();
  path_ = os::join(Listings::place_in(state_directory), prefix + to_hex(place));
  if (!os::status_of(path_)) return;
  io::InputFile file(path_);
  for (format::VaultId name{}; file.read(name) == name.size();) names_.insert(name);
}

void NamesAtPlace::add(std::span<const format::VaultId> names) {
  names_.insert(names.begin(), names.end());
  Bytes all;
  for (const format::VaultId& name : names_) append(all, name);
  os::make_directories(os::directory_of(path_), 0700, 0700);
  io::write_file(path_, all, {.secret = true, .replace = true});
}

void NamesAtPlace::clear() {
  if (!names_.empty()) os::remove_file(path_);
  names_.clear();
}

}  // namespace cpabe::ops
