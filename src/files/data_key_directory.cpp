#include "files/data_key_directory.hpp"

#include "base/text.hpp"
#include "files/io/output_file.hpp"
#include "files/watching.hpp"
#include "io/text_file.hpp"

namespace cpabe::ops {
namespace {

std::string data_key_path(const std::string& directory, const std::string& id) {
  return os::join(directory, id + ".cpabe");
}

}  // namespace

DataKeyDirectory::DataKeyDirectory(const std::string& path)
    : as_given_(path), path_(lasting_path(path)) {
  if (path.empty() || (os::status_of(path_) && !os::is_directory(path_))) {
    throw Error(Reason::invalid, "is not a directory", "name a directory for the data keys")
        .about(path.empty() ? "''" : printable(path));
  }
}

void DataKeyDirectory::create() const {
  os::make_directories(path_);
  if (!os::may_write(path_)) throw os::system_failure("write in the directory", as_given_);
}

void DataKeyDirectory::put(const std::string& id, ByteView file) {
  io::write_file(data_key_path(path_, id), file, {});
}

std::optional<SecretBytes> DataKeyDirectory::get(const std::string& id) {
  const std::string path = data_key_path(path_, id);
  if (os::is_missing(path)) return std::nullopt;
  // Opening a pipe that someone has put there would wait for ever.
  io::InputFile file(os::resolved(path), true);
  return io::read_up_to(file, max_data_key_file);
}

std::function<bool()> DataKeyDirectory::watch(const std::string& id) const {
  const os::Path path = data_key_path(path_, id);
  return [path, seen = status_of(path)] { return !seen || !is_unchanged(seen, status_of(path)); };
}

std::string DataKeyDirectory::shown(const std::string& id) const {
  return printable(data_key_path(as_given_, id));
}

}  // namespace cpabe::ops
