#include "admin/split.hpp"

#include "base/text.hpp"
#include "files/peek.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "io/text_file.hpp"
#include "platform/locks.hpp"

namespace cpabe::ops {
namespace {

std::string share_path(const std::string& directory, std::size_t number) {
  return os::join(directory, "share-" + std::to_string(number) + ".json");
}

// What is left of a set that has been partly handed out looks like a set that was never finished.
// So this file holds a set's id for as long as it is being written.
std::string unfinished_mark(const std::string& directory) {
  return os::join(directory, ".cpabe-unfinished-split");
}

// The shares that a run which died has left, unless it had written them all.
std::vector<std::string> unfinished_shares(const std::string& directory) {
  if (!os::status_of(unfinished_mark(directory))) return {};
  io::InputFile mark(unfinished_mark(directory), true);
  const SecretBytes id = io::read_up_to(mark, 256);
  std::vector<std::string> paths;
  for (std::size_t number = 1; number <= format::most_shares; ++number) {
    const std::string path = share_path(directory, number);
    if (identify_file(path) != format::FileKind::share) continue;
    io::InputFile file(path);
    const format::Share share =
        concerning(printable(path), [&] { return format::read_share(file); });
    if (to_hex(share.set.id) != trimmed(text_of(id))) continue;
    if (share.number == share.set.hashes.size()) return {};
    paths.push_back(path);
  }
  return paths;
}

}  // namespace

std::vector<std::string> SplitRequest::paths() const {
  std::vector<std::string> all;
  for (std::size_t number = 1; number <= shares; ++number) {
    all.push_back(share_path(directory, number));
  }
  return all;
}

void check_share_outputs(const SplitRequest& request) {
  format::check_sharing(request.threshold, request.shares);
  os::NewFile::sweep(request.directory);
  const std::vector<std::string> unfinished = unfinished_shares(request.directory);
  // Any number counts, so that the shares of two sets never lie together.
  for (std::size_t number = 1; number <= format::most_shares; ++number) {
    const std::string path = share_path(request.directory, number);
    if (!os::link_status_of(path) || std::ranges::count(unfinished, path) != 0) continue;
    throw Error(Reason::system, "already exists, and a share is never overwritten",
                "choose another directory")
        .about(printable(path));
  }
}

WrittenShares write_shares(const format::SecretKey& master, const SplitRequest& request) {
  const std::vector<format::Share> shares =
      format::split_into_shares(master, request.threshold, request.shares);
  const format::ShareSet& set = shares.front().set;
  os::make_directories(request.directory, 0700);
  check_share_outputs(request);
  for (const std::string& path : unfinished_shares(request.directory)) {
    os::remove_file(path);
    os::sync_directory(request.directory);
  }
  io::write_file(unfinished_mark(request.directory), bytes_of(to_hex(set.id) + "\n"),
                 {.replace = true});
  for (const format::Share& share : shares) {
    io::write_file(share_path(request.directory, share.number), write_share(share),
                   {.secret = true});
  }
  return finish_shares(set, request);
}

WrittenShares finish_shares(const format::ShareSet& set, const SplitRequest& request) {
  const std::string mark = unfinished_mark(request.directory);
  if (os::link_status_of(mark)) os::remove_file(mark);
  os::sync_directory(request.directory);
  return {to_hex(set.id), request.paths()};
}

WrittenShares split_master_key(const Context& context, Master& master,
                               const SplitRequest& request) {
  const UseThreads use(context.threads);
  const authority::Directory& directory = master.directory();
  directory.read_public_key(master.parameters().fingerprint());  // it throws for another's key
  check_share_outputs(request);
  // The shares may become the only copy.
  concerning("the master key", [&] { check_in_full(master.unlocked()); });
  // Another run would take this one's shares for unfinished ones.
  const os::Descriptor lock = os::lock_directory(directory.path, true, context.on_wait);
  return write_shares(master.unlocked(), request);
}

}  // namespace cpabe::ops
