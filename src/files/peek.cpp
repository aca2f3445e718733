#include "files/peek.hpp"

#include "format/container/ciphertext.hpp"

namespace cpabe::ops {
namespace {

void read_into(std::optional<UnverifiedHeader>& found, const os::Path& path, bool with_size) {
  io::InputFile file(path);
  io::Lookahead source(file);
  format::CiphertextReader reader(source);
  const format::Header& header = reader.header().contents();
  const std::uint64_t written = header.written.value_or(file.status().modified.count());
  found = {header, reader.is_armored(), written, file.status(), std::nullopt};
  if (with_size) found->payload_size = reader.payload().skip(format::Extent::to_the_end);
}

}  // namespace

format::FileKind identify_file(const os::Path& path) {
  using format::FileKind, format::identify, format::identifying_bytes;
  const auto status = os::status_of(path);
  if (!status || !status->is_regular()) return FileKind::unknown;
  try {
    io::InputFile file(path.text() == "-" ? "./-" : path);
    io::Lookahead source(file);
    const FileKind kind = identify(source.peek(identifying_bytes));
    // Enough for any master key with its fields sorted, even as UTF-32.
    return kind == FileKind::unknown || kind == FileKind::damaged
               ? identify(source.peek(4 * identifying_bytes))
               : kind;
  } catch (const Error&) {
    return FileKind::unknown;
  }
}

std::optional<UnverifiedHeader> peek_header(const os::Path& path, bool with_payload_size) {
  const auto status = os::status_of(path);
  std::optional<UnverifiedHeader> found;
  if (!status || !status->is_regular()) return found;
  try {
    read_into(found, path, with_payload_size);
  } catch (const Error&) {
    // A header that was read before the error is still returned.
  }
  return found;
}

UnverifiedHeader read_unverified_header(const os::Path& path) {
  if (const auto status = os::status_of(path); status && !status->is_regular()) {
    throw Error(Reason::invalid, "is not a regular file");
  }
  std::optional<UnverifiedHeader> found;
  read_into(found, path, true);
  return std::move(found).value();
}

}  // namespace cpabe::ops
