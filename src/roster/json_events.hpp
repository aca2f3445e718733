// Walks through JSON text without building its tree, which can take twenty times the memory.
#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace cpabe::roster {

class JsonListener {
 public:
  virtual ~JsonListener() = default;

  virtual void open(bool /*is_object*/) {}  // or a list
  virtual void close() {}
  virtual void field(const std::string& /*name*/) {}
  // A string, number or boolean as text. Null is empty.
  virtual void scalar(std::string_view /*text*/) {}
};

Error bad_json(const std::string& cause);

// Throws for bad syntax, a field that an object has twice, and input that is past a limit.
void walk_json(std::string_view text, JsonListener& listener);

}  // namespace cpabe::roster
