#include "files/source_record.hpp"

#include <thread>

#include "base/base64.hpp"
#include "base/json.hpp"

namespace cpabe::ops {
namespace {

using namespace std::chrono_literals;

constexpr const char* source_field = "source";
constexpr auto longest_tick = 20ms;

Bytes start_of(Transcript& transcript, std::size_t size) {
  const Digest digest = transcript.digest();
  return {digest.begin(), digest.begin() + static_cast<std::ptrdiff_t>(size)};
}

// The device is left out of each of these, since its number may change from one mount to the next.
Bytes state_tag(ByteView salt, const os::Status& status, std::uint64_t payload_size) {
  Transcript transcript("source");
  transcript.bytes(salt).number(status.id.inode).number(status.size);
  for (const os::FileTime& time : {status.modified, status.changed})
    transcript.number(time.seconds).number(time.nanoseconds);
  return start_of(transcript.number(payload_size), 12);
}

Bytes file_tag(ByteView salt, const io::InputFile& input) {
  const os::Birth birth = os::birth_of(input.descriptor());
  return start_of(Transcript("source-file").bytes(salt).number(birth.inode).number(birth.time), 6);
}

// The directory tells one clone from another at the same path, and keeps others from confirming a
// guess of that path.
Bytes place_tag(ByteView salt, const io::InputFile& input, const os::Path& output) {
  const os::Birth directory = birth_of(output.directory());
  Transcript transcript("source-place");
  transcript.bytes(salt).number(directory.inode).number(directory.time);
  return start_of(transcript.text(os::absolute(input.path().text())), 6);
}

Bytes size_tag(ByteView salt, std::uint64_t payload_size) {
  return start_of(Transcript("source-size").bytes(salt).number(payload_size), 6);
}

}  // namespace

static bool is_settled(const Clock& clock, const os::Status& status) {
  const Clock::Time now = clock.now(), changed(std::chrono::nanoseconds(status.changed.count()));
  // Some file systems keep whole seconds, and FAT only every other one.
  if (status.changed.nanoseconds == 0) return now > changed + 2s;
  return now > changed || now < changed - longest_tick;
}

bool wait_until_settled(const Clock& clock, const os::Status& status) {
  for (auto waited = 0ms; !is_settled(clock, status); waited += 1ms) {
    if (status.changed.nanoseconds == 0 || waited > 2 * longest_tick) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

SourceRecord::SourceRecord(const io::InputFile& input, const os::Path& output, bool input_stays) {
  fill_random(salt_);
  if (!input_stays) return;
  file_ = file_tag(salt_, input);
  place_ = place_tag(salt_, input, output);
}

std::optional<SourceRecord> SourceRecord::in(const format::Header& header) {
  const Json fields = header.extension.empty() ? Json() : parse_json(header.extension);
  if (!fields.contains(source_field) || !fields[source_field].is_string()) return std::nullopt;
  const SecretBytes bytes =
      from_base64(fields[source_field].get<std::string>()).value_or(SecretBytes());
  SourceRecord record;
  io::BytesSource rest(bytes);
  for (Bytes* const part :
       {&record.salt_, &record.state_, &record.file_, &record.place_, &record.size_}) {
    if (rest.read(*part) != part->size()) return std::nullopt;
  }
  return rest.skip(1) == 0 ? std::optional(record) : std::nullopt;
}

std::string SourceRecord::extension(std::uint64_t payload_size,
                                    const std::optional<os::Status>& input) const {
  Bytes bytes = salt_;
  append(bytes, input ? state_tag(salt_, *input, payload_size) : state_);
  for (const Bytes& tag : {file_, place_, size_tag(salt_, payload_size)}) append(bytes, tag);
  return to_line(Json{{source_field, to_base64(bytes)}});
}

bool SourceRecord::has_size(std::uint64_t payload_size) const {
  return size_ == size_tag(salt_, payload_size);
}

bool SourceRecord::has_state(const os::Status& plaintext, std::uint64_t payload_size) const {
  return state_ == state_tag(salt_, plaintext, payload_size);
}

bool SourceRecord::is_from_file(const io::InputFile& plaintext) const {
  return file_ == file_tag(salt_, plaintext);
}

bool SourceRecord::is_from_place(const io::InputFile& plaintext, const os::Path& encrypted) const {
  return place_ == place_tag(salt_, plaintext, encrypted);
}

Digest contents_id(const format::Header& header) {
  const auto record = SourceRecord::in(header);
  return Transcript("origin-payload")
      .bytes(record ? record->salt() : header.payload.nonce)
      .digest();
}

bool is_whole(const UnverifiedHeader& encrypted) {
  if (!encrypted.payload_size) return false;
  if (const auto record = SourceRecord::in(encrypted.header))
    return record->has_size(*encrypted.payload_size);
  // The size of a signed payload's chunks is not known without that of its statement.
  const format::PayloadFormat& form = encrypted.header.payload;
  return form.is_signed ||
         format::content_size(*encrypted.payload_size, format::chunk_overhead(false, form.padded));
}

}  // namespace cpabe::ops
