#include "files/vault/get.hpp"

#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "files/git.hpp"
#include "files/output.hpp"
#include "files/tree/trees.hpp"
#include "files/vault/directory.hpp"
#include "platform/metadata.hpp"
#include "platform/services.hpp"

namespace cpabe::ops {
namespace {

// Seeks past blocks of zeros, so that a file with holes gets them back.
class SparseSink final : public io::Sink {
 public:
  explicit SparseSink(io::OutputFile& file) : file_(file) {}

  void write(ByteView bytes) override {
    while (!bytes.empty()) {
      const bool is_hole = begins_with_hole(bytes);
      std::size_t size = 0;
      while (size < bytes.size() && begins_with_hole(bytes.subspan(size)) == is_hole)
        size = std::min(size + block_size, bytes.size());
      if (!is_hole && ends_in_hole_) os::seek(file_.descriptor(), size_, file_.path().text());
      if (!is_hole) file_.write(bytes.first(size));
      ends_in_hole_ = is_hole;
      size_ += size;
      bytes = bytes.subspan(size);
    }
  }

  void finish() const {
    if (ends_in_hole_) os::set_size(file_.descriptor(), size_, file_.path().text());
  }

 private:
  static constexpr std::size_t block_size = 4096;

  static bool begins_with_hole(ByteView bytes) {
    static constexpr std::array<std::uint8_t, block_size> zeros{};
    return bytes.size() >= block_size && std::memcmp(bytes.data(), zeros.data(), block_size) == 0;
  }

  io::OutputFile& file_;
  std::uint64_t size_ = 0;
  bool ends_in_hole_ = false;
};

Error name_collides() {
  return {Reason::system, "is not written, because this system takes another entry's name for it",
          "get it by itself, into another directory"};
}

// The rules and Git know a file by its own name, so no other may reach it.
std::optional<os::Status> look_at(const os::Path& path) {
  auto status = link_status_of(path);
  if (status && finds_another_name(path)) throw name_collides();
  return status;
}

Error something_else_is_there() {
  return {Reason::other_contents_there, "is already there, and differs"};
}

// Windows may refuse any link, and must do so before the file in its place is removed.
void try_link_beside(const os::Path& path, const std::string& target) {
  const os::Path trial = path.beside(path.text() + ".cpabe-link");
  if (!os::make_link(trial, target)) throw something_else_is_there();
  remove_file(trial);
}

class GetRun {
 public:
  GetRun(Guard& guard, const VaultView& view, const VaultSelection& selection,
         const GetRequest& request, VaultListener& listener)
      : guard_(guard), view_(view), selection_(selection), request_(request), listener_(listener) {}

  // Links come after all else, so that nothing can be written through one, and the directories'
  // own times after that.
  void run() {
    std::uint64_t entries = 0, bytes = 0;
    selection_.visit(
        [&](const VaultEntry& entry, const OpenedPart&) {
          ++entries;
          bytes += entry.size;
        },
        std::bind_front(&VaultListener::failed, &listener_));
    if (entries == 0) return;
    open_destination();
    listener_.begin(bytes);
    each_entry([&](const VaultEntry& entry, const OpenedPart& part) {
      if (governs_other_files(os::name_of(entry.path))) {
        throw Error(Reason::damaged, "is not written, because it would govern the files beside it",
                    "cpabe stores no such file in a vault, so find out who has");
      }
      os::require_legal_name(os::name_of(entry.path));
      if (entry.is_directory()) make_directory(entry);
      if (entry.is_file()) add_to_round(entry, part);
    });
    finish_round();
    each_entry([&](const VaultEntry& entry, const OpenedPart& part) {
      if (entry.type == VaultEntry::Type::link)
        listener_.finished(entry, part.policy, make_link(entry));
    });
    if (request_.dry_run) return;
    DirectorySyncs syncs;
    syncs.add(request_.destination);
    each_entry([&](const VaultEntry& entry, const OpenedPart&) {
      if (entry.is_directory()) syncs.add(finish_directory(entry));
    });
    syncs.finish();
  }

 private:
  using Outcome = VaultListener::Outcome;

  struct File {
    VaultEntry entry;
    const OpenedPart* part;
    Outcome outcome = Outcome::written;
    std::unique_ptr<Output> output = {};  // until it has its name
    std::optional<Error> error = {};
  };

  void open_destination() {
    const std::string& path = request_.destination;
    const std::string real = os::resolved_as_far_as_it_exists(path);
    if (const auto vault = vault_above(real)) throw inside_vault(*vault).about(printable(path));
    // A vault may be among the entries. One that is there already is seen on the way down.
    guard_.allow_outputs_in_vaults();
    if (request_.dry_run && os::is_missing(path)) return;
    if (!request_.dry_run) os::make_directories(path, request_.keep_modes ? 0777 : 0700);
    const auto status = os::status_of(path);
    if (!status) throw os::system_failure("open", path);
    root_ = std::make_shared<const io::Root>(io::Root{path, status->id});
    claimed_.emplace(status->id, std::nullopt);
  }

