#include "admin/readers.hpp"

#include <map>

#include "base/text.hpp"
#include "files/io/input_file.hpp"
#include "files/io/walk.hpp"
#include "files/vault/directory.hpp"
#include "files/vault/whole.hpp"
#include "format/age/age_header.hpp"
#include "format/container/ciphertext.hpp"
#include "format/stanza/identities.hpp"
#include "format/stored_values.hpp"

namespace cpabe::ops {
namespace {

// Files of one policy differ in their dates and revocations, so a tree may have thousands of kinds
// of access. All the keys are tried once for each policy, and then only those that satisfy it.
class ReaderGrouping {
 public:
  explicit ReaderGrouping(std::span<const policy::Credentials> keys) : keys_(keys) {}

  void add(const std::string& file, const FileAccess& access) {
    Transcript transcript("readers");  // only to keep the map's keys short
    for (const policy::Access& way : access.ways) {
      format::absorb(transcript, {format::to_json(way.policy), format::to_json(way.revoked),
                                  format::date_to_json(way.date)});
    }
    format::absorb(transcript, access.partners);
    for (const Digest& other : access.other_authorities) transcript.bytes(other);
    transcript.number(access.has_age_recipients ? 1 : 0);
    std::vector<std::string>*& files = known_[transcript.digest()];
    if (files == nullptr) files = &groups_[group_key_of(access)];
    files->push_back(file);
  }

  std::vector<ReaderGroup> finish() {
    std::vector<ReaderGroup> all;
    for (auto& [group, files] : groups_) {
      all.push_back({group.policies, group.other_authorities, group.has_age_recipients, group.keys,
                     std::move(files)});
    }
    return all;
  }

 private:
  using Positions = std::vector<std::size_t>;

  struct GroupKey {
    std::vector<std::string> policies;
    std::vector<Digest> other_authorities;
    bool has_age_recipients;
    Positions keys;

    friend auto operator<=>(const GroupKey&, const GroupKey&) = default;
  };

  GroupKey group_key_of(const FileAccess& access) {
    GroupKey group{{}, access.other_authorities, access.has_age_recipients, {}};
    std::vector<policy::Access> policies_alone;
    for (const policy::Access& way : access.ways) {
      const std::vector<std::string>& partners = access.partners[group.policies.size()];
      group.policies.push_back(
          to_string(way.policy) +
          (partners.empty() ? "" : "  (with a key from " + joined(partners, " and from ") + ")"));
      policies_alone.push_back({way.policy});
    }
    // A forged policy may print like another, so this goes by what is stored.
    Json stored = Json::array();
    for (const policy::Access& way : access.ways) stored.push_back(format::to_json(way.policy));
    const auto [satisfying, is_new] = satisfying_.try_emplace(to_line(stored));
    if (is_new) {
      Opens satisfies(policies_alone);
      for (std::size_t i = 0; i < keys_.size(); ++i) {
        if (satisfies(keys_[i])) satisfying->second.push_back(i);
      }
    }
    Opens opens(access.ways);
    for (const std::size_t i : satisfying->second) {
      if (opens(keys_[i])) group.keys.push_back(i);
    }
    return group;
  }

  std::span<const policy::Credentials> keys_;
  std::map<std::string, Positions> satisfying_;
  std::map<GroupKey, std::vector<std::string>> groups_;
  std::map<Digest, std::vector<std::string>*> known_;
};

// By its contents, since an encrypted file may have any name. One that is named like ours but is
// not, or that cannot be read, is tried as well, so that it is reported.
bool is_worth_reading(const os::Path& path, const os::Status& status) {
  if (!status.is_regular()) return false;
  if (path.text().ends_with(ciphertext_suffix)) return true;
  io::InputFile file(path);
  io::Lookahead source(file);
  return is_ciphertext(format::identify(source.peek(format::identifying_bytes))) ||
         format::peek_age_header(source);
}

}  // namespace

FileAccess FileAccess::read(const os::Path& path, const Digest& authority) {
  return concerning(io::InputFile::shown(path.text()), [&] {
    io::InputFile file(path);
    io::Lookahead source(file);
    FileAccess access;
    std::vector<format::Stanza> stanzas;
    if (auto age = format::peek_age_header(source)) {
      stanzas = std::move(age->stanzas);
      access.has_age_recipients = !age->other_types.empty();
    } else {
      stanzas = format::CiphertextReader(source).header().contents().stanzas;
    }
    std::vector<Digest>& others = access.other_authorities;
    for (const format::Stanza& stanza : format::join_identities(stanzas)) {
      if (const format::Clause* const own = stanza.clause_of(authority)) {
        access.ways.push_back(own->access);
        std::vector<std::string>& labels = access.partners.emplace_back();
        for (const format::Clause& clause : stanza.clauses) {
          if (&clause != own) labels.push_back(clause.label);
        }
        continue;
      }
      for (const Digest& other : stanza.authorities()) {
        if (std::ranges::count(others, other) == 0) others.push_back(other);
      }
    }
    return access;
  });
}

bool Opens::operator()(const policy::Credentials& key) {
  return std::ranges::any_of(ways_,
                             [&](policy::Admission& way) { return way.judge(key).admits(); });
}

TreeReaders readers_of_tree(const std::string& path, const Digest& authority,
                            std::span<const policy::Credentials> keys,
                            const std::function<void(const Error&)>& fail) {
  TreeReaders readers;
  ReaderGrouping grouping(keys);
  const auto add_vault = [&](const std::string& vault) {
    for (const std::string& part : parts_of_vault(vault))
      grouping.add(part, FileAccess::read(part, authority));
  };
  const auto visit = [&](const os::Path& file, const std::string& /*relative*/,
                         const os::Status& status) {
    if (status.is_directory() && !is_vault(file)) return true;
    if (status.is_directory()) {
      add_vault(file.text());
    } else if (concerning(printable(file.text()), [&] { return is_worth_reading(file, status); })) {
      grouping.add(file.text(), FileAccess::read(file, authority));
    } else {
      ++readers.other_files;
    }
    return false;
  };
  const auto status = path == "-" ? std::nullopt : os::status_of(path);
  if (status && status->is_directory() && is_vault(path)) {
    add_vault(path);
  } else if (status && status->is_directory()) {
    io::Walker().walk({path, status->id}, visit, fail);
  } else {
    grouping.add(path, FileAccess::read(path, authority));
  }
  readers.groups = grouping.finish();
  return readers;
}

}  // namespace cpabe::ops
