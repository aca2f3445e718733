#include "files/output.hpp"

#include "base/text.hpp"
#include "platform/metadata.hpp"

namespace cpabe::ops {

Output::Output(Guard& guard, os::Path path, Options options)
    : guard_(guard),
      path_(std::move(path)),
      options_(options),
      is_direct_(io::OutputFile::is_direct(path_)),
      seen_(guard.check_output(path_, options.replace, options.encrypted, options.original)) {}

bool Output::look(Look look) {
  judge_ = std::move(look);
  return judge();
}

bool Output::judge() {
  replaces_ = seen_ && !is_direct_;
  return !replaces_ || !judge_ || judge_(seen_.value());
}

io::OutputFile& Output::open(io::OutputOptions options) {
  if (options_.make_directory && !is_direct_) {
    // A directory that another thread has only just made is not yet durable.
    static std::mutex making;
    const std::lock_guard lock(making);
    os::make_directories(os::directory_of(path_.text()));
  }
  options.replace = options_.replace;
  // The second look guards a file, but a pipe or a device has none, and so is checked again now.
  return is_direct_ ? file_.emplace(path_, options) : file_.emplace(path_, options, false);
}

io::OutputFile& Output::open_encrypted(const Context& context, bool armor) {
  const auto entry = is_direct_ || !seen_ ? std::nullopt : link_status_of(path_);
  const bool inherits = entry && entry->is_regular();
  // What replaces a link takes nothing from its target, but is no easier to read.
  const bool was_private = entry && (seen_.value().mode & 0004) == 0;
  io::OutputFile& out = open({.secret = inherits || was_private});
  if (out.is_terminal() && !armor) {
    throw Error(Reason::ciphertext_to_terminal, "binary data is not written to a terminal");
  }
  if (inherits && !os::copy_metadata_where_allowed(io::InputFile(path_).descriptor(),
                                                   out.descriptor(), path_.text())) {
    context.warn(Error(Reason::metadata_lost,
                       "its group, ACLs or mode cannot be kept, so fewer users may read it")
                     .about(printable(path_.text())));
  }
  return out;
}

bool Output::commit(const std::function<void()>& precommit_check) {
  if (!take_name(precommit_check)) return false;
  file_.value().sync_name();
  return true;
}

bool Output::take_name(const std::function<void()>& precommit_check) {
  struct Stays {};
  io::OutputFile& file = file_.value();
  try {
    file.take_name([&] {
      const bool is_still_free = !seen_ && os::is_missing(path_);
      const auto now = is_still_free
                           ? seen_
                           : guard_.check_output(path_, options_.replace, seen_, options_.original);
      if (!is_unchanged(std::exchange(seen_, now), now) && !judge()) throw Stays();
      if (precommit_check) precommit_check();
    });
  } catch (const Stays&) {
    return false;
  }
  if (!is_direct_ && (seen_ = os::status_of(file.descriptor())) && !options_.has_unique_name)
    guard_.add_output(path_.text(), *seen_);
  return true;
}

void write_output(Guard& guard, const std::string& path, ByteView contents,
                  const io::OutputOptions& options) {
  Output output(guard, path, {.replace = options.replace});
  output.open(options).write(contents);
  output.commit();
}

}  // namespace cpabe::ops
