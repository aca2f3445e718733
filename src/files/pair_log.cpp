#include "files/pair_log.hpp"

#include "base/base64.hpp"
#include "base/text.hpp"

namespace cpabe::ops {
namespace {

using Tag = PairLog::Tag;

// Enough to know an old version when Git brings it back.
constexpr std::size_t most_kept_of_a_pair = 32;

// Reads a tag from the start of the text, and removes it from there.
Tag take_tag(std::string_view& text) {
  Tag tag{};
  if (!text.starts_with('_')) std::copy_n(text.begin(), tag.size(), tag.begin());
  text.remove_prefix(tag.size());
  return tag;
}

std::string short_name(const Digest& digest) { return to_hex(ByteView(digest).first(16)); }

}  // namespace

std::string identity_of_directory(const std::string& real_path) {
  const os::Birth birth = os::birth_of(real_path);
  // Without a time of birth, an inode may be another directory's by now.
  return short_name(birth.time == 0
                        ? Transcript("directory-path").text(real_path).digest()
                        : Transcript("directory").number(birth.inode).number(birth.time).digest());
}

Tag PairLog::tag_of(const Digest& digest) {
  const std::string hex = short_name(digest);
  std::string_view rest = hex;
  return take_tag(rest);
}

PairLog::PairLog(Memory& memory, std::string root)
    : memory_(memory), root_(std::move(root)), name_("pairs/" + identity_of_directory(root_)) {}

// The newline comes first and a dot last, so that a torn line is ignored and spoils no other.
std::string PairLog::Line::text() const {
  std::string line = agreement.has_ended ? "\n-" : "\n=";
  for (const Tag& tag : {agreement.contents, agreement.state, agreement.file, agreement.place}) {
    tag == Tag() ? line.append(tag.size(), '_') : line.append(tag.data(), tag.size());
  }
  return line + to_base64(bytes_of(key)) + ".";
}

std::string PairLog::key_of(const Pair& pair) const {
  return os::path_from(root_, pair.plaintext) + '\0' + os::path_from(root_, pair.encrypted);
}

Pair PairLog::pair_of(const std::string& key) const {
  const std::vector<std::string_view> both = split(key, '\0');
  const std::string encrypted = os::join(root_, both.back());
  return {os::join(root_, both[0]),
          both.back().starts_with("..") ? os::without_dots(encrypted) : encrypted};
}

void PairLog::take(Line line) {
  by_pair_[line.key].push_back(lines_.size());
  if (!line.agreement.has_ended) {
    by_contents_[line.agreement.contents] = by_file_[line.agreement.file] = lines_.size();
  }
  lines_.push_back(std::move(line));
}

void PairLog::take_lines(std::string_view text) {
  for (std::string_view line : split(text, '\n')) {
    if (line.size() < 4 * sizeof(Tag) + 2 || !line.ends_with('.')) continue;
    const bool has_ended = line[0] == '-';
    line = line.substr(1, line.size() - 2);
    const Agreement agreement{take_tag(line), take_tag(line), take_tag(line), take_tag(line),
                              has_ended};
    if (const auto key = from_base64(line)) take({std::string(text_of(*key)), agreement});
  }
}

void PairLog::read_new_lines() {
  const std::string text = memory_.read(name_, bytes_read_).value_or("");
  take_lines(text);
  bytes_read_ += text.size();
  if (std::exchange(is_read_, true)) return;
  std::size_t needed = 0;
  for (const auto& entry : by_pair_) needed += std::min(entry.second.size(), most_kept_of_a_pair);
  if (lines_.size() > 2 * needed + 1000) compact();
}

void PairLog::compact() {
  memory_.change(name_, [&](const Memory::Entry& now) {
    std::string text;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const std::vector<std::size_t>& own = by_pair_.at(lines_[i].key);
      if (i >= own[own.size() - std::min(own.size(), most_kept_of_a_pair)])
        text += lines_[i].text();
    }
    // Another run may have added to it, or have done this first.
    if (!now || now->size() != bytes_read_) return now;
    bytes_read_ = text.size();
    return Memory::Entry(text);
  });
}

// Version 0.2.0 kept a log for the path of each tree, with a hash in place of each pair's paths.
std::optional<PairLog::Agreement> PairLog::in_old_log(const Pair& pair) {
  if (!old_log_) {
    old_log_.emplace();
    const std::string name = "trees/" + short_name(Transcript("tree-path").text(root_).digest()) +
                             ".log",
                      text = memory_.read(name).value_or("");
    for (std::string_view line : split(text, '\n')) {
      if (line.size() != 3 * sizeof(Tag)) continue;
      const Tag key = take_tag(line);
      (*old_log_)[key] = {take_tag(line), take_tag(line)};
    }
  }
  if (old_log_->empty()) return std::nullopt;
  Transcript key("sync-pair");
  for (const std::string& path : {pair.plaintext, pair.encrypted})
    key.text(os::directory_of(path)).text(os::name_of(path));
  const auto found = old_log_->find(tag_of(key.digest()));
  if (found == old_log_->end()) return std::nullopt;
  add(pair, found->second);
  return found->second;
}

std::optional<PairLog::Agreement> PairLog::last(const Pair& pair, const Tag& place) {
  if (!is_read_) read_new_lines();
  const auto found = by_pair_.find(key_of(pair));
  if (found == by_pair_.end()) return in_old_log(pair);
  for (auto i = found->second.rbegin(); i != found->second.rend() && place != Tag(); ++i) {
    const Agreement& agreement = lines_[*i].agreement;
    if (agreement.has_ended || agreement.place == place) return agreement;
  }
  return lines_[found->second.back()].agreement;
}

bool PairLog::has_ever_had(const Pair& pair, const Tag& contents) {
  const auto found = by_pair_.find(key_of(pair));
  return found != by_pair_.end() && std::ranges::any_of(found->second, [&](std::size_t i) {
           return lines_[i].agreement.contents == contents;
         });
}

std::optional<PairLog::Agreement> PairLog::last_on(const Tag& contents) {
  const auto found = by_contents_.find(contents);
  return found != by_contents_.end() ? std::optional(lines_[found->second].agreement)
                                     : std::nullopt;
}

std::optional<Pair> PairLog::last_pair_of(const Tag& file) {
  const auto found = file == Tag() ? by_file_.end() : by_file_.find(file);
  return found != by_file_.end() ? std::optional(pair_of(lines_[found->second].key)) : std::nullopt;
}

std::vector<Pair> PairLog::pairs() {
  if (!is_read_) read_new_lines();
  std::vector<Pair> all;
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    if (by_pair_.at(lines_[i].key).back() == i) all.push_back(pair_of(lines_[i].key));
  }
  return all;
}

void PairLog::add(const Pair& pair, const Agreement& agreement) {
  Line line{key_of(pair), agreement};
  memory_.append(name_, line.text());
  if (is_read_) take(std::move(line));
}

}  // namespace cpabe::ops
