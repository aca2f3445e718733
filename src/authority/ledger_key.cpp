#include "authority/ledger_key.hpp"

#include "format/keys/key_name.hpp"

namespace cpabe::authority {

// In printable ASCII, a name differs from its comparable form only in case and spaces.
std::uint32_t LedgerKey::hash_of(std::string_view name) {
  const bool is_simple = std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
  const std::string comparable = is_simple ? "" : format::comparable_name(name);
  std::uint32_t hash = 0x811c9dc5;  // FNV-1a
  for (const std::uint8_t byte : bytes_of(is_simple ? name : comparable)) {
    if (byte != ' ') hash = (hash ^ (byte | 0x20U)) * 0x01000193;
  }
  return hash;
}

LedgerKey LedgerKey::of(event::Issue issue) {
  format::Holder& holder = issue.holder;
  policy::Credentials& credentials = holder.credentials;
  std::string packed;
  Packer{packed}(credentials.attributes);
  std::ranges::sort(credentials.lacks);
  const std::uint32_t name_hash = hash_of(holder.name.value_or(""));
  LedgerKey key{credentials.serial,
                std::move(holder.name),
                std::move(holder.person),
                issue.request,
                packed,
                nullptr,
                std::move(credentials.lacks),
                issue.supersedes,
                holder.issued,
                credentials.expires,
                issue.end,
                false,
                credentials.expires == issue.end,
                name_hash};
  store_together(std::array{&key});
  return key;
}

void LedgerKey::store_together(std::span<LedgerKey* const> keys) {
  std::size_t size = 0;
  for (const LedgerKey* key : keys)
    size += key->request_text.size() + key->packed_attributes.size();
  const auto shared = std::make_shared<std::string>(size, '\0');
  char* next = shared->data();
  for (LedgerKey* key : keys) {
    for (std::string_view* text : {&key->request_text, &key->packed_attributes}) {
      *text = {next, text->copy(next, text->size())};
      next += text->size();
    }
    key->storage = shared;
  }
}

std::vector<policy::Attribute> LedgerKey::attributes() const {
  std::vector<policy::Attribute> unpacked;
  Unpacker{packed_attributes}(unpacked);
  return unpacked;
}

format::Holder LedgerKey::holder() const {
  return {name, {attributes(), serial, expires, lacks}, issued, person};
}

std::optional<format::Request> LedgerKey::request() const {
  if (!is_signed || request_text.empty()) return std::nullopt;
  return format::Request::read(request_text);
}

}  // namespace cpabe::authority
