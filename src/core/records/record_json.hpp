// A record as one line of JSON. The JSON library is not used for the contents, because it leaves
// copies that nothing wipes, and would round an id that is a long number.
#pragma once

#include <initializer_list>
#include <optional>

#include "base/bytes.hpp"

namespace cpabe::ops {

// It refers to the line, which must outlive it. No error quotes a value.
class RecordFields {
 public:
  // Throws unless the line is one object. The fields before the fault are kept.
  void read(std::string_view line);

  // As it was written. It is "null" if there is none.
  std::string_view id() const;

  // Throws for a field that is none of these and not the id. A misspelt policy must not be ignored.
  void require_only(std::initializer_list<std::string_view> names) const;
  // Nothing if the field is absent or null. Throws if it is not a string.
  std::optional<SecretBytes> text(std::string_view name) const;

 private:
  std::optional<std::string_view> find(std::string_view name) const;

  std::vector<std::pair<std::string, std::string_view>> fields_;
};

// With its quotes. The text must be UTF-8.
void append_json_string(SecretBytes& out, std::string_view text);

}  // namespace cpabe::ops
