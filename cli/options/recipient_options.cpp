#include "cli/options/recipient_options.hpp"

#include "base/text.hpp"
#include "cli/ui/report.hpp"
#include "format/keys/key_files.hpp"
#include "io/input_file.hpp"
#include "io/text_file.hpp"
#include "policy/parser.hpp"

namespace cpabe::cli {

PolicyText PolicyText::from_file(const std::string& path) {
  const std::string shown = io::InputFile::shown(path);
  return concerning(shown, [&] {
    constexpr std::size_t largest = 4 * format::max_document_bytes;
    io::InputFile file(path);
    const SecretBytes bytes = io::read_up_to(file, largest);
    // An error in a policy shows its line, which must never be a line of a key.
    const format::FileKind kind = format::identify(bytes);
    if (kind != format::FileKind::unknown && kind != format::FileKind::empty &&
        !text_of(bytes).starts_with("ssh-")) {
      throw wrong_kind(kind, "a policy", "name a text file that holds the policy");
    }
    if (bytes.size() > largest) {
      throw usage_error("is too large for a policy", "see the limits in cpabe-policy(7)");
    }
    return PolicyText{std::string(text_of(io::decode_text_or_windows_1252(bytes))), shown};
  });
}

policy::Node PolicyText::parse(policy::Case letter_case) const {
  // It would be a sound policy, for a flag that nobody has.
  if (text == "-") {
    throw usage_error("'-' is not a policy", "'--policy-file -' reads one from standard input");
  }
  policy::Parsed parsed = concerning(origin, [&] { return policy::parse(text, letter_case); });
  warn_of_some(parsed.warnings);
  return std::move(parsed.tree);
}

void refuse_if_stale(const format::PublicKey& key) {
  if (key.state.is_stale()) {
    throw Error(
        Failure::damaged,
        "is stale: it was valid until " + policy::format_date(key.state.valid_until.value()),
        "get the authority's newest public.json; it makes one with 'cpabe publish'");
  }
}

void RecipientOptions::declare(Options& options) {
  options.values("-P,--public-key", "PUBLIC", paths_,
                 "an authority's public.json; may be repeated");
  options.values("-p,--policy", "POLICY", policies_, "the policy; once, or once for each -P");
  options.values("--policy-file", "FILE", policy_files_, "take the policy from FILE");
  options.values("--fingerprint", "FP", fingerprints_, "refuse a public key with any other");
}

void RecipientOptions::check_fingerprint(const format::PublicKey& key) const {
  constexpr std::size_t fewest_digits = 32;  // 128 bits, against a second preimage
  const std::string actual = key.parameters.fingerprint();
  bool matched = fingerprints_.empty();
  for (const std::string& given : fingerprints_) {
    std::string digits = ascii_lower(trimmed(given));
    std::erase_if(digits, [](char c) { return c == ' ' || c == ':' || c == '-'; });
    if (digits.size() < fewest_digits || digits.size() > actual.size() ||
        digits.find_first_not_of("0123456789abcdef") != digits.npos) {
      throw usage_error(
          in_quotes(given) + " is not a fingerprint",
          "give the 64 hex digits that 'cpabe inspect' shows, or at least the first 32");
    }
    matched = matched || actual.starts_with(digits);
  }
  if (matched) return;
  throw Error(Failure::damaged,
              "its fingerprint is " + actual + ", not the one given with --fingerprint",
              "the key may have been swapped; get it from the authority again");
}

RecipientOptions::Loaded RecipientOptions::load(Guard& guard, bool needs_policy) const {
  Strings paths = paths_;
  if (const auto path = from_environment("CPABE_PUBLIC_KEY"); path && paths.empty()) {
    paths = {*path};
  }
  if (paths.empty()) {
    throw usage_error("no public key is given", "name one with -P PUBLIC, or set CPABE_PUBLIC_KEY");
  }
  if (!policies_.empty() && !policy_files_.empty()) {
    throw usage_error("both -p and --policy-file are given", "use one of them");
  }
  std::vector<PolicyText> texts;
  for (const std::string& text : policies_) texts.push_back({text});
  for (const std::string& path : policy_files_) {
    guard.add_key(path);
    texts.push_back(PolicyText::from_file(path));
  }
  if (texts.empty() && needs_policy) {
    throw usage_error("no policy is given",
                      "give one with -p, as in -p 'legal or finance', or with --policy-file");
  }
  if (texts.size() > 1 && texts.size() != paths.size()) {
    throw usage_error("there are " + std::to_string(texts.size()) + " policies for " +
                          counted(paths.size(), "public key"),
                      "give one policy for all, or one for each; join alternatives with 'or'");
  }

  Loaded loaded;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    guard.add_key(paths[i]);
    const format::PublicKey key = format::load_public_key(paths[i]);
    const std::string shown = io::InputFile::shown(paths[i]);
    concerning(shown, [&] {
      check_fingerprint(key);
      refuse_if_stale(key);
      loaded.recipients.emplace_back(key);
    });
    if (texts.empty()) continue;
    loaded.policies.push_back(texts[texts.size() == 1 ? 0 : i].parse(key.parameters.letter_case));
    concerning(shown, [&] { require_declared(key.state.declared, loaded.policies.back()); });
  }
  return loaded;
}

}  // namespace cpabe::cli
