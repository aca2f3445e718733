#include "files/io/walk.hpp"

#include "base/text.hpp"

namespace cpabe::io {
namespace {

Error replaced(const std::string& path) {
  return Error(Reason::changed_meanwhile,
               "is skipped, because the directory was moved or replaced during this run")
      .about(printable(path));
}

}  // namespace

std::shared_ptr<const os::Descriptor> Walker::open_directory(const Root& root,
                                                             const std::string& relative) {
  const std::lock_guard lock(mutex_);
  if (!last_ || last_root_ != root.id || !relative.starts_with(last_relative_)) {
    os::Descriptor top = os::open_file(root.path, os::Open::as_anchor);
    const auto status = top ? os::status_of(top.get()) : std::nullopt;
    if (!status) throw os::system_failure("read the directory", root.path);
    if (status->id != root.id) throw replaced(root.path);
    last_ = std::make_shared<os::Descriptor>(std::move(top));
    last_root_ = root.id;
    last_relative_.clear();
  }
  while (last_relative_.size() < relative.size()) {
    const std::size_t start = last_relative_.size(), end = relative.find('/', start);
    const std::string name = relative.substr(start, end - start);
    os::Descriptor next = open_file({name, last_}, os::Open::as_anchor_unless_link);
    if (!next) {
      const int code = errno;
      const std::string path = os::join(root.path, last_relative_ + name);
      throw code == ENOTDIR || code == ELOOP ? replaced(path)
                                             : os::system_failure("read the directory", path, code);
    }
    last_ = std::make_shared<os::Descriptor>(std::move(next));
    last_relative_ += name + "/";
  }
  return last_;
}

os::Path Walker::locate(const Root& root, const std::string& relative) {
  return {os::join(root.path, relative),
          open_directory(root, relative.substr(0, relative.rfind('/') + 1))};
}

void Walker::walk(const Root& root, const Visit& visit,
                  const std::function<void(const Error&)>& fail) {
  std::vector<std::string> pending;  // the next is last
  const auto list = [&](const std::string& relative) {
    const os::Path inside(os::join(root.path, relative + "."), open_directory(root, relative));
    const std::vector<std::string> names = names_in(inside.directory());
    for (auto name = names.rbegin(); name != names.rend(); ++name) {
      pending.push_back(relative + *name);
    }
  };
  const auto examine = [&](const std::string& relative) {
    const os::Path path = locate(root, relative);
    const auto status = link_status_of(path);
    if (!status && errno == ENOENT) return;  // it has gone since the listing
    if (!status) throw os::system_failure("open", path.text());
    if (visit(path, relative, *status) && status->is_directory()) list(relative + "/");
  };
  for (pending.emplace_back(); !pending.empty();) {
    const std::string relative = std::move(pending.back());
    pending.pop_back();
    try {
      relative.empty() ? list("") : examine(relative);
    } catch (const Error& error) {
      fail(error);
    }
  }
}

}  // namespace cpabe::io
