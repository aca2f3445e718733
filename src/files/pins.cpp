#include "files/pins.hpp"

#include "base/text.hpp"
#include "core/fingerprint.hpp"
#include "files/loading.hpp"

namespace cpabe::ops {
namespace {

using Kind = PinnedPlace::Kind;

constexpr std::array<const char*, 2> pin_groups = {"public-keys", "trees"};  // by kind

struct Pin {
  std::string path;
  // By fingerprint. Version 0.2.0 stored the highest revision that it had used in a tree, and not
  // what that shut out. It is zero once this machine has seen that revision.
  std::map<std::string, std::uint64_t> revisions = {};

  static Pin read(const std::string& text) {
    const Json document = parse_json(text);
    Fields fields(document, "the entry");
    Pin pin{fields.text(document.contains("rules") ? "rules" : "path")};
    for (const Json& item : fields.array("authorities")) {
      Fields own(item, "an authority");
      pin.revisions[own.text("fingerprint")] =
          item.contains("revision") ? own.number("revision") : 0;
    }
    return pin;
  }

  std::string text() const {
    Json list = Json::array();
    for (const auto& entry : revisions) list.push_back({{"fingerprint", entry.first}});
    return to_line({{"path", path}, {"authorities", list}}) + "\n";
  }

  std::string fingerprints() const {
    Strings all;
    for (const auto& entry : revisions) all.push_back(printable(entry.first));
    return joined(all, ", ");
  }
};

std::string entry_of(Kind kind, const std::string& path) {
  const Digest digest = Transcript("rules-path").text(path).digest();
  return os::join(pin_groups.at(static_cast<std::size_t>(kind)),
                  to_hex(ByteView(digest).first(16)) + ".json");
}

// A pull or a sync can bring a master key too, but not one that is private and outside the tree.
bool has_master_key_beside(const PinnedPlace& place, const std::string& public_key,
                           const Digest& id) {
  const std::string path = os::join(os::resolved(os::directory_of(public_key)), "master.json");
  const auto status = os::link_status_of(path);
  if (!status || !status->is_regular() || status->owner != os::Status::Owner::this_user ||
      (status->mode & 0077) != 0 ||
      (place.kind == Kind::rules && os::path_below(os::directory_of(place.path), path))) {
    return false;
  }
  try {
    return load_master_key(path).parameters.id() == id;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

bool check_pin(const Context& context, const PinnedPlace& place,
               std::span<const format::PublicKey* const> found) {
  if (context.memory == nullptr) return false;
  Pin now{place.path};
  for (const format::PublicKey* one : found) now.revisions[to_hex(one->parameters.id())] = 0;
  const std::string entry = entry_of(place.kind, place.path);
  const Memory::Entry stored = context.memory->read(entry);
  if (stored == now.text()) return false;

  const auto is_given = [&](const format::PublicKey* one) {
    return !place.fingerprints.empty() && has_fingerprint(one->parameters, place.fingerprints);
  };
  const bool all_given = std::ranges::all_of(found, is_given);
  const Reason reason =
      place.kind == Kind::rules ? Reason::authorities_changed : Reason::authority_swapped;
  Memory::Entry nearest = stored;
  for (const std::string& other : place.stand_ins) {
    if (!nearest) nearest = context.memory->read(entry_of(place.kind, other));
  }
  Pin before = now;
  try {
    if (nearest) before = Pin::read(*nearest);
  } catch (const Error&) {
    if (!all_given) throw Error(reason, "is damaged").about(context.memory->shown(entry));
  }

  // To drop an authority, such as that of an escrow, is a change too.
  bool is_confirmed = true, has_new = false;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Digest id = found[i]->parameters.id();
    const KnownAuthority known = recall(context, id);
    const auto pinned = before.revisions.find(to_hex(id));
    if (pinned == before.revisions.end()) {
      has_new = true;
      is_confirmed = is_confirmed && (is_given(found[i]) || known.created_here ||
                                      has_master_key_beside(place, place.public_keys.at(i), id));
    } else if (pinned->second > std::max(known.shut_out.revision(), found[i]->state.revision)) {
      throw Error(Reason::public_key_older,
                  "its public key has revision " + std::to_string(found[i]->state.revision) +
                      ", but you have used revision " + std::to_string(pinned->second) + " here")
          .about(place.name)
          .with_values({pinned->first});
    }
  }
  if (!all_given && before.fingerprints() != now.fingerprints() && !(has_new && is_confirmed)) {
    throw Error(reason, place.kind == Kind::rules
                            ? "its authorities are not those that you have used here before"
                            : "is of another authority than when you last used it")
        .about(place.name)
        .with_detail("  before: " + before.fingerprints() + "\n  now:    " + now.fingerprints() +
                     "\n");
  }
  bool is_written = false;
  context.memory->change(entry, [&](const Memory::Entry&) {
    is_written = true;
    return now.text();
  });
  return is_written && !stored;
}

Forgotten forget(const Context& context, const std::string& authority, bool dry_run) {
  Forgotten gone{os::link_status_of(authority) || authority.find_first_of("./") != authority.npos ||
                         authority == "-"
                     ? load_public_key(public_key_at(authority)).parameters.fingerprint()
                     : read_fingerprint(authority)};
  Memory* const memory = context.memory;
  if (memory == nullptr) return gone;
  const auto drop = [&](const std::string& name, const Memory::Entry& rest = {}) {
    gone.anything = true;
    if (dry_run) return;
    memory->change(name, [&](const Memory::Entry&) { return rest; });
    if (memory->read(name) != rest)
      throw Error(Reason::system, "cannot be removed", "check its permissions")
          .about(memory->shown(name));
  };
  for (const std::string& name : memory->names_in(std::string(authorities_group))) {
    if (!os::name_of(name).starts_with(gone.fingerprint)) continue;
    gone.fingerprint = os::name_of(name).substr(0, 2 * sizeof(Digest));
    try {
      const Json document = parse_json(memory->read(name).value_or(""));
      Fields fields(document, "the entry");
      gone.shut_out = ShutOut::read(fields);
    } catch (const Error&) {
      gone.shut_out.reset();  // a damaged entry is one reason to forget
    }
    drop(name);
  }
  for (const char* const group : pin_groups) {
    for (const std::string& name : memory->names_in(group)) {
      const std::string text = name.ends_with(".json") ? memory->read(name).value_or("") : "";
      if (text.find('"' + gone.fingerprint) == text.npos || !is_json(text)) continue;
      Pin pin = Pin::read(text);
      gone.places.push_back(pin.path);
      std::erase_if(pin.revisions,
                    [&](const auto& one) { return one.first.starts_with(gone.fingerprint); });
      // A tree's other authorities stay pinned.
      drop(name, pin.revisions.empty() ? Memory::Entry() : pin.text());
    }
  }
  return gone;
}

}  // namespace cpabe::ops
