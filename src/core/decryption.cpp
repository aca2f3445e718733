#include "core/decryption.hpp"

#include "base/text.hpp"

namespace cpabe::ops {
namespace {

using format::Extent;

Error list_of_damage(const std::vector<Extent>& gaps, bool in_header, bool written) {
  std::string lines =
      in_header ? "  lost: nothing; the header was damaged, but could still be read\n" : "";
  for (const auto& [offset, length] : gaps) {
    const std::string last =
        length == Extent::to_the_end ? "the end" : std::to_string(offset + length - 1);
    lines += length == 0
                 ? "  lost: nothing; the damage is in padding or extra bytes, past the contents\n"
                 : "  lost: bytes " + std::to_string(offset) + " to " + last + "\n";
  }
  return Error(written ? Reason::damaged : Reason::payload_damaged,
               gaps.empty() ? "damaged: its header is damaged, but all its contents were recovered"
                            : "damaged: its contents have " + counted(gaps.size(), "gap"),
               !written       ? ""
               : gaps.empty() ? "the output is complete; encrypt it again, and check the disk"
                              : "everything else was recovered, and gaps before the end are filled "
                                "with zeros; a backup may have more")
      .with_detail(lines);
}

format::Damage damage_under(const DecryptOptions& options) {
  return checked(options).salvage ? format::Damage::salvaged : format::Damage::refused;
}

void require_kind(format::Holds found, const DecryptOptions& options) {
  using enum format::Holds;
  const format::Holds wanted = options.binding.holds;
  if (found == wanted || (wanted == contents && options.test)) return;
  if (wanted != contents) {
    throw Error(Reason::damaged, wanted == data_key ? "is not a data key" : "is not a vault's part",
                "something else has been put in its place; restore it from a backup");
  }
  throw found == data_key
      ? Error(Reason::holds_data_key, "holds a data key, which is never written out")
      : Error(Reason::holds_vault_part, "holds a part of a vault, which is never written out");
}

Secret file_key_of(const Context& context, const UnopenedFile& file, Keyring& keys,
                   const DecryptOptions& options) {
  const UseThreads use(context.threads);
  require_kind(file.reader.header().contents().payload.holds, options);
  const format::StoredHeader& header = file.reader.header();
  if (!header.has_right_checksum()) return keys.recover_despite_damage(header);
  const Keyring::Opened opened = file.opened ? *file.opened : keys.open(header);
  if (options.test) opened.require_honest_rows();
  return opened.file_key;
}

}  // namespace

const DecryptOptions& checked(const DecryptOptions& options) {
  if (!options.salvage || !options.signers) return options;
  throw Error(Reason::salvage_unsigned,
              "salvage fills gaps with zeros that nobody has signed, so it cannot demand a signer");
}

void UnopenedFile::open_together(Keyring& keys, std::span<UnopenedFile* const> files,
                                 Keyring::Purpose purpose) {
  std::vector<const format::StoredHeader*> headers;
  headers.reserve(files.size());
  for (const UnopenedFile* const file : files)
    headers.push_back(file != nullptr ? &file->reader.header() : nullptr);
  std::vector<std::optional<Keyring::Opened>> all = keys.open_each(headers, purpose);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (auto& one = all[i]) files[i]->opened.emplace(std::move(*one));
  }
}

Decryption::Decryption(const Context& context, Keyring& keys, io::Source& in,
                       const DecryptOptions& options)
    : Decryption(context, keys, std::make_unique<UnopenedFile>(in, damage_under(options)),
                 options) {}

Decryption::Decryption(const Context& context, Keyring& keys, std::unique_ptr<UnopenedFile> file,
                       const DecryptOptions& options)
    : context_(context),
      options_(checked(options)),
      file_(std::move(file)),
      payload_(format::Payload::open(header().payload, file_key_of(context, *file_, keys, options),
                                     reader_.payload(), options.binding.context)) {
  const format::Statement* const statement = payload_.statement();
  if (!options.signers) {
    if (statement != nullptr) signer_ = claim_of(header(), *statement);
    return;
  }
  if (signer_.emplace(options.signers->require(context, header(), statement)).same_policies) return;
  context.warn({Reason::signed_for_others,
                "was signed for " + statement->addressees.in_words() + ", but is now for " +
                    format::Addressees::of(header().stanzas).in_words()});
}

// A test for contents takes a data key or a vault's part too, but neither is ever written out.
io::Sink& Decryption::unless_tested(io::Sink& sink) {
  return header().payload.holds == options_.binding.holds ? sink : nowhere_;
}

Flow Decryption::writing(io::Sink& sink) {
  constexpr std::size_t most_growth_in_armor = 8;  // enough for UTF-32 with CRLF
  return payload_.decrypting(reader_.payload(), unless_tested(sink))
      .with_appetite_times(is_armored() ? most_growth_in_armor : 1);
}

std::optional<Error> Decryption::write(io::Sink& sink) {
  const UseThreads use(context_.threads);
  io::Sink& out = unless_tested(sink);
  const Extent wanted = options_.extent;
  if (wanted.is_everything() && !options_.salvage) {
    writing(sink).run();
    return std::nullopt;
  }
  std::vector<Extent> gaps;
  const std::uint64_t size =
      options_.salvage
          ? payload_.salvage(reader_.payload(), reader_.is_armored(), out, wanted, gaps)
          : payload_.extract(reader_.payload(), out, wanted, nullptr);
  if (size == 0 && wanted.offset != 0 && wanted.length != 0 && gaps.empty()) {
    context_.note("the offset is at or past the end of the contents");
  }
  const bool in_header = reader_.header_was_mended() || !reader_.header().has_right_checksum();
  if (gaps.empty() && !in_header) return std::nullopt;
  return list_of_damage(gaps, in_header, !options_.test);
}

}  // namespace cpabe::ops
