// A pool of objects that cache tables between uses, and that only one thread may use at a time.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace cpabe {

template <class T>
class Pool {
 public:
  void add(std::unique_ptr<T> item) {
    const std::lock_guard lock(*mutex_);
    idle_.push_back(std::move(item));
  }

  // Gives `work` an idle one, or else one made from the arguments. Any thread may call it.
  template <class Work, class... Arguments>
  void use(Work work, const Arguments&... arguments) {
    std::unique_ptr<T> item = borrow(arguments...);
    work(*item);
    add(std::move(item));
  }

  // The same for work that needs items of several pools at once. It is to give this back with
  // `add`.
  template <class... Arguments>
  std::unique_ptr<T> borrow(const Arguments&... arguments) {
    std::unique_ptr<T> item = take();
    return item ? std::move(item) : std::make_unique<T>(arguments...);
  }

 private:
  std::unique_ptr<T> take() {
    const std::lock_guard lock(*mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<T> item = std::move(idle_.back());
    idle_.pop_back();
    return item;
  }

  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();  // so that a Pool can move
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace cpabe
