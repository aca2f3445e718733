#include "files/age/protocol.hpp"

#include <map>

#include "base/text.hpp"
#include "core/keys/keyring.hpp"
#include "files/age/age_recipients.hpp"
#include "format/age/age_header.hpp"
#include "format/age/forms.hpp"
#include "format/stanza/stored_stanza.hpp"

namespace cpabe::ops {
namespace {

using format::AgeMessage;
using format::Container;

constexpr std::size_t age_key_size = file_key_size(Container::age);

// The client's messages in the first phase, by command. The client sends unknown ones on purpose.
using Requests = std::map<std::string, std::vector<AgeMessage>>;

Requests listen(const AgeClient& client) {
  constexpr std::size_t most = 100'000;
  Requests requests;
  for (std::size_t count = 0; count < most; ++count) {
    AgeMessage message = client.channel.receive();
    if (message.word(0) == "done") return requests;
    requests[std::string(message.word(0))].push_back(std::move(message));
  }
  throw Error(Reason::damaged, "the age client sent more than " + counted(most, "message"));
}

AgeMessage tell(const AgeClient& client, const std::string& line, ByteView body) {
  if (line == "msg" && client.on_message) client.on_message(std::string(text_of(body)));
  client.channel.send(line, body);
  return client.channel.receive();
}

void tell_of(const AgeClient& client, const std::string& line, const Error& error) {
  tell(client, line, bytes_of(client.in_words(error)));
}

// Returns whether every call succeeded. The first failure is sent as "error KIND INDEX".
template <class Work>
bool try_each(const AgeClient& client, const std::string& kind, std::size_t count, Work work) {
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

void send_stanzas(const Context& context, const AgeClient& client, const Recipients& recipients,
                  std::span<const AgeMessage> file_keys) {
  for (std::size_t i = 0; i < file_keys.size(); ++i) {
    Secret file_key{};
    std::copy_n(file_keys[i].body.begin(), age_key_size, file_key.begin());
    std::vector<format::Stanza> stanzas = recipients.plan(context, Container::age);
    recipients.fill(stanzas, file_key);
    const std::string line =
        "recipient-stanza " + std::to_string(i) + " " + std::string(format::age_stanza_type) + " ";
    for (const format::Stanza& stanza : stanzas) {
      tell(client, line + std::to_string(stanza.version()), write_age_stanza(stanza));
    }
  }
}

void add_identity(const AgeClient& client, Keyring& keyring, std::string_view text,
                  const std::optional<KeySource>& default_key) {
  const SecretBytes contents = format::read_age_identity(text);
  if (text_of(contents).starts_with('{')) {
    format::SecretKey key = format::read_secret_key(text_of(contents));
    const std::string name = key.holder ? "key " + std::to_string(key.holder->credentials.serial)
                                        : std::string("the master key");
    return keyring.add(std::move(key), name);
  }
  const auto source =
      contents.empty() ? default_key : KeySource::file(std::string(text_of(contents)));
  if (!source || (source->path() && !os::is_absolute(source->path().value()))) {
    throw Error(Reason::identity_without_key, "the identity names no key by an absolute path");
  }
  try {
    Guard guard;  // a plugin writes no file
    add_keys(keyring, *source, guard);
  } catch (const Error& error) {
    tell_of(client, "msg", error);  // its drive may be unplugged, and another identity may do
  }
}

void unwrap_file(const AgeClient& client, const std::string& file,
                 std::span<const AgeMessage* const> all, Keyring& keyring) {
  format::Header header;
  std::size_t rows = 0;
  const bool well_formed = try_each(client, "stanza " + file, all.size(), [&](std::size_t i) {
    if (all[i]->word(2) != format::age_stanza_type || all[i]->words.size() < 4) return;
    if (!format::is_known_age_version(all[i]->word(3))) {
      tell(client, "msg", bytes_of("skipped a stanza that needs a newer version of cpabe"));
      return;
    }
    if (all[i]->words.size() > 4) throw malformed("a stanza has too many arguments");
    add_within_limits(header.stanzas, rows, format::read_age_stanza(all[i]->word(3), all[i]->body));
  });
  if (!well_formed || header.stanzas.empty()) return;
  std::optional<Secret> file_key;
  try {
    // age checks its header's MAC itself.
    file_key = keyring.open(header, [](const Secret&) { return true; }).file_key;
  } catch (const Error& error) {
    // An "error" would end age's search, and its other identities may yet open the file.
    return tell_of(client, "msg", error);
  }
  tell(client, "file-key " + file, ByteView(*file_key).first(age_key_size));
}

}  // namespace

void wrap_for_age(const Context& caller, const AgeClient& client,
                  const std::optional<std::string>& default_public_key) {
  Context context = caller;
  context.on_warning = [&](const Error& warning) { tell_of(client, "msg", warning); };
  const UseThreads use(context.threads);
  Requests requests = listen(client);
  const auto &given = requests["add-recipient"], &file_keys = requests["wrap-file-key"];
  const auto refuse = [](std::size_t /*index*/) {
    throw Error(Reason::identity_as_recipient,
                "cannot encrypt to a cpabe identity, because a key has attributes and no policy");
  };
  Recipients recipients;
  const auto add = [&](std::size_t i) {
    add_age_recipient(context, recipients, given[i].word(1), default_public_key);
    // Only the last check may warn, or the warning would come once for each recipient.
    Context checking = context;
    if (i + 1 < given.size()) checking.on_warning = [](const Error& /*warning*/) {};
    check_age_limits(checking, recipients);
  };
  if (std::any_of(file_keys.begin(), file_keys.end(),
                  [](const AgeMessage& key) { return key.body.size() != age_key_size; })) {
    tell(client, "error internal", bytes_of("a file key is not 16 bytes long"));
  } else if (try_each(client, "identity", requests["add-identity"].size(), refuse) &&
             try_each(client, "recipient", given.size(), add)) {
    send_stanzas(context, client, recipients, file_keys);
  }
  client.channel.send("done");
}

void unwrap_for_age(const Context& context, const AgeClient& client,
                    const std::optional<KeySource>& default_key) {
  const UseThreads use(context.threads);
  Requests requests = listen(client);
  Keyring keyring([&](format::SecretKey& key, const std::string& name) {
    const AgeMessage reply =
        tell(client, "request-secret", bytes_of("Passphrase for " + name + " (cpabe):"));
    if (reply.word(0) == "ok" && !reply.body.empty() &&
        key.unlock(format::Passphrase::typed(reply.body))) {
      return;
    }
    throw Error(Reason::system, reply.word(0) == "ok" ? "wrong passphrase" : "no passphrase");
  });
  const auto& identities = requests["add-identity"];
  const auto add = [&](std::size_t i) {
    add_identity(client, keyring, identities[i].word(1), default_key);
  };
  if (try_each(client, "identity", identities.size(), add) && !keyring.empty()) {
    std::map<std::uint64_t, std::vector<const AgeMessage*>> files;
    for (const AgeMessage& stanza : requests["recipient-stanza"]) {
      const auto file = parse_decimal(stanza.word(1));
      if (!file) throw malformed("the age client sent a stanza without a file number");
      files[*file].push_back(&stanza);
    }
    for (const auto& [file, all] : files) unwrap_file(client, std::to_string(file), all, keyring);
  }
  client.channel.send("done");
}

}  // namespace cpabe::ops
