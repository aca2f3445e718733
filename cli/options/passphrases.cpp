#include "cli/options/passphrases.hpp"

#include "base/text.hpp"
#include "cli/ui/report.hpp"
#include "format/file_kind.hpp"
#include "io/input_file.hpp"
#include "io/terminal.hpp"
#include "io/text_file.hpp"

namespace cpabe::cli {
namespace {

using format::Passphrase;

// The one line that the file holds. Spaces count.
Passphrase read_passphrase_file(const std::string& path) {
  return concerning(io::InputFile::shown(path), [&] {
    constexpr std::size_t longest = 4096;
    io::InputFile file(path);
    const SecretBytes bytes = io::read_up_to(file, 4 * longest), decoded = io::decode_text(bytes);
    const std::string hint = "name a file that holds the passphrase alone, on one line";
    const format::FileKind kind = format::identify(bytes);
    if (!kind_field(kind).empty()) throw wrong_kind(kind, "a passphrase", hint);
    std::string_view line = text_of(decoded);
    while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
    while (line.starts_with('\n') || line.starts_with('\r')) line.remove_prefix(1);
    const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
    if (line.size() > longest || std::any_of(line.begin(), line.end(), is_break)) {
      throw usage_error("has several lines, or is too long for a passphrase", hint);
    }
    return Passphrase::typed(bytes_of(line));
  });
}

SecretBytes ask(const std::string& prompt, const std::string& option) {
  clear_progress();
  auto line = io::ask_in_secret(prompt);
  if (line) return std::move(*line);
  throw Error(Failure::system, "a passphrase is needed, and there is no terminal to ask on",
              "give it in a file, with " + option);
}

}  // namespace

void Unlocker::declare(Options& options) {
  options.value("--passphrase-file", "FILE", file_, "unlock a protected key with the line in FILE");
}

void Unlocker::add_to(Guard& guard) const {
  if (file_) guard.add_key(*file_);
}

void Unlocker::unseal(format::SecretKey& key, const std::string& name) {
  if (!key.protection) return;
  concerning(name, [&] {
    if (file_ && !from_file_) from_file_ = read_passphrase_file(*file_);
    if (from_file_) {
      if (key.unseal(*from_file_)) return;
    } else {
      const SecretBytes typed = ask("Passphrase for " + name + ": ", "--passphrase-file");
      if (!typed.empty() && key.unseal(Passphrase::typed(typed))) return;
    }
    throw Error(Failure::system, "wrong passphrase", "try again; letter case and spaces count");
  });
}

void NewPassphrase::declare(Options& options, bool with_protect) {
  if (with_protect) options.flag("--protect", protect_, "seal the new key with a passphrase");
  options.value("--new-passphrase-file", "FILE", file_, "take the new passphrase from FILE");
}

void NewPassphrase::add_to(Guard& guard) const {
  if (file_) guard.add_key(*file_);
}

std::optional<Passphrase> NewPassphrase::get_if_wanted() const {
  return is_wanted() ? get(false) : std::nullopt;
}

std::optional<Passphrase> NewPassphrase::get(bool may_be_empty) const {
  if (file_) return read_passphrase_file(*file_);
  const std::string option = "--new-passphrase-file";
  const SecretBytes first =
      ask(may_be_empty ? "New passphrase (empty for none): " : "New passphrase: ", option);
  std::optional<Passphrase> passphrase;
  if (!first.empty() || !may_be_empty) passphrase = Passphrase::typed(first);
  if (!same_bytes(first, ask("The same again: ", option)).reveal()) {
    throw Error(Failure::system, "the two passphrases differ", "run this again");
  }
  return passphrase;
}

}  // namespace cpabe::cli
