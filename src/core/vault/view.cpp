#include "core/vault/view.hpp"

#include <utility>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "platform/services.hpp"

namespace cpabe::ops {
namespace {

class PartSink final : public io::Sink {
 public:
  explicit PartSink(SecretBytes& bytes) : bytes_(bytes) {}

  // It has room for as much as was stored when the file was opened.
  void write(ByteView piece) override {
    if (piece.size() > bytes_.capacity() - bytes_.size()) throw part_not_as_listed();
    append(bytes_, piece);
  }

 private:
  SecretBytes& bytes_;
};

// Says which file an object's damage concerns. It lets any other error pass.
void explain_damage(const VaultStorage& storage, const VaultEntry& file, const Error& error) {
  if (exit_code_for(error) != exit_damaged) return;
  const std::string shown = storage.shown(format::object_file(format::object_name(file)));
  throw Error(Reason::object_damaged, "its object " + shown + ": " + error.what())
      .about(printable(file.path))
      .with_values({shown});
}

std::unique_ptr<io::Source> open_object(VaultStorage& storage, const VaultEntry& file) try {
  const std::string name = format::object_file(format::object_name(file));
  auto object = storage.open(name);
  if (!object) {
    throw Error(Reason::not_arrived, "its object " + storage.shown(name) + " has not arrived yet")
        .about(printable(file.path));
  }
  const auto wanted = format::object_size(file);
  const std::uint64_t size = object->remaining().value_or(0);
  if (wanted && size != *wanted) {
    throw format::PayloadDamage(size < *wanted ? "cut short, or not all of it has arrived yet"
                                               : "damaged: it is larger than its entry says");
  }
  return object;
} catch (const Error& error) {
  explain_damage(storage, file, error);
  throw;
}

Flow reading(const VaultStorage& storage, const VaultEntry& file,
             const std::shared_ptr<io::Source>& object, io::Sink& out) {
  return format::reading_object(file, *object, out)
      .keeping(object)
      .on_error([&](const Error& error) { explain_damage(storage, file, error); });
}

// All readers know an entry's key, so only the digest is the signer's. And the storage can change
// between two readings, so what is released comes from the copy that was checked.
Flow checking_copy(VaultStorage& storage, const VaultEntry& file, os::Spool& copy) {
  static io::NullSink nowhere;
  const std::shared_ptr<io::Source> object = open_object(storage, file);
  return reading(storage, file, std::make_shared<io::TeeSource>(*object, copy), nowhere)
      .keeping(object);
}

Error claimed_twice(const std::string& path) {
  return Error(Reason::part_damaged, "is listed in more than one part").about(printable(path));
}

VaultEntry require_file(VaultEntry entry) {
  if (entry.is_file()) return entry;
  throw Error(
      Reason::invalid,
      entry.is_directory() ? "is a directory" : "is a symbolic link to " + in_quotes(entry.target),
      "name a regular file")
      .about(printable(entry.path));
}

Digest digest_of_path(const std::string& path) { return Transcript("path").text(path).digest(); }

}  // namespace

OpenedPart::OpenedPart(const Context& context, VaultStorage& storage, Keyring& keys,
                       const std::optional<format::VaultId>& vault, const format::ListedPart& part,
                       const VaultOptions& options, std::uint64_t& room) {
  const std::string file = format::part_file(part.name);
  Context own = context;
  own.on_warning = [&](const Error& warning) {
    context.on_warning(warning.about(storage.shown(file)));
  };
  try {
    const auto stored = open_arrived(storage, file);
    const std::uint64_t size = stored->remaining().value_or(0);
    format::PartDigest digest;
    io::TeeSource hashed(*stored, digest);
    Decryption decryption(own, keys, hashed,
                          {.test = options.checks_rows,
                           .signers = options.signers,
                           .binding = {format::Holds::vault_part}});
    // So the work and the memory are bounded by what is stored.
    if (decryption.header().payload.compressed) throw malformed("a part is never compressed");
    if (size > room) {
      throw malformed("the parts are past the limit of " + size_in_words(format::max_listed_bytes));
    }
    room -= size;
    contents.reserve(static_cast<std::size_t>(size));
    PartSink sink(contents);
    decryption.write(sink);
    if (digest.finish() != part.digest) throw part_not_as_listed();
    format::EntryReader entries(contents);
    if (vault && entries.vault() != *vault)
      throw Error(Reason::part_damaged, "is a part of another vault");
    while (entries.next()) continue;
    protection = Protection::of(decryption.header());
    policy = policy_of_part(protection.access);
    signer = decryption.signer();
  } catch (const Error& error) {
    if (!error.subject().empty() || exit_code_for(error) == exit_denied) throw;
    throw fault_of_part(error, storage.shown(file));
  }
}

Flow reading_entry(VaultStorage& storage, const VaultEntry& file, io::Sink& out) {
  return reading(storage, file, open_object(storage, file), out);
}

std::unique_ptr<format::SeekableObject> open_entry(VaultStorage& storage, const VaultEntry& file) {
  return std::make_unique<format::SeekableObject>(file, open_object(storage, file));
}

VaultView::VaultView(const Context& context, VaultStorage& storage, Keyring& keys,
                     VaultOptions options)
    : storage_(storage), options_(std::move(options)), history_(storage) {
  open_parts(context, keys);
  // A writer removes the old parts once it has written a new revision.
  constexpr int most_tries = 4;
  for (int tries = 1;
       !faults_.empty() && tries < most_tries && revisions_in(storage) != history_.revisions;
       ++tries) {
    history_ = VaultHistory(storage);
    open_parts(context, keys);
  }
  if (!parts_.empty()) return;
  if (!faults_.empty()) throw Error(faults_[0]);
  if (denials_.empty())
    throw Error(Reason::part_damaged, "its revision lists no part").about(storage.shown());
  // That a key is revoked or has expired says more than what it lacks for some other part.
  const auto lapse = std::ranges::find_if(denials_, [](const Error& denial) {
    return denial.reason() == Reason::key_is_revoked || denial.reason() == Reason::key_has_expired;
  });
  const Error& denial = lapse != denials_.end() ? *lapse : denials_[0];
  throw Error(denial.reason(),
              (denials_.size() == 1 ? "" : "none of its parts opens; for one of them, ") +
                  std::string(denial.what()),
              denial.advice())
      .with_detail(denial.detail())
      .with_values(denial.values())
      .about(storage.shown());
}

void VaultView::open_parts(const Context& context, Keyring& keys) {
  parts_.clear();
  denied_.clear();
  faults_.clear();
  denials_.clear();
  const format::Revision& revision = history_.current();
  std::uint64_t room = format::max_listed_bytes;
  for (const format::ListedPart& part : revision.parts) {
    try {
      parts_.emplace_back(context, storage_, keys, revision.vault, part, options_, room);
    } catch (const Error& error) {
      const bool is_denial = exit_code_for(error) == exit_denied;
      (is_denial ? denials_ : faults_).push_back(error);
      if (is_denial) denied_.push_back(part);
    }
  }
}

void VaultView::visit(const Visit& visit, const Contested& contested) const {
  std::vector<format::EntryReader> readers;
  readers.reserve(parts_.size());
  std::vector<std::size_t> heap, claims;
  const auto is_later = [&](std::size_t a, std::size_t b) {
    const std::string &own = readers[a].entry().path, &other = readers[b].entry().path;
    return own == other ? a > b : format::comes_before(other, own);
  };
  for (const OpenedPart& part : parts_) {
    claims.push_back(readers.size());
    readers.emplace_back(part.contents);
  }
  while (true) {
    for (const std::size_t index : claims) {
      if (!readers[index].next()) continue;
      heap.push_back(index);
      std::ranges::push_heap(heap, is_later);
    }
    if (heap.empty()) return;
    const std::string& path = readers[heap.front()].entry().path;
    for (claims.clear(); !heap.empty() && readers[heap.front()].entry().path == path;) {
      std::ranges::pop_heap(heap, is_later);
      claims.push_back(heap.back());
      heap.pop_back();
    }
    const auto is_directory = [&](std::size_t index) {
      return readers[index].entry().is_directory();
    };
    const auto taken =
        claims.size() == 1 ? claims.begin() : std::ranges::find_if(claims, is_directory);
    if (claims.size() > 1 && !std::ranges::all_of(claims, is_directory))
      contested(path, claimed_twice(path));
    if (taken != claims.end()) visit(readers[*taken].entry(), parts_[*taken]);
  }
}

Error VaultView::not_found(const std::string& path) const {
  return Error(Reason::not_in_vault, "is not among what the keys open in " + storage_.shown())
      .about(path.empty() ? "''" : printable(path));
}

VaultEntry VaultView::seek_file(const std::string& path) const {
  std::optional<VaultEntry> found;
  visit(
      [&](const VaultEntry& entry, const OpenedPart&) {
        if (entry.path == path) found = entry;
      },
      [&](const std::string& claimed, const Error& error) {
        if (claimed == path) throw Error(error);
      });
  if (!found) throw not_found(path);
  return require_file(std::move(*found));
}

VaultEntry VaultView::find_file(const std::string& path) const {
  std::call_once(indexed_, [&] {
    visit(
        [&](VaultEntry entry, const OpenedPart&) {
          const Digest key = digest_of_path(std::exchange(entry.path, {}));
          by_path_.try_emplace(key, std::move(entry));
        },
        [&](const std::string& claimed, const Error&) { by_path_[digest_of_path(claimed)]; });
  });
  const auto found = by_path_.find(digest_of_path(path));
  if (found == by_path_.end()) throw not_found(path);
  if (!found->second) throw claimed_twice(path);
  VaultEntry entry = found->second.value();
  entry.path = path;
  return require_file(std::move(entry));
}

Flow VaultView::writing(const VaultEntry& file, io::Sink& out) const {
  if (!options_.signers) return writing_unnamed(file, out);
  const std::shared_ptr<os::Spool> copy = os::new_spool();
  return checking_copy(storage_, file, *copy).then([copy, &file, &out] {
    format::reading_object(file, *copy, out).run();
  });
}

std::unique_ptr<format::SeekableObject> VaultView::open(const VaultEntry& file) const {
  if (!options_.signers) return open_entry(storage_, file);
  std::unique_ptr<os::Spool> copy = os::new_spool();
  checking_copy(storage_, file, *copy).run();
  return std::make_unique<format::SeekableObject>(file, std::move(copy));
}

std::string time_of(const VaultEntry& entry) {
  using namespace std::chrono;
  constexpr sys_seconds first = sys_days(year(1) / 1 / 1),
                        last = sys_days(year(9999) / 12 / 31) + hours(24) - seconds(1);
  const sys_seconds time = std::clamp(sys_seconds(seconds(entry.seconds)), first, last);
  const year_month_day date(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  const auto digits = [](std::int64_t number, std::int64_t above = 100) {
    return std::to_string(above + number).substr(1);
  };
  return digits(static_cast<int>(date.year()), 10'000) + "-" +
         digits(static_cast<unsigned>(date.month())) + "-" +
         digits(static_cast<unsigned>(date.day())) + "T" + digits(clock.hours().count()) + ":" +
         digits(clock.minutes().count()) + ":" + digits(clock.seconds().count()) + "Z";
}

Json facts_about(const VaultEntry& entry, const std::string& policy) {
  Json facts = {{"path", entry.path},
                {"type", entry.is_file()        ? "file"
                         : entry.is_directory() ? "directory"
                                                : "link"},
                {"size", entry.size},
                {"modified", time_of(entry)},
                {"policy", policy}};
  if (!entry.target.empty()) facts["target"] = entry.target;
  if (!is_utf8(entry.path)) facts["path_base64"] = to_base64(bytes_of(entry.path));
  if (!is_utf8(entry.target)) facts["target_base64"] = to_base64(bytes_of(entry.target));
  return facts;
}

}  // namespace cpabe::ops
