#include "cli/classic/replacement.hpp"

#include <fcntl.h>

#include "base/choice.hpp"
#include "base/text.hpp"
#include "base/transcript.hpp"
#include "cli/ui/report.hpp"
#include "io/terminal.hpp"

namespace cpabe::cli {
namespace {

// Of all that is written, however it is cut into pieces.
class DigestSink final : public io::Sink {
 public:
  void write(ByteView bytes) override { transcript_.continued(bytes); }
  Secret digest() { return transcript_.secret(); }

 private:
  Transcript transcript_{"read-back"};
};

}  // namespace

void Replacement::declare_own(Options& options) {
  options.value("-o,--output", "FILE", output_, "write to FILE");
  options.flag("-k,--keep-input-file", keep_, "do not remove the input");
}

void Replacement::replace(const std::string& input, const std::string& default_output,
                          bool secret) {
  const std::string path = classic_path(output_.value_or(default_output));
  io::InputFile file(input);
  const bool direct = io::OutputFile::is_direct(path);
  const auto existing = direct ? std::nullopt : io::status_of(path);
  const bool in_place = existing && io::FileId::of(*existing) == io::FileId::of(file.status());
  if (in_place && keep_) {
    throw usage_error("the input cannot be kept when the output takes its name",
                      "name another output with -o");
  }
  if (!in_place) guard_.add_input(input, file.status());
  guard_.check_output(path, true);
  const bool removes =
      !keep_ && S_ISREG(file.status().st_mode) && !io::OutputFile::is_direct(input);

  io::OutputFile out(path, {.secret = secret, .replace = true});
  if (out.is_terminal() && !secret) {
    throw usage_error("binary data is not written to a terminal", "name a file with -o");
  }
  DigestSink converted, stored;
  io::TextOnlySink text(out);
  concerning(printable(input), [&] {
    convert(file, out.is_terminal() ? static_cast<io::Sink&>(text) : out, converted);
    text.finish();
  });
  const auto kept = [&](const std::string& reason) {
    return Error(Failure::system, "is kept, because " + reason, "look at it, and run this again")
        .about(printable(input));
  };
  if (removes && !direct) {
    out.settle();
    io::InputFile again(out.path_until_committed());
    posix_fadvise(again.descriptor(), 0, 0, POSIX_FADV_DONTNEED);  // so that the disk answers
    concerning(printable(path), [&] { read_back(again, stored); });
    if (!same_bytes(converted.digest(), stored.digest()).reveal()) {
      throw kept("its output did not read back as it was written");
    }
    if (file.has_changed()) throw kept("it changed while it was read");
  }
  out.commit();
  if (!removes || in_place) return;
  if (direct) {
    return warn(printable(input) + ": is kept, because its output cannot be read back");
  }
  if (const auto reason = guard_.reason_to_keep(input, file.status())) {
    return warn(printable(input) + ": is kept, because it is " + *reason);
  }
  if (file.has_changed()) throw kept("it changed while it was read");
  const auto entry = io::link_status_of(input);
  io::remove_file(input);
  if (entry && S_ISLNK(entry->st_mode)) {
    warn(printable(input) + ": was a symbolic link, and the file that it led to stays");
  }
}

}  // namespace cpabe::cli
