#include "ops/files/origin.hpp"

#include <thread>

#include "base/base64.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "io/metadata.hpp"

namespace cpabe::ops {
namespace {

using namespace std::chrono_literals;

constexpr const char *source_field = "source", *label_name = "user.cpabe.origin";
constexpr std::size_t digest_size = 12;

Transcript& absorb(Transcript& transcript, const io::Status& status) {
  return transcript.number(status.st_size)
      .number(status.st_mtim.tv_sec)
      .number(status.st_mtim.tv_nsec);
}

// Whether any further change would give the file another time of change.
bool wait_until_settled(const Clock& clock, const timespec& change) {
  const Clock::Time changed(std::chrono::seconds(change.tv_sec) +
                            std::chrono::nanoseconds(change.tv_nsec));
  // Some file systems keep whole seconds, and FAT only every other one. That is too long to wait.
  if (change.tv_nsec == 0) return clock.now() > changed + 2s;
  constexpr auto longest_tick = 20ms;
  for (auto waited = 0ms; waited <= 2 * longest_tick; waited += 1ms) {
    const Clock::Time now = clock.now();
    if (now > changed || now < changed - longest_tick) return true;
    std::this_thread::sleep_for(1ms);
  }
  return false;
}

std::string short_hex(Transcript& transcript) {
  const Digest digest = transcript.digest();
  return to_hex(ByteView(digest).first(digest_size));
}

std::string label_for(const format::PayloadFormat& payload) {
  return short_hex(Transcript("origin-payload").bytes(payload.nonce));
}

// Writing the label changes the time of change, so it cannot cover that. It needs no inode, since
// it is part of the file.
std::string label_for(const io::Status& status) {
  Transcript transcript("origin-status");
  return short_hex(absorb(transcript, status));
}

}  // namespace

std::optional<SourceRecord> SourceRecord::of(const Context& context, const io::InputFile& input) {
  const io::Status& status = input.status();
  if (!S_ISREG(status.st_mode) || input.path().is_standard_stream() ||
      !wait_until_settled(context.clock, status.st_ctim)) {
    return std::nullopt;
  }
  Salt salt;
  fill_random(salt);
  return SourceRecord(salt, status);
}

std::string SourceRecord::text(std::uint64_t payload_size) const {
  Transcript transcript("source");
  // The device is left out, since its number may change from one mount to the next.
  absorb(transcript.bytes(salt_).number(status_.st_ino), status_)
      .number(status_.st_ctim.tv_sec)
      .number(status_.st_ctim.tv_nsec);
  const Digest digest = transcript.number(payload_size).digest();
  return to_base64(salt_) + to_base64(ByteView(digest).first(digest_size));
}

std::string SourceRecord::extension(std::uint64_t payload_size) const {
  return to_line(Json{{source_field, text(payload_size)}});
}

std::string SourceRecord::void_extension() const { return extension(format::Extent::to_the_end); }

SourceRecord::Verdict SourceRecord::check(const format::UnverifiedHeader& encrypted,
                                          const io::Status& plaintext) {
  const std::string& extension = encrypted.header.extension;
  const Json fields = extension.empty() ? Json() : parse_json(extension);
  if (!fields.contains(source_field) || !fields[source_field].is_string()) return Verdict::absent;
  const auto stored = fields[source_field].get<std::string>();
  const auto bytes = from_base64(stored);
  Salt salt;
  if (!bytes || bytes->size() != salt.size() + digest_size) return Verdict::absent;
  std::copy_n(bytes->begin(), salt.size(), salt.begin());
  const auto size = encrypted.payload_size;
  return size && SourceRecord(salt, plaintext).text(*size) == stored ? Verdict::matches
                                                                     : Verdict::differs;
}

OriginLabel OriginLabel::read(const io::InputFile& plaintext,
                              const format::PayloadFormat& payload) {
  const std::string label = io::read_label(plaintext.descriptor(), label_name).value_or("");
  return {!label.empty(), label.starts_with(label_for(payload)),
          label.ends_with(label_for(plaintext.status()))};
}

void OriginLabel::write(int plaintext, const format::PayloadFormat& payload) {
  const auto status = io::status_of(plaintext);
  if (status) io::try_to_label(plaintext, label_name, label_for(payload) + label_for(*status));
}

}  // namespace cpabe::ops
