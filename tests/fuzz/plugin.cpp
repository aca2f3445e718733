// What age tells the plugin. Mutations would die in base64 and Bech32, so an input that begins with
// a brace is the inside of a stanza, or without a newline that of a recipient.
#include "base/bech32.hpp"
#include "files/age/protocol.hpp"
#include "files/keys/sources.hpp"
#include "format/age/forms.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {
namespace {

constexpr std::string_view age_file_key = "sixteen bytes ok";

// The bodies of the plugin's messages with that command. `rest` follows what `begin` sends.
std::vector<SecretBytes> converse(bool wraps, const std::function<void(format::AgeChannel&)>& begin,
                                  ByteView rest, std::string_view command) {
  MemorySource nothing({}, false);
  MemorySink script, said;
  format::AgeChannel writer(nothing, script);
  begin(writer);
  script.write(rest);
  for (int i = 0; i < 200; ++i) writer.send(i == 0 ? "done" : "ok");

  MemorySource in(script.bytes, false);
  format::AgeChannel channel(in, said);
  const ops::AgeClient client{channel, [](const Error& error) { return error.what(); }};
  static const std::string key = sample_path("waters/bn254/master.json");
  std::vector<SecretBytes> bodies;
  if (!accepts([&] {
        wraps ? wrap_for_age(context(), client)
              : unwrap_for_age(context(), client, ops::KeySource::file(key));
      })) {
    return bodies;
  }
  MemorySource transcript(said.bytes, false);
  format::AgeChannel reader(transcript, script);
  for (auto message = reader.receive(); message.word(0) != "done"; message = reader.receive()) {
    if (message.word(0) == command) bodies.push_back(message.body);
  }
  return bodies;
}

std::vector<SecretBytes> file_keys_from(ByteView stanza, ByteView rest = {}) {
  const auto begin = [&](format::AgeChannel& age) {
    age.send("add-identity " + std::string(text_of(format::write_age_identity({}))));
    if (!stanza.empty()) age.send("recipient-stanza 0 cpabe 1", stanza);
  };
  return converse(false, begin, rest, "file-key");
}

void encrypt_to(ByteView inside) {
  const std::string text(text_of(to_bech32("age1cpabe", inside)));
  format::AgeRecipient recipient;
  bool has_copy = false;
  accepts([&] {
    const auto read = format::read_any_age_recipient(text);
    has_copy = std::holds_alternative<format::AgeRecipient>(read);
    if (has_copy) recipient = std::get<format::AgeRecipient>(read);
  });
  if (has_copy &&
      format::rows_of(recipient.key.state.access_for(recipient.policy, context().clock)) > 60) {
    return;  // too slow
  }
  const auto begin = [&](format::AgeChannel& age) {
    age.send("add-recipient " + text);
    age.send("wrap-file-key", bytes_of(age_file_key));
  };
  for (const SecretBytes& stanza : converse(true, begin, {}, "recipient-stanza")) {
    static const Bytes master = contents_of(sample_path("waters/bn254/master.json"));
    const bool ours = text_of(master).find(recipient.key.parameters.fingerprint()) != text.npos;
    const auto keys = file_keys_from(stanza);
    promise(keys.size() == (ours ? 1 : 0) && (!ours || text_of(keys[0]) == age_file_key),
            "what is wrapped unwraps, for its authority alone");
  }
}

}  // namespace

void fuzz_plugin(ByteView input) {
  const std::string_view text = text_of(input);
  const bool inside = text.starts_with('{');
  if (inside && text.find('\n') == text.npos) return encrypt_to(input);
  if (!inside)
    converse(
        true, [](format::AgeChannel&) {}, input, "");
  for (const SecretBytes& key : inside ? file_keys_from(input) : file_keys_from({}, input)) {
    promise(text_of(key) == age_file_key, "no changed stanza gives another key");
  }
}

}  // namespace cpabe::fuzz
