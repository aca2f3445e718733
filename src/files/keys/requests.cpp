#include "files/keys/requests.hpp"

#include <map>

#include "base/text.hpp"
#include "format/keys/key_files.hpp"
#include "platform/locks.hpp"

namespace cpabe::ops {
namespace {

constexpr std::string_view request_key_suffix = ".json";

// The files are numbered from 1, in the order in which they were made.
std::map<std::uint64_t, std::string> request_key_paths(const OwnKeys& own) {
  std::map<std::uint64_t, std::string> paths;
  if (os::is_missing(own.requests())) return paths;
  for (const std::string& name : os::names_in(own.requests())) {
    if (!name.ends_with(request_key_suffix)) continue;
    const auto number = parse_decimal(name.substr(0, name.size() - request_key_suffix.size()));
    if (number) paths.emplace(*number, os::join(own.requests(), name));
  }
  return paths;
}

OwnRequest existing_request(const std::string& path, const ChoosePassphrase& new_passphrase) {
  io::InputFile file(path);
  OwnRequest found{
      {path, concerning(printable(path), [&] { return format::read_request_key(file); })}};
  format::RequestKey& key = found.stored.key;
  if (key.protection || !new_passphrase) return found;
  key.protect(new_passphrase().value());
  io::replace_contents(file, write_request_key(key));
  found.gained_passphrase = true;
  return found;
}

}  // namespace

OwnRequest own_request(const Context& context, const OwnKeys& own, bool make_new,
                       const ChoosePassphrase& new_passphrase) {
  os::make_directories(own.requests(), 0700, 0700);
  const os::Descriptor lock = os::lock_directory(own.requests(), true, context.on_wait);
  os::NewFile::sweep(own.requests());
  const auto paths = request_key_paths(own);
  if (!paths.empty() && !make_new) return existing_request(paths.rbegin()->second, new_passphrase);

  format::RequestKey key = format::RequestKey::generate();
  if (new_passphrase) key.protect(new_passphrase().value());
  const std::uint64_t number = paths.empty() ? 1 : paths.rbegin()->first + 1;
  const std::string path =
      os::join(own.requests(), std::to_string(number).append(request_key_suffix));
  io::write_file(path, write_request_key(key), {.secret = true});
  return {{path, std::move(key)}, true};
}

StoredRequestKey find_request_key(const OwnKeys& own, const format::Request& request) {
  std::optional<Error> unreadable;
  for (const auto& [number, path] : request_key_paths(own)) {
    try {
      io::InputFile file(path);
      format::RequestKey key = format::read_request_key(file);
      if (key.request == request) return {path, std::move(key)};
    } catch (const Error& error) {
      unreadable = error.about(printable(path));  // it matters only if no other is the one
    }
  }
  throw unreadable.value_or(Error(
      Reason::request_unknown,
      "is sealed to a request that was not made here (check code " + request.check_code() + ")"));
}

bool is_request_text(const std::string& text_or_path) {
  return ascii_lower(trimmed(text_or_path)).starts_with(format::request_start) &&
         !os::status_of(text_or_path);
}

format::Request read_request(Guard& guard, const std::string& text_or_path) {
  if (is_request_text(text_or_path)) return format::Request::parse(text_or_path);
  const std::string shown = io::InputFile::shown(text_or_path);
  if (text_or_path != "-" && os::is_missing(text_or_path)) {
    throw Error(Reason::not_a_request, "is neither a file nor a request, which begins with " +
                                           in_quotes(format::request_start))
        .about(shown);
  }
  guard.add_key(text_or_path);
  return concerning(shown, [&] {
    io::InputFile file(text_or_path);
    io::Lookahead source(file);
    const format::Document document = format::read_document(source);
    // A sealed key names a request too, but whoever gives one here has mixed up their files.
    if (document.kind != format::FileKind::request && document.kind != format::FileKind::unknown) {
      throw wrong_kind(document.kind, "a request", Reason::not_a_request);
    }
    return format::Request::find_in(text_of(document.text));
  });
}

}  // namespace cpabe::ops
