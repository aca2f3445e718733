#include "files/origin.hpp"

#include <thread>

#include "base/base64.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "files/peek.hpp"
#include "platform/metadata.hpp"

namespace cpabe::ops {
namespace {

using namespace std::chrono_literals;
using Salt = SourceRecord::Salt;

constexpr const char *source_field = "source", *label_name = "user.cpabe.origin";
constexpr std::size_t digest_size = 12, tag_size = 6;

Transcript& absorb(Transcript& transcript, const os::Status& status) {
  return transcript.number(status.size)
      .number(status.modified.seconds)
      .number(status.modified.nanoseconds);
}

Bytes start_of_digest(Transcript& transcript, std::size_t size) {
  const Digest digest = transcript.digest();
  return {digest.begin(), digest.begin() + static_cast<std::ptrdiff_t>(size)};
}

// The device is left out of each of these, since its number may change from one mount to the next.
Bytes state_digest(const Salt& salt, const os::Status& status, std::uint64_t payload_size) {
  Transcript transcript("source");
  absorb(transcript.bytes(salt).number(status.id.inode), status)
      .number(status.changed.seconds)
      .number(status.changed.nanoseconds);
  return start_of_digest(transcript.number(payload_size), digest_size);
}

// The same for as long as the file is changed in place.
Bytes file_tag(const Salt& salt, const io::InputFile& input) {
  const os::Birth birth = os::birth_of(input.descriptor());
  return start_of_digest(
      Transcript("source-file").bytes(salt).number(birth.inode).number(birth.time), tag_size);
}

// The same for a new file under the old name, as most editors save. The directory tells one clone
// from another at the same path, and keeps others from confirming a guess of that path.
Bytes place_tag(const Salt& salt, const io::InputFile& input, const os::Path& output) {
  const os::Birth directory = os::birth_of(output.directory());
  return start_of_digest(Transcript("source-place")
                             .bytes(salt)
                             .number(directory.inode)
                             .number(directory.time)
                             .text(os::absolute(input.path().text())),
                         tag_size);
}

Bytes size_tag(const Salt& salt, std::uint64_t payload_size) {
  return start_of_digest(Transcript("source-size").bytes(salt).number(payload_size), tag_size);
}

struct StoredRecord {
  Salt salt{};
  Bytes state = Bytes(digest_size), file = Bytes(tag_size), place = Bytes(tag_size),
        size = Bytes(tag_size);

  static std::optional<StoredRecord> in(const format::Header& header) {
    const Json fields = header.extension.empty() ? Json() : parse_json(header.extension);
    if (!fields.contains(source_field) || !fields[source_field].is_string()) return std::nullopt;
    const auto bytes = from_base64(fields[source_field].get<std::string>());
    if (!bytes || bytes->size() != sizeof(Salt) + digest_size + 3 * tag_size) return std::nullopt;
    StoredRecord record;
    io::BytesSource rest(*bytes);
    for (const MutableBytes part : std::array<MutableBytes, 5>{
             record.salt, record.state, record.file, record.place, record.size}) {
      rest.read(part);
    }
    return record;
  }

