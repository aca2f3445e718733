#include "format/payload/statement.hpp"

#include <sodium/crypto_aead_chacha20poly1305.h>

#include <utility>

#include "base/text.hpp"
#include "format/payload/chunk_cipher.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "format/stored_values.hpp"

namespace cpabe::format {
namespace {

constexpr std::size_t statement_length_size = 4, statement_salt_size = 32;
constexpr std::size_t statement_overhead = statement_length_size + sizeof(Signature) + tag_size;
constexpr std::array<std::uint8_t, 12> statement_nonce{};  // its key encrypts nothing else

constexpr std::uint64_t seconds_in_a_day = 86'400;
constexpr policy::Day first_day_of_1970 = 25'567;

Secret statement_key(const Secret& payload_key) {
  return Transcript("statement-key").bytes(payload_key).secret();
}

Secret digest_of_statement(ByteView bytes, const Binding& binding) {
  return binding.add_to(Transcript("statement").bytes(bytes)).secret();
}

Error damaged_statement(const std::string& cause) {
  return {Reason::damaged, cause, "copy it again, or restore it from a backup"};
}

Error statement_cut_short() {
  return damaged_statement("cut short: it ends inside its signer's statement");
}

std::size_t stated_length(ByteView prefix) {
  if (prefix.size() < statement_length_size) throw statement_cut_short();
  const std::uint64_t length = load_big_endian(prefix);
  if (length == 0 || length % statement_granule != 0 || length > max_statement_size) {
    throw damaged_statement("damaged: its signer's statement has an impossible length");
  }
  return static_cast<std::size_t>(length);
}

Json statement_to_json(const Statement& statement) {
  Json stanzas = Json::array();
  for (const auto& clauses : statement.addressees.stanzas) {
    Json& list = stanzas.emplace_back(Json::array());
    for (const auto& [authority, tree] : clauses) {
      list.push_back({{"authority", to_hex(authority)}, {"policy", to_json(tree.value())}});
    }
  }
  return {{"certificate", statement.certificate.to_json()},
          {"time", std::to_string(statement.time)},
          {"compression", statement.compressed ? "zstd" : "none"},
          {"padded", statement.padded},
          {"stanzas", std::move(stanzas)}};
}

Statement read_statement(const Json& object) {
  Fields fields(object, "the statement");
  Statement statement{Certificate::read(fields.get("certificate")), fields.number("time"),
                      fields.text("compression") == "zstd", fields.boolean("padded")};
  if (!statement.compressed && fields.text("compression") != "none") {
    throw uses_unknown("compression", fields.text("compression"));
  }
  if (statement.time / seconds_in_a_day > policy::last_day - first_day_of_1970) {
    throw malformed("its signer's statement has an impossible time");
  }
  if (fields.array("stanzas").size() > max_stanzas) {
    throw malformed("its signer's statement is past the limit of " +
                    counted(max_stanzas, "stanza"));
  }
  for (const Json& stanza : fields.array("stanzas")) {
    auto& clauses = statement.addressees.stanzas.emplace_back();
    for (const Json& item : as_array(stanza, "stanzas")) {
      Fields clause(item, "stanzas");
      clauses.push_back({{}, read_tree(clause.get("policy"))});
      clause.hex("authority", clauses.back().authority);
      clause.finish();
    }
  }
  fields.finish();
  return statement;
}

}  // namespace

Addressees Addressees::of(std::span<const Stanza> stanzas) {
  Addressees addressees;
  for (const Stanza& stanza : stanzas) {
    std::vector<Clause>& clauses = addressees.stanzas.emplace_back();
    for (const format::Clause& one : stanza.clauses)
      clauses.push_back({one.authority, one.access.policy});
    if (!stanza.is_known()) clauses.push_back({stanza.unknown_authority, std::nullopt});
  }
  return addressees;
}

bool Addressees::are_same_as(const Addressees& other) const {
  const auto has_all_of = [](const Addressees& a, const Addressees& b) {
    return std::ranges::all_of(b.stanzas, [&](const auto& stanza) {
      return std::ranges::find(a.stanzas, stanza) != a.stanzas.end();
    });
  };
  return has_all_of(*this, other) && has_all_of(other, *this);
}

std::string Addressees::in_words() const {
  constexpr std::size_t most_shown = 8;
  std::string words;
  std::size_t shown = 0;
  for (const auto& clauses : stanzas) {
    const char* separator = words.empty() ? "" : ", or ";
    for (const auto& [authority, tree] : clauses) {
      words += std::exchange(separator, " and ");
      if (shown++ == most_shown) return words + "...";
      words += (tree ? in_quotes(to_string(*tree), 300) : "an unknown policy") + " of " +
               to_hex(ByteView(authority).first(8));
    }
  }
  return words.empty() ? "nobody" : words;
}

std::string Statement::time_in_words() const {
  const auto two_digits = [](std::uint64_t number) {
    return std::to_string(100 + number).substr(1);
  };
  return policy::format_date(first_day_of_1970 + time / seconds_in_a_day) + "T" +
         two_digits(time / 3600 % 24) + ":" + two_digits(time / 60 % 60) + ":" +
         two_digits(time % 60) + "Z";
}

SignedStatement::SignedStatement(Statement contents, const Signer& signer, const Binding& binding)
    : contents_(std::move(contents)), bytes_(statement_salt_size) {
  fill_random(bytes_);
  append(bytes_, bytes_of(to_line(statement_to_json(contents_))));
  if (bytes_.size() > max_statement_size) {
    throw Error(
        Reason::invalid,
        "the signer's statement would be past the limit of " + size_in_words(max_statement_size),
        "use a shorter policy, or fewer authorities");
  }
  bytes_.resize((bytes_.size() + statement_granule - 1) / statement_granule * statement_granule,
                ' ');
  digest_ = digest_of_statement(bytes_, binding);
  append(bytes_, signer.sign(signed_digest()));
}

SignedStatement::SignedStatement(SecretBytes bytes, const Binding& binding)
    : bytes_(std::move(bytes)) {
  const ByteView statement = ByteView(bytes_).first(bytes_.size() - sizeof(Signature));
  contents_ = read_statement(parse_json(text_of(statement.subspan(statement_salt_size))));
  digest_ = digest_of_statement(statement, binding);
  Signature signature;
  std::ranges::copy(ByteView(bytes_).last(signature.size()), signature.begin());
  if (!verifies(signature, signed_digest(), contents_.certificate.key)) {
    throw Error(Reason::signature_forged,
                "forged: its statement is not signed by the key in its certificate");
  }
}

Digest SignedStatement::signed_digest() const {
  return Transcript("signed-statement")
      .bytes(contents_.certificate.authority)
      .bytes(digest_)
      .digest();
}

SignedStatement SignedStatement::read(const Secret& payload_key, io::Source& in,
                                      const Binding& binding) {
  std::array<std::uint8_t, statement_length_size> prefix;
  SecretBytes bytes(stated_length(ByteView(prefix).first(in.read(prefix))) + sizeof(Signature) +
                    tag_size);
  if (in.read(bytes) < bytes.size()) throw statement_cut_short();
  if (crypto_aead_chacha20poly1305_ietf_decrypt(bytes.data(), nullptr, nullptr, bytes.data(),
                                                bytes.size(), nullptr, 0, statement_nonce.data(),
                                                statement_key(payload_key).data()) != 0) {
    throw damaged_statement("damaged: its signer's statement does not verify");
  }
  bytes.resize(bytes.size() - tag_size);
  return {std::move(bytes), binding};
}

void SignedStatement::write(const Secret& payload_key, io::Sink& out) const {
  Bytes stored(stored_size());
  store_big_endian(MutableBytes(stored).first(statement_length_size),
                   bytes_.size() - sizeof(Signature));
  crypto_aead_chacha20poly1305_ietf_encrypt(
      &stored[statement_length_size], nullptr, bytes_.data(), bytes_.size(), nullptr, 0, nullptr,
      statement_nonce.data(), statement_key(payload_key).data());
  out.write(stored);
}

std::size_t SignedStatement::stored_size_in(io::Lookahead& payload) {
  return stated_length(payload.peek(statement_length_size)) + statement_overhead;
}

std::size_t SignedStatement::stored_size() const {
  return bytes_.size() - sizeof(Signature) + statement_overhead;
}

}  // namespace cpabe::format