  // What fails is passed over from then on, with all that is below it.
  void each_entry(const VaultView::Visit& step) {
    std::optional<std::string> failed;
    selection_.visit_with_directories(
        [&](const VaultEntry& entry, const OpenedPart& part) {
          if (failed && format::lies_below(entry.path, *failed)) return;
          try {
            if (!failed_.contains(entry.path)) return step(entry, part);
          } catch (const Error& error) {
            fail(entry, error);
            failed_.insert(entry.path);
          }
          failed = entry.path;
        },
        [](const std::string&, const Error&) {});
  }

  void fail(const VaultEntry& entry, const Error& error) {
    listener_.failed(entry.path,
                     error.about(printable(os::join(request_.destination, entry.path))));
  }

  // Nothing only in a dry run, where a directory on the way is yet to be made.
  std::optional<os::Path> locate(io::Walker& walker, const VaultEntry& entry) const {
    if (request_.dry_run && (!root_ || is_below_any(not_made_, entry.path))) return std::nullopt;
    return walker.locate(*root_, entry.path);
  }

  static bool is_below_any(const std::set<std::string, std::less<>>& directories,
                           std::string_view path) {
    for (std::size_t end = path.find('/'); !directories.empty() && end != path.npos;
         end = path.find('/', end + 1)) {
      if (directories.contains(path.substr(0, end))) return true;
    }
    return false;
  }

  // Throws for a place where no plaintext may be written. Returns its real path if Git is to be
  // kept away from it.
  std::optional<std::string> check_place(const VaultEntry& entry) {
    if (is_below_any(vaults_, entry.path))
      throw Error(Reason::inside_vault, "lies inside a vault that is there already");
    const Input file{os::join(request_.destination, entry.path), {}, {}, root_, entry.path};
    bool is_secret = false;
    for (const Place& place : trees_.places_of(file, Side::plaintext)) {
      if (place.in_output) {
        throw Error(Reason::plaintext_in_output, "lies in the output directory of " +
                                                     printable(place.tree->rules_path()) +
                                                     ", which holds no plaintext");
      }
      is_secret = is_secret || place.rule() == nullptr || !place.rule()->skip;
    }
    if (!is_secret || entry.is_directory()) return std::nullopt;
    const std::string real = trees_.real_path(file);
    if (!git_.is_tracked(real)) return real;
    throw Error(Reason::plaintext_tracked, "is tracked by Git, so its plaintext would be committed")
        .with_values({file.path});
  }

  void prepare_place(const VaultEntry& entry) {
    const auto secret = check_place(entry);
    if (secret && !request_.dry_run) git_.exclude(*secret);
  }

  os::Descriptor open_directory(const VaultEntry& entry) {
    const os::Path inside = walker_.locate(*root_, entry.path + "/.");
    os::Descriptor directory = open_file(inside, os::Open::to_sync_directory);
    if (!directory) throw os::system_failure("open", os::directory_of(inside.text()));
    return directory;
  }

  void make_directory(const VaultEntry& entry) {
    const auto path = locate(walker_, entry);
    auto status = path ? look_at(*path) : std::nullopt;
    if (!status) prepare_place(entry);
    if (!status && request_.dry_run) {
      not_made_.insert(entry.path);
      return;
    }
    const bool is_new = !status && os::make_directory(path.value(), 0700);
    if (!status && !(status = link_status_of(path.value())))
      throw os::system_failure("open", path.value().text());
    if (!status->is_directory()) {
      throw Error(Reason::system, "is in the way of a directory, and no link is followed",
                  "move it elsewhere, or choose another directory");
    }
    if (!claimed_.emplace(status->id, is_new ? std::nullopt : std::optional(status->mode)).second)
      throw name_collides();
    if (!is_new && is_vault(path.value())) vaults_.insert(entry.path);
    // An earlier run may have given it a mode that lets nothing be written.
    if ((status->mode & 0200) == 0 && !request_.dry_run)
      os::set_mode(open_directory(entry).get(), status->mode | 0700);
  }

  unsigned mode_of(const VaultEntry& entry) const {
    return entry.mode & (request_.keep_modes ? 0777U : 0700U);
  }

  // One that was there keeps its mode, unless the vault's are asked for. Each stays readable, so
  // that a later run can compare. Some file systems have no modes, and only an owner sets a time.
  os::Path finish_directory(const VaultEntry& entry) {
    const os::Descriptor directory = open_directory(entry);
    const os::Status status = os::status_of(directory.get()).value_or(os::Status());
    const auto claim = claimed_.find(status.id);
    if (claim == claimed_.end())
      throw Error(Reason::changed_meanwhile, "was replaced during this run");
    const unsigned mode = claim->second && !request_.keep_modes
                              ? claim->second.value()
                              : (status.mode & 07000) | mode_of(entry) | 0500;
    if (mode != status.mode) os::set_mode(directory.get(), mode);
    if (status.modified.seconds != entry.seconds ||
        status.modified.nanoseconds != entry.nanoseconds)
      os::set_time(directory.get(), {entry.seconds, entry.nanoseconds});
    return walker_.locate(*root_, entry.path + "/.").directory();
  }

