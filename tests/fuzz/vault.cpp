// A vault that a stranger has made, in memory: its revisions, its parts' entries, and an object.
#include <map>

#include "base/text.hpp"
#include "core/encryption.hpp"
#include "core/vault/selection.hpp"
#include "core/vault/view.hpp"
#include "files/loading.hpp"
#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {
namespace {

class VaultInMemory final : public ops::VaultStorage {
 public:
  ops::Strings names_in(const std::string& folder) override {
    ops::Strings names;
    for (const auto& [file, bytes] : files) {
      if (format::lies_below(file, folder)) names.push_back(file.substr(folder.size() + 1));
    }
    return names;
  }

  std::unique_ptr<io::Source> open(const std::string& file) override {
    const auto found = files.find(file);
    return found != files.end() ? std::make_unique<MemorySource>(found->second, true) : nullptr;
  }

  std::string shown(const std::string& file) const override { return "vault/" + file; }

  std::map<std::string, Bytes> files;
};

// With an authentic header, which takes the one capsule of the whole run.
Bytes part_with(ByteView plaintext) {
  static const Secret file_key = random_secret();
  static const format::Header header = [] {
    ops::Recipients recipients;
    recipients.add_as_it_is(ops::load_public_key(sample_path("waters/bn254/public.json")), "public",
                            {});
    recipients = recipients.with_policies(context(), std::array{ops::PolicyText{"legal"}});
    format::Header made{format::PayloadFormat::fresh(false, false, true),
                        recipients.plan(context())};
    made.payload.holds = format::Holds::vault_part;
    recipients.fill(made.stanzas, file_key);
    return made;
  }();
  MemorySink file;
  file.write(header.write(file_key));
  io::BytesSource in(plaintext);
  format::Payload(header.payload, file_key).encrypting(in, file, 0).run();
  return file.bytes;
}

void promise_one_spelling(ByteView plaintext) {
  SecretBytes entries, again;
  std::uint64_t count = 0;
  format::EntryReader reader(plaintext);
  for (; reader.next(); ++count) format::append_entry(entries, reader.entry());
  format::append_part_start(again, reader.vault(), count);
  append(again, entries);
  promise(std::ranges::equal(again, plaintext), "a part has one spelling");
}

void read_file(VaultInMemory& vault, const ops::VaultView& view, const ops::VaultEntry& file,
               ByteView contents) {
  MemorySink object, whole, sought;
  io::BytesSource in(contents);
  format::write_object(file, 1, in, object, nullptr);
  vault.files[format::object_file(format::object_name(file))] = object.bytes;
  const bool is_listed =
      file.size == contents.size() && file.digest == format::BlockDigest::of(contents);
  promise(accepts([&] { view.writing(file, whole).run(); }) == is_listed,
          "only the listed contents pass");
  promise(whole.bytes.size() <= file.size, "an object gives no more than its entry says");
  const bool seeks = accepts([&] { io::copy(*view.open(file), sought); });
  promise(!is_listed || (seeks && sought.bytes == whole.bytes), "seeking reads the same");
}

void read_vault(VaultInMemory& vault, ByteView contents) {
  const ops::VaultView view(context(), vault, sample_keys(), {});
  std::string last;
  std::set<std::string, std::less<>> directories;
  std::size_t files = 0;
  ops::VaultSelection(view, {}).visit_with_directories(
      [&](const ops::VaultEntry& entry, const ops::OpenedPart& part) {
        promise(format::comes_before(last, entry.path), "each path comes once, in order");
        last = entry.path;
        for (const std::string_view name : split(last, '/'))
          promise(!name.empty() && name != "." && name != "..", "no path leaves the top");
        const std::size_t slash = last.rfind('/');
        promise(slash == last.npos || directories.contains(last.substr(0, slash)),
                "an entry lies in a directory, and never below a link");
        if (entry.is_directory()) directories.insert(last);
        to_line(ops::facts_about(entry, part.policy));
        ops::governs_other_files(last);
        if (entry.is_file() && files++ < 4) read_file(vault, view, entry, contents);
      },
      [](const std::string&, const Error& error) { accepts([&] { throw Error(error); }); });
}

}  // namespace

// An input is pieces with <next> between them: every object's contents, and then revisions, which
// begin with a brace, and the entries of parts. One more revision lists those parts.
void fuzz_vault(ByteView input) {
  constexpr std::string_view separator = "<next>";
  constexpr std::size_t most_pieces = 5;
  std::vector<ByteView> pieces;
  for (std::size_t end = 0; end != std::string::npos && pieces.size() < most_pieces;) {
    end = text_of(input).find(separator);
    pieces.push_back(input.first(std::min(end, input.size())));
    if (end != std::string::npos) input = input.subspan(end + separator.size());
  }
  VaultInMemory vault;
  format::Revision last{{most_pieces}};
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    if (text_of(pieces[i]).starts_with('{')) {
      append(vault.files[format::RevisionName{i}.file()], pieces[i]);
      last.follows = {{i}};
      continue;
    }
    Bytes plaintext(last.vault.size());
    append(plaintext, pieces[i]);
    if (!accepts([&] { promise_one_spelling(plaintext); })) continue;
    const format::VaultId name{static_cast<std::uint8_t>(i)};
    format::PartDigest digest;
    digest.write(vault.files[format::part_file(name)] = part_with(plaintext));
    last.parts.push_back({name, digest.finish()});
  }
  if (!last.parts.empty()) append(vault.files[last.name.file()], bytes_of(last.to_text()));
  const bool is_read = accepts([&] { read_vault(vault, pieces[0]); });
  promise(is_read || last.parts.empty() || !last.follows.empty(), "sound parts are read");
}

}  // namespace cpabe::fuzz
