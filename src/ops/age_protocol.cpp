#include "ops/age_protocol.hpp"

#include <map>

#include "base/text.hpp"
#include "format/age/forms.hpp"
#include "format/container/ciphertext.hpp"
#include "format/keys/key_files.hpp"
#include "format/stanza/stored_stanza.hpp"
#include "ops/keyring.hpp"

namespace cpabe::format {
namespace {

using io::AgeMessage;

constexpr std::string_view stanza_type = "cpabe", stanza_version = "1";
constexpr std::size_t age_key_size = file_key_size(Container::age);

// The first phase, by command. The client sends unknown ones on purpose.
using Requests = std::map<std::string, std::vector<AgeMessage>>;

Requests listen(io::AgeChannel& client) {
  constexpr std::size_t most = 100'000;
  Requests requests;
  for (std::size_t count = 0; count < most; ++count) {
    AgeMessage message = client.receive();
    if (message.word(0) == "done") return requests;
    requests[std::string(message.word(0))].push_back(std::move(message));
  }
  throw Error(Failure::damaged, "the age client sent more than " + counted(most, "message"));
}

AgeMessage tell(io::AgeChannel& client, const std::string& line, ByteView body) {
  client.send(line, body);
  return client.receive();
}

void tell_of(io::AgeChannel& client, const std::string& line, const Error& error) {
  const std::string text = (error.subject().empty() ? "" : error.subject() + ": ") + error.what() +
                           (error.hint().empty() ? "" : "; " + error.hint());
  tell(client, line, bytes_of(text));
}

// Returns whether it all went well. A failure is told as "error KIND INDEX".
template <class Work>
bool try_each(io::AgeChannel& client, const std::string& kind, std::size_t count, Work work) {
  for (std::size_t i = 0; i < count; ++i) {
    try {
      work(i);
    } catch (const Error& error) {
      tell_of(client, "error " + kind + " " + std::to_string(i), error);
      return false;
    }
  }
  return true;
}

// Appends the stanzas for one recipient to those of each file.
void wrap_to(std::string_view text, std::span<const AgeMessage> file_keys,
             std::vector<Header>& files) {
  const AgeRecipient given = read_age_recipient(text);
  if (given.key.state.is_stale()) {
    throw Error(Failure::damaged,
                "the recipient is stale: it was valid until " +
                    policy::format_date(given.key.state.valid_until.value()),
                "make it anew with 'cpabe age-recipient' and the newest public.json");
  }
  Recipient recipient(given.key);
  for (std::size_t i = 0; i < files.size(); ++i) {
    Secret file_key{};
    std::copy_n(file_keys[i].body.begin(), age_key_size, file_key.begin());
    std::vector<Stanza>& stanzas = files[i].stanzas;
    const std::size_t first = stanzas.size();
    recipient.plan(given.policy, stanzas, Container::age);
    files[i].checked_size();
    for (Stanza& stanza : std::span(stanzas).subspan(first)) recipient.fill(stanza, file_key);
  }
}

void add_identity(io::AgeChannel& client, Keyring& keyring, std::string_view text,
                  const std::string& default_key) {
  const SecretBytes contents = read_age_identity(text);
  if (text_of(contents).starts_with('{')) {
    SecretKey key = read_secret_key(text_of(contents));
    const std::string name = key.holder ? "key " + std::to_string(key.holder->credentials.serial)
                                        : std::string("the master key");
    return keyring.add(std::move(key), name);
  }
  const std::string path = contents.empty() ? default_key : std::string(text_of(contents));
  if (!path.starts_with('/')) {
    throw Error(Failure::usage, "the identity names no key by an absolute path",
                "use one from 'cpabe age-identity'; for 'age -j cpabe', set CPABE_KEY to such "
                "a path, since age starts its plugins in another directory");
  }
  try {
    keyring.add(load_secret_key(path), printable(path));
  } catch (const Error& error) {
    tell_of(client, "msg", error);  // say, on a drive that is not plugged in
  }
}

void unwrap_file(io::AgeChannel& client, const std::string& file,
                 std::span<const AgeMessage* const> all, Keyring& keyring) {
  Header header;
  std::size_t rows = 0;
  const bool well_formed = try_each(client, "stanza " + file, all.size(), [&](std::size_t i) {
    if (all[i]->word(2) != stanza_type || all[i]->words.size() < 4) return;
    if (all[i]->word(3) != stanza_version) {
      tell(client, "msg", bytes_of("a stanza is from a later cpabe, and is skipped"));
      return;
    }
    if (all[i]->words.size() > 4) throw malformed("a stanza has too many arguments");
    add_within_limits(header.stanzas, rows, read_age_stanza(all[i]->body));
  });
  if (!well_formed || header.stanzas.empty()) return;
  std::optional<Secret> file_key;
  try {
    // age checks its header's MAC itself.
    file_key = keyring.open(header, [](const Secret&) { return true; }).file_key;
  } catch (const Error& error) {
    // An "error" would end age's search, and its other identities may yet open the file.
    // The usual hint for a denial is 'cpabe inspect', which does not read age's files.
    const bool denied = error.failure() == Failure::denied;
    return tell_of(client, "msg", denied ? Error(Failure::denied, error.what()) : error);
  }
  tell(client, "file-key " + file, ByteView(*file_key).first(age_key_size));
}

}  // namespace

void wrap_for_age(io::AgeChannel& client) {
  Requests requests = listen(client);
  const auto &recipients = requests["add-recipient"], &file_keys = requests["wrap-file-key"];
  std::vector<Header> files(file_keys.size());
  const auto refuse = [](std::size_t /*index*/) {
    throw Error(Failure::usage,
                "a cpabe key stands for no one policy, so nothing can be encrypted to it",
                "encrypt to a recipient from 'cpabe age-recipient'");
  };
  const auto wrap = [&](std::size_t i) { wrap_to(recipients[i].word(1), file_keys, files); };
  if (std::any_of(file_keys.begin(), file_keys.end(),
                  [](const AgeMessage& key) { return key.body.size() != age_key_size; })) {
    tell(client, "error internal", bytes_of("a file key is not of 16 bytes"));
  } else if (try_each(client, "identity", requests["add-identity"].size(), refuse) &&
             try_each(client, "recipient", recipients.size(), wrap)) {
    for (std::size_t i = 0; i < files.size(); ++i) {
      const std::string line = "recipient-stanza " + std::to_string(i) + " " +
                               std::string(stanza_type) + " " + std::string(stanza_version);
      for (const Stanza& stanza : files[i].stanzas) tell(client, line, write_age_stanza(stanza));
    }
  }
  client.send("done");
}

void unwrap_for_age(io::AgeChannel& client, const std::string& default_key) {
  Requests requests = listen(client);
  Keyring keyring([&](SecretKey& key, const std::string& name) {
    const AgeMessage reply =
        tell(client, "request-secret", bytes_of("Passphrase for the cpabe " + name + ":"));
    if (reply.word(0) == "ok" && !reply.body.empty() && key.unseal(Passphrase::typed(reply.body))) {
      return;
    }
    throw Error(Failure::system, reply.word(0) == "ok" ? "wrong passphrase" : "no passphrase");
  });
  const auto& identities = requests["add-identity"];
  const auto add = [&](std::size_t i) {
    add_identity(client, keyring, identities[i].word(1), default_key);
  };
  if (try_each(client, "identity", identities.size(), add) && !keyring.empty()) {
    std::map<std::uint64_t, std::vector<const AgeMessage*>> files;
    for (const AgeMessage& stanza : requests["recipient-stanza"]) {
      const auto file = parse_decimal(stanza.word(1));
      if (!file) throw malformed("the age client names a file by no number");
      files[*file].push_back(&stanza);
    }
    for (const auto& [file, all] : files) unwrap_file(client, std::to_string(file), all, keyring);
  }
  client.send("done");
}

}  // namespace cpabe::format