  void add_to_round(const VaultEntry& entry, const OpenedPart& part) {
    round_.push_back({entry, &part});
    sizes_.push_back(entry.size);
    if (round_.size() == files_in_round) finish_round();
  }

  void finish_round() {
    // An output holds its directory open too.
    for_each_batch(sizes_, io::OutputFile::most_at_once(1),
                   [&](std::size_t first, std::size_t count) {
                     write_batch(std::span(round_).subspan(first, count));
                   });
    for (const File& file : round_) {
      file.error ? fail(file.entry, *file.error)
                 : listener_.finished(file.entry, file.part->policy, file.outcome);
    }
    round_.clear();
    sizes_.clear();
  }

  void write_batch(std::span<File> files) {
    const auto attempt = [](File& file, const auto& step) {
      try {
        step();
      } catch (const Error& error) {
        file.error = error;
        file.output.reset();
      }
    };
    io::Walker walker;  // one that threads shared would go back and forth between their directories
    std::vector<io::OutputFile*> written;
    for (File& file : files) {
      attempt(file, [&] { write_unnamed(walker, file); });
      if (file.output) written.push_back(file.output->opened());
    }
    io::OutputFile::sync_contents_of(written);
    for (File& file : files) {
      if (file.output) attempt(file, [&] { std::exchange(file.output, {})->take_name(); });
    }
  }

  static bool has_contents(const os::Path& path, const os::Status& status,
                           const VaultEntry& entry) {
    if (!status.is_regular() || status.size != entry.size || !may_read(path)) return false;
    io::InputFile file(path);
    format::BlockDigest digest;
    io::copy(file, digest);
    return digest.finish() == entry.digest;
  }

  void write_unnamed(io::Walker& walker, File& file) {
    const VaultEntry& entry = file.entry;
    const auto path = locate(walker, entry);
    if (!path) return;
    const auto status = look_at(*path);
    if (status && has_contents(*path, *status, entry)) {
      // A run that was killed while it gave the name may have left the temporary one too.
      if (status->links > 1 && !request_.dry_run) os::NewFile::sweep_for(*path);
      // So that an entry whose name collides with it cannot replace it.
      if (status->links == 1) guard_.add_output(path->text(), *status);
      file.outcome = Outcome::current;
      return listener_.advance(entry.size);
    }
    if (status && !request_.replace) throw something_else_is_there();
    prepare_place(entry);
    auto output =
        std::make_unique<Output>(guard_, *path, Output::Options{.replace = status.has_value()});
    if (request_.dry_run) return;
    io::OutputFile& out = output->open({.secret = true});
    SparseSink sparse(out);
    ProgressSink progress(listener_);
    io::TeeSink both(sparse, progress);
    view_.writing_unnamed(entry, both).run();
    sparse.finish();
    if (mode_of(entry) != 0600) os::set_mode(out.descriptor(), mode_of(entry));
    os::set_time(out.descriptor(), {entry.seconds, entry.nanoseconds});
    file.output = std::move(output);
  }

  Outcome make_link(const VaultEntry& entry) {
    const auto path = locate(walker_, entry);
    if (!path) return Outcome::written;
    const auto status = look_at(*path);
    if (status && claimed_.contains(status->id)) throw name_collides();
    const bool is_current = status && target_of_link(*path) == entry.target;
    if (!is_current) {
      if (status && !request_.replace) throw something_else_is_there();
      prepare_place(entry);
      if (status && !status->is_link()) guard_.check_output(*path, true);
      if (request_.dry_run) return Outcome::written;
      if (status && os::is_windows) try_link_beside(*path, entry.target);
      if (status) remove_file(*path);
      if (!os::make_link(*path, entry.target)) throw something_else_is_there();
      set_time(*path, {entry.seconds, entry.nanoseconds});
    }
    if (const auto link = link_status_of(*path); link && link->links == 1)
      claimed_.emplace(link->id, std::nullopt);
    return is_current ? Outcome::current : Outcome::written;
  }

  Guard& guard_;
  const VaultView& view_;
  const VaultSelection& selection_;
  const GetRequest& request_;
  VaultListener& listener_;
  std::shared_ptr<const io::Root> root_;
  io::Walker walker_;
  Trees trees_;
  GitExclusions git_;
  // The directories and links that an entry has taken, each with the mode that it had, if it was a
  // directory before.
  std::map<os::FileId, std::optional<unsigned>> claimed_;
  std::set<std::string, std::less<>> failed_, not_made_, vaults_;
  std::vector<File> round_;
  std::vector<std::uint64_t> sizes_;
};

}  // namespace

void get_from_vault(const Context& context, Guard& guard, const VaultView& view,
                    const VaultSelection& selection, const GetRequest& request,
                    VaultListener& listener) {
  const UseThreads use(context.threads);
  GetRun(guard, view, selection, request, listener).run();
}

}  // namespace cpabe::ops
