#include "authority/ledger.hpp"

#include "base/text.hpp"
#include "format/stored_values.hpp"
#include "io/output_file.hpp"
#include "io/text_file.hpp"
#include "policy/limits.hpp"

namespace cpabe::authority {
namespace {

using format::Declarations;
using format::FileKind;

Declarations without(const Declarations& all, const Declarations& some) {
  Declarations rest;
  std::set_difference(all.begin(), all.end(), some.begin(), some.end(),
                      std::inserter(rest, rest.end()));
  return rest;
}

SecretBytes read_whole(io::Source& file) {
  const std::optional<std::uint64_t> size = file.remaining();
  io::Lookahead source(file);
  const FileKind kind = format::identify(source.peek(4 * format::identifying_bytes));
  if (kind != FileKind::ledger && kind != FileKind::damaged) {
    throw format::wrong_kind(kind, "a ledger", Reason::not_a_ledger);
  }
  constexpr std::size_t step = std::size_t{1} << 20;
  SecretBytes bytes;
  for (std::size_t line_start = 0; !source.at_end();) {
    const ByteView more = source.peek(std::min(step, 2 * bytes.size() + 4096));
    const std::size_t first_end = std::min(text_of(more).find('\n'), more.size());
    if (bytes.size() + first_end - line_start > max_ledger_line) {
      throw malformed("a line of it is past the limit of " + size_in_words(max_ledger_line));
    }
    if (first_end < more.size()) line_start = bytes.size() + text_of(more).rfind('\n');
    append(bytes, more);
    source.skip(more.size());
    if (!size && bytes.size() > max_piped_ledger) {
      throw Error(
          Reason::damaged,
          "is past the limit of " + size_in_words(max_piped_ledger) + " for a ledger in a pipe",
          "save it as a file first");
    }
  }
  return bytes;
}

}  // namespace

std::string read_key_name(std::string_view written) {
  constexpr std::size_t longest = 200;  // it must fit a file's name, with a suffix
  std::string name = policy::normalise(written.substr(0, 16 * longest), policy::Case::sensitive);
  if (name.empty() || name.size() > longest) {
    throw Error(Reason::invalid, "a key's name must have 1 to " + counted(longest, "byte"),
                "use a login name or an e-mail address");
  }
  return name;
}

std::string comparable_name(std::string_view name) {
  try {
    return policy::normalise(read_key_name(name), policy::Case::folded);
  } catch (const Error&) {
    return std::string(name);  // a stored one may be from a later version of Unicode than ours
  }
}

Ledger Ledger::start(const std::string& path, const std::string& fingerprint) {
  Ledger ledger(path, fingerprint);
  Json first = format::document_of(FileKind::ledger);
  first["fingerprint"] = fingerprint;
  ledger.to_write_anew_ = to_line(first) + "\n";
  return ledger;
}

Ledger Ledger::read(const std::string& path, const std::string& fingerprint) {
  io::InputFile file(path);
  return read(file, path, fingerprint);
}

Ledger Ledger::read(io::Source& file, const std::string& path, const std::string& fingerprint) {
  Ledger ledger(path, fingerprint);
  const SecretBytes bytes =
      concerning(io::InputFile::shown(path), [&] { return read_whole(file); });
  const bool plain = text_of(bytes).starts_with("{\"");  // and so needs no second copy
  const SecretBytes decoded = plain ? SecretBytes() : io::decode_text(bytes);
  const std::string_view text = text_of(plain ? bytes : decoded);

  std::size_t sound = 0;
  bool first = true;
  for (std::size_t number = 1; sound < text.size(); ++number) {
    const std::size_t end = std::min(text.find('\n', sound), text.size() - 1) + 1;
    const std::string_view line = text.substr(sound, end - sound);
    // A run that died while appending leaves part of a line. No key was written for that line, so
    // it can be dropped.
    if (!first && !line.ends_with('\n') && !is_json(line)) break;
    try {
      if (!trimmed(line).empty())
        ledger.replay_line(parse_json(line, 2 * max_json_values + 4 * policy::max_rows + 100),
                           std::exchange(first, false));
    } catch (const Error& error) {
      throw Error(error.reason(), error.what(),
                  "fix that line, or restore the ledger from a backup")
          .about(io::InputFile::shown(path) + ", line " + std::to_string(number));
    }
    sound = end;
  }
  ledger.sound_size_ = sound;
  ledger.lacks_newline_ = !text.substr(0, sound).ends_with('\n');
  if (text != text_of(bytes))
    ledger.to_write_anew_ = text.substr(0, sound);  // it is not plain UTF-8
  return ledger;
}

// Ledgers that have been joined have several headings.
void Ledger::replay_line(const Json& line, bool first) {
  if (!first && !line.contains("cpabe")) return replay(line);
  Fields fields(line, "the line");
  format::check_preamble(fields, FileKind::ledger);
  Digest id;
  fields.hex("fingerprint", id);
  if (fingerprint_.empty()) fingerprint_ = to_hex(id);
  if (to_hex(id) != fingerprint_) throw malformed("it is another authority's ledger");
  fields.optional("ext");
  fields.finish();
}

void Ledger::replay(const Json& event) {
  Fields fields(event, "the line");
  if (fields.text("event") == "issue") {
    const format::Holder& holder = keys_.emplace_back(format::Holder::read(fields));
    if (holder.name) by_name_.emplace(comparable_name(*holder.name), keys_.size() - 1);
    if (holder.issued <= last_day_ + longest_pause) last_day_ = std::max(last_day_, holder.issued);
    highest_serial_ = std::max(highest_serial_, holder.credentials.serial);
  } else if (fields.text("event") == "deliver") {
    delivered_.insert(format::read_serials(fields.get("serials")));
  } else if (fields.text("event") == "publish") {
    state_.revision = std::max(state_.revision, fields.number("revision"));
    last_day_ = state_.date = format::read_date(fields, "date");
    state_.valid_until = format::read_optional_date(fields, "valid_until");
    state_.expiry = fields.boolean("expiry") || state_.expiry;
    const policy::RangeSet revoked = format::read_serials(fields.get("revoke"));
    state_.revoked.insert(revoked);
    if (!revoked.empty()) revoked_in_[fields.number("revision")].insert(revoked);
    if (!fields.boolean("sync")) revoked_by_hand_.insert(revoked);
    restore(format::read_serials(fields.get("restore")), fields.number("revision"));
    state_.declared.merge(format::read_declarations(fields.get("declare")));
    for (const auto& gone : format::read_declarations(fields.get("undeclare"))) {
      state_.declared.erase(gone);
    }
  } else {
    throw malformed("its event is unknown");
  }
  fields.optional("ext");
  fields.finish();
}

// In ledgers that have been joined, an old undo may stand after a newer revocation.
void Ledger::restore(policy::RangeSet serials, std::uint64_t revision) {
  if (serials.empty()) return;
  for (auto later = revoked_in_.lower_bound(revision); later != revoked_in_.end(); ++later) {
    serials = serials.without(later->second);
  }
  state_.revoked = state_.revoked.without(serials);
  revoked_by_hand_ = revoked_by_hand_.without(serials);
}

void Ledger::record(const std::vector<Json>& events) {
  std::string text = to_write_anew_.value_or("") + (lacks_newline_ ? "\n" : "");
  for (const Json& event : events) text += to_line(event) + "\n";
  if (!to_write_anew_) {
    io::append_to_file(path_, sound_size_, bytes_of(text));
  } else if (io::status_of(path_)) {
    io::replace_contents(io::InputFile(path_), bytes_of(text));
  } else {
    io::write_file(path_, bytes_of(text), {});
  }
  sound_size_ = (to_write_anew_ ? 0 : sound_size_) + text.size();
  to_write_anew_.reset();
  lacks_newline_ = false;
  for (const Json& event : events) replay(event);
}

void Ledger::record_keys(std::span<const format::Holder> holders) {
  std::vector<Json> events;
  for (const format::Holder& holder : holders) {
    holder.add_to(events.emplace_back(Json{{"event", "issue"}}));
  }
  record(events);
}

void Ledger::record_delivery(const policy::RangeSet& serials) {
  if (serials.empty()) return;
  record(std::vector<Json>(1, {{"event", "deliver"}, {"serials", format::to_json(serials)}}));
}

void Ledger::record_publication(const format::PublishedState& state, bool by_sync) {
  record_state(state, state.revoked.without(state_.revoked), by_sync);
}

void Ledger::record_revocation_by_hand(const policy::RangeSet& serials) {
  const policy::RangeSet by_sync = state_.revoked.without(revoked_by_hand_);
  const policy::RangeSet confirmed = serials.without(serials.without(by_sync));
  if (!confirmed.empty()) record_state(state_, confirmed, false);
}

void Ledger::record_state(const format::PublishedState& state, const policy::RangeSet& revoked,
                          bool by_sync) {
  const Json event = {{"event", "publish"},
                      {"revision", std::to_string(state.revision)},
                      {"date", format::date_to_json(state.date)},
                      {"valid_until", format::date_to_json(state.valid_until)},
                      {"expiry", state.expiry},
                      {"revoke", format::to_json(revoked)},
                      {"restore", format::to_json(state_.revoked.without(state.revoked))},
                      {"sync", by_sync},
                      {"declare", to_json(without(state.declared, state_.declared))},
                      {"undeclare", to_json(without(state_.declared, state.declared))}};
  record(std::vector<Json>(1, event));
}

std::vector<const format::Holder*> Ledger::keys_of(std::string_view name) const {
  std::vector<const format::Holder*> found;
  const auto [first, last] = by_name_.equal_range(comparable_name(name));
  for (auto entry = first; entry != last; ++entry) found.push_back(&keys_[entry->second]);
  return found;
}

policy::RangeSet Ledger::duplicate_serials() const {
  policy::RangeSet seen, duplicates;
  for (const format::Holder& holder : keys_) {
    const std::uint64_t serial = holder.credentials.serial;
    (seen.contains(serial) ? duplicates : seen).insert(serial);
  }
  return duplicates;
}

}  // namespace cpabe::authority
