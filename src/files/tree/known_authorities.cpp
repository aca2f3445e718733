#include "files/tree/known_authorities.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "io/text_file.hpp"

namespace cpabe::ops {
namespace {

// By fingerprint, the latest revision of each public key that has been seen.
using Known = std::map<std::string, std::uint64_t>;

std::string record_path(const std::string& directory, const std::string& rules) {
  const Digest digest = Transcript("rules-path").text(rules).digest();
  return os::join(directory, to_hex(ByteView(digest).first(16)) + ".json");
}

std::optional<Known> read_known(const std::string& path) {
  if (!os::status_of(path)) {
    if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
    throw os::system_failure("open", path);
  }
  io::InputFile file(path);
  try {
    const Json record = parse_json(text_of(io::decode_text(io::read_up_to(file, max_rules_bytes))));
    Known known;
    for (const Json& item : Fields(record, "the record").array("authorities")) {
      Fields fields(item, "an authority");
      known[fields.text("fingerprint")] = fields.number("revision");
    }
    return known;
  } catch (const Error& error) {
    throw Error(Reason::authorities_changed, error.what()).about(printable(path));
  }
}

void write_known(const std::string& path, const std::string& rules, const Known& known) {
  Json list = Json::array();
  for (const auto& [fingerprint, revision] : known) {
    list.push_back({{"fingerprint", fingerprint}, {"revision", std::to_string(revision)}});
  }
  os::make_directories(os::directory_of(path), 0700);
  io::write_file(path, bytes_of(to_line({{"rules", rules}, {"authorities", list}}) + "\n"),
                 {.secret = true, .replace = true});
}

// A pull can also add or remove a file of rules, so that a command finds another one than before.
// That is no first use: it is held to what was known nearest to the working directory.
std::optional<Known> known_nearby(const std::string& directory, const Tree& tree) {
  std::string next = os::resolved(".");
  if (!os::path_below(tree.real_root(), next)) next = tree.real_root();
  for (;; next = os::directory_of(next)) {
    auto known = read_known(record_path(directory, os::join(next, std::string(rules_file_name))));
    if (known || next == "/") return known;
  }
}

Strings fingerprints_in(const Known& known) {
  Strings fingerprints;
  for (const auto& entry : known) fingerprints.push_back(printable(entry.first));
  return fingerprints;
}

// Gives `now` the later of each two revisions.
void compare_with_known(const Context& context, const Known& before, Known& now) {
  if (fingerprints_in(before) != fingerprints_in(now)) {
    throw Error(Reason::authorities_changed,
                "its authorities are not those that you have used here before")
        .with_detail("  before: " + joined(fingerprints_in(before), ", ") + "\n" +
                     "  now:    " + joined(fingerprints_in(now), ", ") + "\n");
  }
  for (auto& [fingerprint, revision] : now) {
    const std::uint64_t seen = before.at(fingerprint);
    if (revision < seen) {
      context.warn(
          {Reason::system, "the public key of the rules has revision " + std::to_string(revision) +
                               ", but you have used revision " + std::to_string(seen) +
                               " here, so new files may open for keys that were revoked since"});
    }
    revision = std::max(revision, seen);
  }
}

}  // namespace

bool check_known_authorities(const Context& context, const Tree& tree, const Recipients& recipients,
                             const Remembering& remembering) {
  const std::string shown = printable(tree.rules_path());
  const auto cannot_remember = [&](const std::string& why) {
    if (remembering.confirmed) return false;
    context.warn(
        Error(Reason::authorities_not_remembered, "its authorities cannot be remembered: " + why)
            .about(shown));
    return false;
  };
  if (!remembering.directory) return cannot_remember("there is no home directory");

  const std::string directory = os::join(*remembering.directory, "trees"),
                    rules = os::join(tree.real_root(), os::name_of(tree.rules_path())),
                    path = record_path(directory, rules);
  Known now;
  for (const Recipient& one : recipients.all()) now[to_hex(one.id())] = one.key().state.revision;
  std::optional<Known> stored;
  try {
    stored = read_known(path);
  } catch (const Error&) {
    if (!remembering.confirmed) throw;
  }
  if (!remembering.confirmed) {
    const auto before = stored ? stored : known_nearby(directory, tree);
    if (before) concerning(shown, [&] { compare_with_known(context, *before, now); });
  }
  if (remembering.dry_run || stored == now) return false;
  try {
    write_known(path, rules, now);
  } catch (const Error& error) {
    return cannot_remember(error.message());
  }
  return !stored;
}

}  // namespace cpabe::ops
