#include "authority/checkpoint.hpp"

#include "authority/packing.hpp"
#include "files/io/output_file.hpp"
#include "platform/metadata.hpp"

namespace cpabe::authority {

template <>
struct Packing<Checkpoint::Place> {
  static void fields(auto& archive, auto& place) {
    auto& [block, digest, offset, size] = place;
    archive(block, digest, offset, size);
  }
};

namespace {

constexpr std::string_view checkpoint_title = "cpabe ledger checkpoint ",
                           checkpoint_heading = "cpabe ledger checkpoint 1\n";
// Parsing this much of a ledger takes about 20 ms.
constexpr std::uint64_t worthwhile_text = 1 << 20;
// The file ends with the index, the index's size, and the signature.
constexpr std::size_t index_size_bytes = 4, largest_index = 16 << 20;

Digest digest_of_packed(std::string_view packed) {
  return Transcript("checkpoint-packed").text(packed).digest();
}

// Returns false if the file ends first.
bool read_part(const io::InputFile& file, std::uint64_t offset, std::uint64_t size,
               std::string& part) {
  if (offset > file.status().size || size > file.status().size - offset) return false;
  part.resize(static_cast<std::size_t>(size));
  const MutableBytes out(reinterpret_cast<std::uint8_t*>(part.data()), part.size());
  return file.read_ahead(offset, out) == size;
}

// Of any version, or the beginning of one. Anything else under the name is somebody's own.
bool may_be_replaced(const std::string& path) {
  if (!os::link_status_of(path)) return true;
  const io::InputFile file(path, true);
  std::string start;
  read_part(file, 0, std::min<std::uint64_t>(file.status().size, checkpoint_title.size()), start);
  return checkpoint_title.starts_with(start);
}

}  // namespace

Checkpoint::Checkpoint(const std::string& ledger, const format::Parameters& parameters)
    : authority_(parameters.id()) {
  const auto status = os::status_of(ledger);
  if (!status || !status->is_regular() || status->size < worthwhile_text) return;
  try {
    // It has the ledger's names and attributes, so it lies where those do, behind any link.
    ledger_ = os::resolved(ledger);
    path_ = ledger_ + ".checkpoint";
    file_.emplace(path_, true);
    read_index(parameters.signing_key);
  } catch (const Error&) {
    file_.reset();
  }
}

Digest Checkpoint::signed_digest(std::string_view index) const {
  return Transcript("checkpoint").bytes(authority_).text(checkpoint_heading).text(index).digest();
}

void Checkpoint::read_index(const format::VerifyingKey& key) {
  const io::InputFile& file = file_.value();
  format::Signature signature;
  const std::size_t ending_size = index_size_bytes + signature.size();
  // In a file that is too short these wrap around, and so lie past its end.
  const std::uint64_t index_end = file.status().size - ending_size;
  std::string ending, index;
  if (!read_part(file, index_end, ending_size, ending)) return;
  const std::uint64_t size = load_big_endian(bytes_of(ending).first(index_size_bytes));
  std::ranges::copy(bytes_of(ending).last(signature.size()), signature.begin());
  if (size > largest_index || !read_part(file, index_end - size, size, index) ||
      !format::verifies(signature, signed_digest(index), key)) {
    return;
  }
  std::vector<Place> places;
  Unpacker{index}(places);
  for (const Place& place : places) places_.emplace(place.block, place);
}

Digest Checkpoint::digest_of(std::string_view block) {
  return Transcript("checkpoint-block").text(block).digest();
}

bool Checkpoint::find(const Digest& block, std::string& packed) const try {
  const auto found = places_.find(block);
  if (found == places_.end()) return false;
  const Place& place = found->second;
  return read_part(file_.value(), place.offset, place.size, packed) &&
         digest_of_packed(packed) == place.digest;
} catch (const Error&) {
  return false;
}

void Checkpoint::add(const Digest& block, std::size_t text_size, std::string packed) {
  added_.emplace_back(block, std::move(packed));
  added_text_ += text_size;
}

void Checkpoint::update(const format::SecretKey& master) const try {
  if (added_text_ < worthwhile_text || !may_be_replaced(path_)) return;
  const StackWiper wiper;
  write(format::Signer(master.signing_seed()));
} catch (const Error&) {
  return;  // the next run parses those blocks again
}

void Checkpoint::write(const format::Signer& signer) const {
  io::OutputFile out(path_, {.secret = true, .replace = true});
  if (out.is_direct()) return;
  out.write(bytes_of(checkpoint_heading));
  std::vector<Place> places;
  std::uint64_t offset = checkpoint_heading.size();
  const auto store = [&](const Digest& block, const Digest& digest, std::string_view packed) {
    out.write(bytes_of(packed));
    places.push_back({block, digest, offset, packed.size()});
    offset += packed.size();
  };
  std::string packed;
  for (const Digest& block : kept_) {
    // The digest is the one that was signed, whatever has been written to the file since.
    const Place& old = places_.at(block);
    if (read_part(file_.value(), old.offset, old.size, packed)) store(block, old.digest, packed);
  }
  for (const auto& [block, added] : added_) store(block, digest_of_packed(added), added);

  std::string index;
  Packer{index}(places);
  std::array<std::uint8_t, index_size_bytes> size;
  store_big_endian(size, index.size());
  const format::Signature signature = signer.sign(signed_digest(index));
  out.write(bytes_of(index.append(text_of(size)).append(text_of(signature))));
  os::copy_metadata_where_allowed(io::InputFile(ledger_).descriptor(), out.descriptor(), path_);
  out.commit();
}

}  // namespace cpabe::authority
