// Writes the parts that have changed and a revision, and removes what that leaves unused.
#include "base/text.hpp"
#include "files/vault/mirror.hpp"
#include "format/container/ciphertext.hpp"
#include "format/vault/object.hpp"

namespace cpabe::ops::mirroring {
namespace {

using Items = std::vector<const Item*>;

bool is_listed(const Item& item) { return item.is_stored && !item.is_blocked; }

// The plaintext of a part: its items, and the directories above them.
class PartContents final : public io::Source {
 public:
  PartContents(const Mirror& mirror, const Items& items, std::uint64_t entries)
      : mirror_(mirror), rest_(items) {
    format::append_part_start(ready_, mirror.id, entries);
  }

  std::uint64_t entries_given() const { return entries_; }

  std::size_t read_some(MutableBytes out) override {
    if (given_ == ready_.size()) {
      ready_.clear();
      for (given_ = 0; !rest_.empty() && ready_.size() < format::chunk_size;
           rest_ = rest_.subspan(1))
        add_next();
    }
    const std::size_t count = std::min(out.size(), ready_.size() - given_);
    std::copy_n(ready_.data() + given_, count, out.data());
    given_ += count;
    return count;
  }

 private:
  void add_next() {
    const std::string_view path = rest_[0]->path;
    for (std::size_t end = path.find('/'); end != path.npos; end = path.find('/', end + 1)) {
      if (!format::lies_below(last_path_, path.substr(0, end))) add(directory(path.substr(0, end)));
    }
    add(*rest_[0]);
    last_path_ = path;
  }

  void add(const format::VaultEntry& entry) {
    format::append_entry(ready_, entry);
    ++entries_;
  }

  // A part whose entries there have all gone must not show whether the source has that directory.
  format::VaultEntry directory(std::string_view path) const {
    format::VaultEntry entry{.type = format::VaultEntry::Type::directory,
                             .mode = 0700,
                             .nanoseconds = rest_[0]->nanoseconds,
                             .seconds = rest_[0]->seconds};
    for (const Item* const item : rest_) {
      if (!format::lies_below(item->path, path)) break;
      if (!item->is_in_source) continue;
      entry = mirror_.directories.find(path)->second;
      break;
    }
    entry.path = path;
    return entry;
  }

  const Mirror& mirror_;
  std::span<const Item* const> rest_;
  std::string_view last_path_;
  SecretBytes ready_;
  std::size_t given_ = 0;
  std::uint64_t entries_ = 0;
};

// Takes an encrypted file, and hashes what follows its header.
class PayloadDigest final : public io::Sink {
 public:
  explicit PayloadDigest(std::size_t header_size) : to_skip_(header_size) {}

  void write(ByteView bytes) override {
    const std::size_t skipped = std::min(to_skip_, bytes.size());
    to_skip_ -= skipped;
    digest.write(bytes.subspan(skipped));
  }

  format::PartDigest digest;

 private:
  std::size_t to_skip_;
};

class Commit {
 public:
  explicit Commit(Mirror& mirror) : mirror_(mirror), by_part_(mirror.parts.size()) {}

  void run() {
    mark_blocked(mirror_);
    for (const Item* const item : mirror_.order) {
      if (is_listed(*item)) by_part_[item->part].push_back(item);
    }
    const bool follows_killed_run = mirror_.pending && !mirror_.pending->names().empty();
    std::vector<format::ListedPart> listed;
    for (std::size_t i = 0; i < by_part_.size(); ++i) {
      Part& part = mirror_.parts[i];
      if (by_part_[i].empty()) {
        part.listed.reset();
        continue;
      }
      update(part, by_part_[i]);
      listed.push_back(part.listed.value());
    }
    if (listed.empty()) return;  // every file has failed, and a vault has at least one part

    const VaultHistory& history = writer_.history();
    const format::Revision next = writer_.next(mirror_.id, listed);
    const bool is_new = history.heads.size() != 1 || history.needs_resolving() ||
                        !std::ranges::is_permutation(history.current().parts, listed);
    const bool has_changes = is_new || !mirror_.listing_is_current;
    if (auto& known = mirror_.vaults_here;
        mirror_.listings && known && !known->names().contains(mirror_.id))
      known->add({&mirror_.id, 1});
    if (has_changes) write_listing(is_new ? next.name : history.current().name);
    if (is_new) writer_.commit(next);
    remove_unused_parts(follows_killed_run);
    if (!has_changes) return;
    remove_unused_objects();
    if (mirror_.listings) mirror_.listings->remove_all_but(history.current().name);
    mirror_.listing_is_current = true;
  }