  bool matches(const UnverifiedHeader& encrypted, const os::Status& plaintext) const {
    return encrypted.payload_size &&
           state == state_digest(salt, plaintext, *encrypted.payload_size);
  }
};

// Whether any further change would give the file another time of change.
bool wait_until_settled(const Clock& clock, const os::FileTime& change) {
  const Clock::Time changed(std::chrono::seconds(change.seconds) +
                            std::chrono::nanoseconds(change.nanoseconds));
  // Some file systems keep whole seconds, and FAT only every other one. That is too long to wait.
  if (change.nanoseconds == 0) return clock.now() > changed + 2s;
  constexpr auto longest_tick = 20ms;
  for (auto waited = 0ms; waited <= 2 * longest_tick; waited += 1ms) {
    const Clock::Time now = clock.now();
    if (now > changed || now < changed - longest_tick) return true;
    std::this_thread::sleep_for(1ms);
  }
  return false;
}

// It needs no inode, since it is part of the file.
std::string label_for(const os::Status& status) {
  Transcript transcript("origin-status");
  return to_hex(start_of_digest(absorb(transcript, status), digest_size));
}

}  // namespace

std::optional<SourceRecord> SourceRecord::of(const Context& context, const io::InputFile& input,
                                             const os::Path& output) {
  if (!input.status().is_regular() || input.path().is_stream()) return std::nullopt;
  SourceRecord record;
  fill_random(record.salt_);
  record.status_ = input.status();
  record.is_settled_ = wait_until_settled(context.clock, input.status().changed);
  record.lineage_ = file_tag(record.salt_, input);
  append(record.lineage_, place_tag(record.salt_, input, output));
  return record;
}

std::string SourceRecord::extension(std::uint64_t payload_size, bool held_still) const {
  Bytes bytes(salt_.begin(), salt_.end());
  append(bytes, is_settled_ && held_still ? state_digest(salt_, status_, payload_size)
                                          : Bytes(digest_size));
  append(bytes, lineage_);
  append(bytes, size_tag(salt_, payload_size));
  return to_line(Json{{source_field, to_base64(bytes)}});
}

bool SourceRecord::matches(const UnverifiedHeader& encrypted, const os::Status& plaintext) {
  const auto record = StoredRecord::in(encrypted.header);
  return record && record->matches(encrypted, plaintext);
}

bool SourceRecord::is_whole(const UnverifiedHeader& encrypted) {
  const auto record = StoredRecord::in(encrypted.header);
  return encrypted.payload_size &&
         (!record || record->size == size_tag(record->salt, *encrypted.payload_size));
}

std::string contents_id(const format::Header& header) {
  const auto record = StoredRecord::in(header);
  const ByteView contents = record ? ByteView(record->salt) : ByteView(header.payload.nonce);
  return to_hex(start_of_digest(Transcript("origin-payload").bytes(contents), digest_size));
}

OriginLabel OriginLabel::read(const io::InputFile& plaintext, const format::Header& header) {
  const std::string label = os::read_label(plaintext.descriptor(), label_name).value_or("");
  const std::vector<std::string_view> parts = split(label, ' ');
  if (parts.size() != 3) return {};
  const auto changed = static_cast<std::uint64_t>(plaintext.status().changed.seconds);
  return {true, parts[0] == contents_id(header),
          parts[1] == label_for(plaintext.status()) && changed <= parse_decimal(parts[2])};
}

void OriginLabel::write(const Context& context, int plaintext, const format::Header& header) {
  const auto status = os::status_of(plaintext);
  if (!status) return;
  // Labelling and naming the file both set its time of change, so the label can only bound that.
  // It still shows an edit that has put the old modification time back.
  const auto latest_change = std::chrono::floor<std::chrono::seconds>(context.clock.now()) + 5s;
  os::try_to_label(plaintext, label_name,
                   contents_id(header) + " " + label_for(*status) + " " +
                       std::to_string(latest_change.time_since_epoch().count()));
}

Standing standing_of(const UnverifiedHeader& header, const os::Path& encrypted,
                     const io::InputFile& plaintext, const LastSync& last) {
  const os::Status& status = plaintext.status();
  const auto record = StoredRecord::in(header.header);
  if (record && record->matches(header, status)) return Standing::current;

  const OriginLabel label = OriginLabel::read(plaintext, header.header);
  const bool is_by_label = label.from_these_contents && (label.unchanged || !last.exists);
  if (last.same_contents || is_by_label) {
    const bool is_whole = SourceRecord::is_whole(header) &&
                          (!header.header.payload.is_bare() ||
                           header.payload_size == format::payload_size_for(status.size));
    const bool unchanged = last.same_contents ? last.plaintext_unchanged : label.unchanged;
    return unchanged && is_whole ? Standing::current : Standing::outdated;
  }
  if (last.exists) return Standing::from_elsewhere;

  // Without the log, there are only the two files to go by.
  if (record && record->file == file_tag(record->salt, plaintext)) return Standing::outdated;
  // A plaintext that is just as it was decrypted holds nothing new, wherever the other was made.
  if (record && !label.unchanged &&
      record->place == place_tag(record->salt, plaintext, encrypted)) {
    return Standing::outdated;
  }
  // In a tree, dates say nothing: a new plaintext may be one line that was meant to be appended.
  if (last.is_in_tree) return label.exists ? Standing::from_elsewhere : Standing::unknown;
  const std::uint64_t changed = status.changed.count();
  if (!record && !label.exists) {
    return header.written < changed ? Standing::outdated : Standing::unknown;
  }
  // One that was decrypted from other contents is of that time, however it has been edited since.
  const std::uint64_t born = label.exists ? os::birth_of(plaintext.descriptor()).time : 0;
  return header.status.changed.count() >= (born != 0 ? born : changed) ? Standing::from_elsewhere
                                                                       : Standing::outdated;
}

}  // namespace cpabe::ops
