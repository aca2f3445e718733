#include "format/keys/key_files.hpp"

#include "base/text.hpp"
#include "io/text_file.hpp"

namespace cpabe::format {
namespace {

// The reader will say what is wrong with a damaged one.
bool may_be(const Document& document, FileKind kind) {
  return document.kind == kind || document.kind == FileKind::damaged;
}

// All that is left, or a little more than `limit`.
ByteView peek_whole(io::Lookahead& source, std::size_t limit) {
  std::size_t wanted = identifying_bytes;
  while (source.peek(wanted).size() == wanted && wanted <= limit) {
    wanted = std::min(4 * wanted, limit + 4);
  }
  return source.peek(wanted);
}

Document document_in(io::Source& file) {
  io::Lookahead source(file);
  return read_document(source);
}

}  // namespace

Document read_document(io::Lookahead& source) {
  const FileKind first_look = identify(source.peek(identifying_bytes));
  if (is_ciphertext(first_look) || first_look == FileKind::ledger) return {first_look, {}};
  // The limit is on UTF-8, and a key saved as UTF-16 is twice the size.
  const ByteView bytes = peek_whole(source, 2 * max_document_bytes);
  Document document{identify(bytes), io::decode_text(bytes)};
  const bool too_large = document.text.size() > max_document_bytes;
  if (too_large && (document.kind == FileKind::damaged || !kind_field(document.kind).empty())) {
    throw Error(Reason::damaged,
                "is past the limit of " + size_in_words(max_document_bytes) + " for a key",
                "restore it from a backup, or ask for a new copy");
  }
  return document;
}

PublicKey read_public_key(io::Source& file) {
  const Document document = document_in(file);
  if (may_be(document, FileKind::public_key)) return read_public_key(text_of(document.text));
  throw wrong_kind(document.kind, "a cpabe public key",
                   "name the authority's public key, such as public.json");
}

void require_new_or_old_public_key(io::Source& file) {
  io::Lookahead source(file);
  if (old_kind_of(source.peek(identifying_bytes)) == FileKind::classic_public_key) {
    return legacy::check_public_key(peek_old_key(source));
  }
  read_public_key(source);
}

SecretKey read_secret_key(io::Source& file) {
  const Document document = document_in(file);
  if (may_be(document, FileKind::user_key) || may_be(document, FileKind::master_key)) {
    return read_secret_key(text_of(document.text));
  }
  throw wrong_kind(document.kind, "a cpabe secret key",
                   document.kind == FileKind::sealed_key ? Reason::key_needs_import
                   : document.kind == FileKind::share    ? Reason::share_as_key
                                                         : Reason::not_a_secret_key);
}

ByteView peek_old_key(io::Lookahead& source) {
  return peek_whole(source, max_document_bytes);  // the reader refuses whatever is longer
}

std::variant<SecretKey, legacy::Key> read_new_or_old_key(io::Source& file) {
  io::Lookahead source(file);
  switch (old_kind_of(source.peek(identifying_bytes))) {
    case FileKind::classic_user_key:
      return legacy::read_user_key(peek_old_key(source));
    case FileKind::classic_master_key:
      return legacy::read_master_key(peek_old_key(source));
    default:
      return read_secret_key(source);
  }
}

SecretKey read_master_key(io::Source& file) {
  const std::string wanted = "a cpabe master key", advice = "name the authority's master.json";
  const Document document = document_in(file);
  if (document.kind == FileKind::share)
    throw wrong_kind(document.kind, wanted, Reason::share_as_key);
  if (!may_be(document, FileKind::master_key)) throw wrong_kind(document.kind, wanted, advice);
  SecretKey key = read_secret_key(text_of(document.text));
  if (key.holder) throw wrong_kind(FileKind::user_key, wanted, advice);
  return key;
}

RequestKey read_request_key(io::Source& file) {
  const Document document = document_in(file);
  if (may_be(document, FileKind::request_key)) return read_request_key(text_of(document.text));
  throw wrong_kind(document.kind, "the secret key of a request", "move the file away");
}

Share read_share(io::Source& file) {
  const Document document = document_in(file);
  if (may_be(document, FileKind::share)) return read_share(text_of(document.text));
  throw wrong_kind(document.kind, "a share of a master key", "name a file such as share-1.json");
}

SigningKey read_signing_key(io::Source& file) {
  const Document document = document_in(file);
  if (may_be(document, FileKind::signing_key)) return read_signing_key(text_of(document.text));
  throw wrong_kind(document.kind, "a signing key", Reason::not_a_signing_key);
}

}  // namespace cpabe::format
