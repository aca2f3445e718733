#include "cli/options/passphrases.hpp"

#include <utility>

#include "cli/ui/report.hpp"
#include "files/keys/sources.hpp"
#include "platform/process.hpp"

namespace cpabe::cli {
namespace {

using format::Passphrase;

SecretBytes ask(const std::string& prompt, const std::string& option) {
  clear_progress();
  auto line = os::ask_in_secret(prompt);
  if (line) return std::move(*line);
  throw Error(Reason::system, "a passphrase is needed, and there is no terminal to ask on",
              "give it in a file, with " + option);
}

}  // namespace

void Unlocker::declare(Options& options) {
  options.value("--passphrase-file", "FILE", file_,
                "read the key's passphrase from FILE instead of asking");
}

ops::AskPassphrase Unlocker::asker(ops::Guard& guard) {
  if (file_ && std::exchange(guarded_by_, &guard) != &guard) guard.add_key(*file_);
  return [this](const std::string& name) {
    if (file_ && !from_file_) from_file_ = ops::read_passphrase_file(*file_);
    if (from_file_) return *from_file_;
    if (why_not_ask_) throw Error(Reason::system, *why_not_ask_);
    const SecretBytes typed = ask("Passphrase for " + name + ": ", "--passphrase-file");
    if (typed.empty()) throw ops::wrong_passphrase(name);
    return Passphrase::typed(typed);
  };
}

ops::Unlock Unlocker::callback(ops::Guard& guard) { return ops::unlocker_by(asker(guard)); }

void NewPassphrase::declare(Options& options, bool with_protect) {
  has_protect_ = with_protect;
  if (with_protect) options.flag("--protect", protect_, "protect the new key with a passphrase");
  options.value("--new-passphrase-file", "FILE", file_, "read the new passphrase from FILE");
}

ops::ChoosePassphrase NewPassphrase::chooser(ops::Guard& guard) const {
  if (file_) guard.add_key(*file_);
  return [this] { return is_wanted() || !has_protect_ ? get() : std::nullopt; };
}

std::optional<Passphrase> NewPassphrase::get() const {
  if (file_) return ops::read_passphrase_file(*file_);
  const std::string option = "--new-passphrase-file";
  const SecretBytes first =
      ask(has_protect_ ? "New passphrase: " : "New passphrase (empty for none): ", option);
  std::optional<Passphrase> passphrase;
  if (!first.empty() || has_protect_) passphrase = Passphrase::typed(first);
  if (!same_bytes(first, ask("Repeat the passphrase: ", option)).reveal()) {
    throw Error(Reason::system, "the two passphrases differ", "run this again");
  }
  return passphrase;
}

}  // namespace cpabe::cli
