// The temporary names of new files, on every system.
#include "platform/new_file.hpp"

#include "base/text.hpp"
#include "base/transcript.hpp"
#include "platform/back_end.hpp"

namespace cpabe::os {
namespace {

constexpr std::string_view temporary_prefix = ".cpabe-tmp-";
constexpr std::size_t digest_bytes = 8, random_bytes = 6;

}  // namespace

Path back_end::temporary_path_for(const Path& path, bool is_unique) {
  const Digest digest = Transcript("temporary-name").text(name_of(path.text())).digest();
  std::string name = std::string(temporary_prefix) + to_hex(ByteView(digest).first(digest_bytes));
  if (is_unique) {
    std::array<std::uint8_t, random_bytes> random;
    fill_random(random);
    name += "-" + to_hex(random);
  }
  return path.beside(join(directory_of(path.text()), name));
}

// Someone's own file may have the prefix, and must not be swept away.
bool NewFile::is_temporary_name(std::string_view name) {
  if (!name.starts_with(temporary_prefix)) return false;
  name.remove_prefix(temporary_prefix.size());
  return name.find_first_not_of("0123456789abcdef-") == name.npos &&
         (name.size() == 2 * digest_bytes || name.size() == 2 * (digest_bytes + random_bytes) + 1);
}

void NewFile::sweep_for(const Path& path) {
  back_end::remove_if_abandoned(back_end::temporary_path_for(path));
}

void NewFile::sweep(const std::string& directory) {
  if (!may_read(join(directory, ".")) || !may_write(join(directory, "."))) return;
  for (const std::string& name : names_in(directory)) {
    if (is_temporary_name(name)) back_end::remove_if_abandoned(join(directory, name));
  }
}

void NewFile::claim_temporary_name(const std::function<bool(const Path&)>& create) {
  const HoldInterrupts hold;
  Path name = back_end::temporary_path_for(path_);
  while (!create(name)) {
    if (errno != EEXIST) throw system_failure("create", path_.text());
    // Another run is writing the same output, or another user owns the name.
    name = back_end::temporary_path_for(path_, true);
  }
  temporary_.emplace(name);
}

}  // namespace cpabe::os