 private:
  void update(Part& part, const Items& items) {
    PartContents first_pass(mirror_, items, 0);
    format::BlockDigest hash;
    io::copy(first_pass, hash);
    // Padding adds at most an eighth, and a header is far smaller than the rest of this margin.
    if ((bytes_ += hash.size()) > format::max_listed_bytes / 4 * 3 ||
        (entries_ += first_pass.entries_given()) > format::max_vault_entries) {
      throw Error(Reason::invalid,
                  "is past a vault's limit of " + with_commas(format::max_vault_entries) +
                      " entries, or on the size of their names",
                  "divide it among several vaults")
          .about(printable(mirror_.request.source));
    }
    const Digest entries = hash.finish();
    if (part.listed && part.written.value().entries == entries) return;
    if (!part.recipients) {
      throw Error(Reason::gone_from_source,
                  "its entry " + in_quotes(items[0]->path, 300) + " cannot keep the policy " +
                      in_quotes(part.policy) + " under that authority, which no rule gives",
                  "to keep it, give it a rule that is no wider")
          .about(mirror_.vault->shown())
          .with_values({"unkept"});
    }
    Encryption encryption(mirror_.context, *part.recipients, form_of_parts(mirror_.request));
    PartContents contents(mirror_, items, first_pass.entries_given());
    PayloadDigest payload(encryption.header().checked_size());
    part.listed = writer_.add_part(new_part_name(), [&](io::Sink& file) {
      io::TeeSink both(file, payload);
      encryption.write(contents, both);
    });
    part.written = {part.listed.value().name, payload.digest.finish(), entries,
                    signer_of_parts(mirror_.request), encryption.header()};
  }

  // Enough for all the parts are recorded at once, which takes one sync.
  format::VaultId new_part_name() {
    if (spare_names_.empty()) {
      std::generate_n(std::back_inserter(spare_names_), by_part_.size(), format::random_vault_id);
      if (mirror_.pending) mirror_.pending->add(spare_names_);
    }
    const format::VaultId name = spare_names_.back();
    spare_names_.pop_back();
    return name;
  }

  // No revocation would ever reach a part that no revision lists.
  void remove_unused_parts(bool follows_killed_run) const {
    writer_.remove_superseded_parts(mirror_.own_parts);
    if (follows_killed_run) writer_.remove_leftovers();
    if (mirror_.pending) mirror_.pending->clear();
  }

  void write_listing(const format::RevisionName& name) const {
    if (!mirror_.listings) return;
    std::vector<const WrittenPart*> written;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < by_part_.size(); ++i) {
      places.push_back(written.size());
      if (!by_part_[i].empty()) written.push_back(&mirror_.parts[i].written.value());
    }
    mirror_.listings->write(name, written, [&](const Listings::Visit& visit) {
      for (const Item* const item : mirror_.order) {
        if (is_listed(*item)) visit(*item, places[item->part]);
      }
    });
  }

  // A blocked item's object stays, since its name may yet come free in this run.
  void remove_unused_objects() const {
    std::vector<format::VaultId> used, unused;
    for (const Item* const item : mirror_.order) {
      if (item->is_stored && item->is_file()) used.push_back(format::object_name(*item));
    }
    std::vector<format::VaultId>& own = mirror_.own_objects;
    std::ranges::sort(used);
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    std::ranges::set_difference(own, used, std::back_inserter(unused));
    for (const format::VaultId& name : unused) writer_.remove(format::object_file(name));
    std::erase_if(
        own, [&](const format::VaultId& name) { return std::ranges::binary_search(unused, name); });
  }

  Mirror& mirror_;
  VaultWriter& writer_ = *mirror_.writer;
  std::vector<Items> by_part_;
  std::vector<format::VaultId> spare_names_;
  std::uint64_t bytes_ = 0, entries_ = 0;
};

}  // namespace

void mark_blocked(Mirror& mirror) {
  Item* leaf = nullptr;  // the last that nothing before it has a claim on
  for (Item* const item : mirror.order) {
    item->is_blocked = false;
    if (!item->is_stored) continue;
    if (leaf == nullptr ||
        (item->path != leaf->path && !format::lies_below(item->path, leaf->path))) {
      leaf = item;
    } else {
      (leaf->is_in_source ? leaf : item)->is_blocked = true;
    }
  }
}

void commit(Mirror& mirror) { Commit(mirror).run(); }

}  // namespace cpabe::ops::mirroring
