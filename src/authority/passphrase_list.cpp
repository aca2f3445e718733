#include "authority/passphrase_list.hpp"

#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "format/file_kind.hpp"
#include "policy/value.hpp"

namespace cpabe::authority {

using format::passphrase_heading;

std::string passphrase_list_beside(const std::string& directory) {
  const std::string path = os::status_of(directory) && os::name_of(directory).starts_with('.')
                               ? os::resolved(directory)
                               : directory;
  return path.substr(0, path.find_last_not_of('/') + 1) + ".passphrases.csv";
}

void check_passphrase_file(const std::string& path) {
  io::OutputFile::check(path, true);
  if (!os::link_status_of(path)) return;
  io::InputFile file(path, true);
  Bytes start(passphrase_heading.size() - 1);
  if (file.read(start) == start.size() && passphrase_heading.starts_with(text_of(start))) return;
  throw Error(Reason::not_a_passphrase_list, "already exists, and is not a list of passphrases")
      .about(printable(path));
}

void store_passphrases(const std::string& path, std::span<const ListedPassphrase> listed) {
  if (!os::status_of(path)) io::write_file(path, bytes_of(passphrase_heading), {.secret = true});
  io::InputFile file(path);
  const auto size = static_cast<std::uint64_t>(file.status().size);
  std::array<std::uint8_t, 1> last{};
  file.skip(size - 1);
  file.read(last);

  SecretBytes text(last[0] == '\n' ? 0 : 1, '\n');
  for (const auto& [owner, passphrase] : listed) {
    // write_word quotes in the same way as CSV.
    append(text, bytes_of(policy::write_word(owner.name.value_or("")) + "," +
                          std::to_string(owner.credentials.serial) + ","));
    append(text, passphrase.text);
    text.push_back('\n');
  }
  os::append_to_file(path, size, text);
}

}  // namespace cpabe::authority
