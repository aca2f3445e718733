#include "files/keys/sources.hpp"

#include "base/secret_text.hpp"
#include "base/text.hpp"
#include "files/keys/key_directory.hpp"
#include "files/loading.hpp"
#include "format/keys/key_files.hpp"
#include "io/text_file.hpp"
#include "platform/metadata.hpp"

namespace cpabe::ops {

KeySource KeySource::file(const std::string& path) {
  KeySource source;
  source.name_ = io::InputFile::shown(path);
  source.path_ = path;
  return source;
}

KeySource KeySource::file_or_text(std::string_view value, const std::string& name) {
  const bool is_ours = value.find('{') != value.npos && value.find("\"cpabe\"") != value.npos;
  if (!is_ours && !holds_secret_key(value)) return file(os::typed_path(value));
  KeySource source;
  source.name_ = name;
  append(source.text_, bytes_of(value));
  return source;
}

KeySource KeySource::loaded(format::SecretKey key, const std::string& name) {
  KeySource source;
  source.name_ = name;
  source.key_ = std::move(key);
  return source;
}

bool KeySource::is_directory() const {
  const auto status = path_ && path_ != "-" ? os::status_of(*path_) : std::nullopt;
  return status && status->is_directory();
}

KeySource KeySource::single() const {
  if (!is_directory()) return *this;
  const KeyDirectory directory = KeyDirectory::read(path_.value());
  directory.require_a_key();
  if (directory.files.size() == 1) return file(directory.files[0].path);
  throw Error(Reason::invalid,
              "holds " + counted(directory.files.size(), "key") + ", and only one can be used here",
              "name its file, such as " + printable(directory.files[0].path))
      .about(name_);
}

format::SecretKey KeySource::load() const {
  if (key_) return *key_;
  if (path_) return load_secret_key(*path_);
  io::BytesSource text(text_);
  return concerning(name_, [&] { return format::read_secret_key(text); });
}

format::SecretKey KeySource::load(Guard& guard) const {
  if (path_) guard.add_key(*path_);
  return load();
}

void add_keys(Keyring& keyring, const KeySource& source, Guard& guard) {
  if (!source.is_directory()) return keyring.add(source.load(guard), source.name());
  KeyDirectory directory = KeyDirectory::read(source.path().value());
  directory.require_a_key();
  for (auto& [path, key] : directory.files) {
    guard.add_key(path);
    keyring.add(std::move(key), printable(path));
  }
  for (const Error& cause : directory.passed_over) keyring.pass_over(cause);
}

void add_named_key(Keyring& keyring, const std::string& path, Guard& guard) {
  guard.add_key(path);
  std::visit([&](auto key) { keyring.add(std::move(key), io::InputFile::shown(path)); },
             load(path, format::read_new_or_old_key));
}

Sender load_sender(Guard& guard, const std::string& path, const AskPassphrase& ask) {
  guard.add_key(path);
  const std::string name = io::InputFile::shown(path);
  return concerning(name, [&] {
    io::InputFile file(path);
    return read_sender(file, name, ask);
  });
}

format::Passphrase read_passphrase_file(const std::string& path) {
  // A name that leads nowhere may be the passphrase itself, so it is not shown.
  if (path != "-" && !os::status_of(path)) throw os::system_failure("open", "the passphrase file");
  return concerning(io::InputFile::shown(path), [&] {
    constexpr std::size_t longest = 4096;
    io::InputFile file(path);
    const SecretBytes bytes = io::read_up_to(file, 4 * longest), decoded = io::decode_text(bytes);
    const std::string advice = "name a file that holds the passphrase alone, on one line";
    const format::FileKind kind = format::identify(bytes);
    if (!kind_field(kind).empty()) throw wrong_kind(kind, "a passphrase", advice);
    std::string_view line = text_of(decoded);
    // Taken as it is, such a file would lock a key with a passphrase that nobody can type.
    if (line.substr(0, 2).find('\0') != line.npos) {
      throw Error(Reason::invalid, "has a zero byte, as UTF-16 without a byte order mark has",
                  "convert it to UTF-8");
    }
    while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
    while (line.starts_with('\n') || line.starts_with('\r')) line.remove_prefix(1);
    const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
    if (line.size() > longest || std::any_of(line.begin(), line.end(), is_break)) {
      throw Error(Reason::invalid, "has several lines, or is too long for a passphrase", advice);
    }
    return format::Passphrase::typed(bytes_of(line));
  });
}

io::OutputOptions secret_output(const Context& context, const std::string& path, bool replace) {
  // A shell has made the file by its umask, before it could know what goes there.
  const auto stream = os::Path(path).output_stream();
  const auto status = stream ? os::status_of(*stream) : std::nullopt;
  if (stream && status && status->is_regular() && (status->mode & 0077) != 0) {
    if (!os::set_mode(*stream, status->mode & 0700)) {
      throw Error(
          Reason::key_readable_by_others,
          "the output is a file that others can use, and its permissions cannot be changed");
    }
    context.note("made the output readable by you alone");
  }
  return {.secret = true, .replace = replace};
}

void prepare_key_directory(const std::string& path, unsigned mode, bool keys_are_due) {
  os::make_directories(path, mode);
  if (keys_are_due && !os::may_write(path)) {
    throw os::system_failure("write in the directory", path);
  }
  os::NewFile::sweep(path);
}

}  // namespace cpabe::ops
