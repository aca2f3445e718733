#include "files/sync_log.hpp"

#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "files/origin.hpp"
#include "files/tree/tree.hpp"
#include "io/text_file.hpp"

namespace cpabe::ops {
namespace {

template <class Tag>
Tag tag_from(std::string_view hex) {
  Tag tag{};
  std::copy_n(hex.begin(), std::min(hex.size(), tag.size()), tag.begin());
  return tag;
}

}  // namespace

const SyncLog::Directory& SyncLog::directory_of(const std::string& file) {
  const std::string given = os::directory_of(file);
  const auto [found, is_new] = directories_.try_emplace(given);
  Directory& directory = found->second;
  if (!is_new) return directory;
  directory.real = os::resolved_as_far_as_it_exists(given);
  std::optional<std::string> root = nearest_directory_with_rules(directory.real);
  if (!root && !named_root_.empty() && os::path_below(named_root_, directory.real))
    root = named_root_;
  if (!root) return directory;
  directory.tree = &trees_[*root];
  const Digest name = Transcript("tree-path").text(*root).digest();
  directory.tree->path =
      os::join(state_directory_.value(), "trees/" + to_hex(ByteView(name).first(16)) + ".log");
  return directory;
}

SyncLog::Tag SyncLog::key_of(const Pair& pair) {
  Transcript transcript("sync-pair");
  for (const std::string& path : {pair.plaintext, pair.encrypted}) {
    transcript.text(directory_of(path).real).text(os::name_of(path));
  }
  return tag_from<Tag>(to_hex(transcript.digest()));
}

SyncLog::Entry SyncLog::entry_for(const format::Header& header, const os::Status& plaintext) {
  Transcript state("sync-state");
  state.number(plaintext.id.inode).number(plaintext.size);
  state.number(plaintext.modified.count())
      .number(std::max(plaintext.modified.count(), plaintext.changed.count()));
  return {tag_from<Tag>(contents_id(header)), tag_from<Tag>(to_hex(state.digest()))};
}

// The newline comes first, so that a torn line spoils no other.
std::string SyncLog::line_for(const Tag& key, const Entry& entry) {
  std::string line(1, '\n');
  for (const Tag& tag : {key, entry.contents, entry.state}) line.append(tag.data(), tag.size());
  return line;
}

void SyncLog::read(OfTree& tree) {
  auto& entries = tree.entries.emplace();
  if (!os::status_of(tree.path)) return;
  io::InputFile file(tree.path);
  const std::string text = io::read_all(file, std::size_t{1} << 30).value_or("");
  constexpr std::size_t size = sizeof(Tag);
  for (const std::string_view line : split(text, '\n')) {
    ++tree.lines;
    if (line.size() != 3 * size) continue;
    entries[tag_from<Tag>(line)] = {tag_from<Tag>(line.substr(size)),
                                    tag_from<Tag>(line.substr(2 * size))};
  }
}

void SyncLog::open_for_appending(OfTree& tree) {
  constexpr std::size_t spare_lines = 1000;
  os::make_directories(os::directory_of(tree.path), 0700);
  if (tree.entries && tree.lines > 2 * tree.entries->size() + spare_lines) {
    std::string latest;
    for (const auto& [key, entry] : *tree.entries) latest += line_for(key, entry);
    io::write_file(tree.path, bytes_of(latest), {.secret = true, .replace = true});
  }
  tree.appending = os::open_file(tree.path, os::Open::to_append);
  if (!tree.appending) throw os::system_failure("open", tree.path);
}

LastSync SyncLog::find(const Pair& pair, const format::Header& header,
                       const os::Status& plaintext) {
  const std::lock_guard lock(mutex_);
  OfTree* const tree = state_directory_ ? directory_of(pair.plaintext).tree : nullptr;
  if (tree == nullptr) return {};
  if (!tree->entries) read(*tree);
  const auto found = tree->entries.value().find(key_of(pair));
  if (found == tree->entries.value().end()) return {true};
  const Entry now = entry_for(header, plaintext);
  // Where times are whole seconds, a change may have left them as they were.
  return {true, true, found->second.contents == now.contents,
          found->second.state == now.state && plaintext.changed.nanoseconds != 0};
}

void SyncLog::note(const Context& context, const Pair& pair, const format::Header& header,
                   const os::Status& plaintext) {
  const std::lock_guard lock(mutex_);
  OfTree* const tree = state_directory_ ? directory_of(pair.plaintext).tree : nullptr;
  if (tree == nullptr || tree->has_failed) return;
  const Tag key = key_of(pair);
  const Entry entry = entry_for(header, plaintext);
  if (tree->entries && std::exchange((*tree->entries)[key], entry) == entry) return;
  try {
    if (!tree->appending) open_for_appending(*tree);
    os::write_all(tree->appending.get(), bytes_of(line_for(key, entry)), tree->path);
  } catch (const Error& error) {
    tree->has_failed = true;
    // The output has its name by now, so this must not fail the file, even if the run is strict.
    context.on_warning(Error(Reason::sync_not_noted, error.what()).about(error.subject()));
  }
}

}  // namespace cpabe::ops
