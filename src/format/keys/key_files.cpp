#include "format/keys/key_files.hpp"

#include "base/text.hpp"
#include "io/input_file.hpp"
#include "io/text_file.hpp"

namespace cpabe::format {
namespace {

template <class Read>
auto load(const std::string& path, std::initializer_list<FileKind> kinds, const std::string& wanted,
          const std::string& hint, Read read) {
  return concerning(io::InputFile::shown(path), [&] {
    io::InputFile file(path);
    io::Lookahead source(file);
    const Document document = read_document(source);
    // The reader will say what is wrong with a damaged one.
    if (document.kind != FileKind::damaged &&
        std::count(kinds.begin(), kinds.end(), document.kind) == 0) {
      throw wrong_kind(document.kind, wanted, hint);
    }
    return read(text_of(document.text));
  });
}

}  // namespace

Document read_document(io::Lookahead& source) {
  const FileKind first_look = identify(source.peek(identifying_bytes));
  if (is_ciphertext(first_look) || first_look == FileKind::ledger) return {first_look, {}};
  // The limit is on UTF-8, and a key saved as UTF-16 is twice the size.
  const ByteView bytes = [&] {
    std::size_t wanted = identifying_bytes;
    while (source.peek(wanted).size() == wanted && wanted <= 2 * max_document_bytes) {
      wanted = std::min(4 * wanted, 2 * max_document_bytes + 4);
    }
    return source.peek(wanted);
  }();
  Document document{identify(bytes), io::decode_text(bytes)};
  const bool too_large = document.text.size() > max_document_bytes;
  if (too_large && (document.kind == FileKind::damaged || !kind_field(document.kind).empty())) {
    throw Error(Failure::damaged,
                "is past the limit of " + size_in_words(max_document_bytes) + " for a key",
                "restore it from a backup, or ask for a new copy");
  }
  return document;
}

PublicKey load_public_key(const std::string& path) {
  return load(path, {FileKind::public_key}, "a cpabe public key",
              "name the authority's public key, such as public.json", read_public_key);
}

SecretKey load_secret_key(const std::string& path) {
  return load(path, {FileKind::user_key, FileKind::master_key}, "a cpabe secret key",
              "name a key that 'cpabe keygen' made, or master.json", read_secret_key);
}

SecretKey load_master_key(const std::string& path) {
  return load(path, {FileKind::master_key}, "a cpabe master key",
              "name the authority's master.json", [](std::string_view text) {
                SecretKey key = read_secret_key(text);
                if (key.holder) {
                  throw wrong_kind(FileKind::user_key, "a master key", "name master.json");
                }
                return key;
              });
}

}  // namespace cpabe::format
