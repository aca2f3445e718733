// A cache of values whose sizes strangers choose, so its limit is in bytes. When full, it is
// emptied.
#pragma once

#include <cstddef>
#include <map>
#include <utility>

namespace cpabe::ops {

template <class Name, class Value>
class BoundedCache {
 public:
  explicit BoundedCache(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  // Null if it is not there. It lasts until the next `add`.
  const Value* find(const Name& name) const {
    const auto found = values_.find(name);
    return found != values_.end() ? &found->second : nullptr;
  }

  // `text_bytes` is the part of the value whose size varies.
  void add(const Name& name, Value value, std::size_t text_bytes) {
    const std::size_t bytes = bytes_of_an_entry + text_bytes;
    if (bytes_ + bytes > most_bytes_) {
      values_.clear();
      bytes_ = 0;
    }
    if (values_.emplace(name, std::move(value)).second) bytes_ += bytes;
  }

 private:
  static constexpr std::size_t bytes_of_an_entry = 512;  // roughly, with the map's node

  std::map<Name, Value> values_;
  std::size_t most_bytes_, bytes_ = 0;
};

}  // namespace cpabe::ops
