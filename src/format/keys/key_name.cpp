#include "format/keys/key_name.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/unicode.hpp"

namespace cpabe::format {

std::string read_key_name(std::string_view written) {
  constexpr std::size_t longest = 200;  // it must fit a file's name, with a suffix
  std::string name = policy::normalise(written.substr(0, 16 * longest), policy::Case::sensitive);
  if (name.empty() || name.size() > longest) {
    throw Error(Reason::invalid, "a key's name must have 1 to " + counted(longest, "byte"),
                "use a login name or an e-mail address");
  }
  return name;
}

std::string comparable_name(std::string_view name) {
  try {
    return policy::normalise(read_key_name(name), policy::Case::folded);
  } catch (const Error&) {
    return std::string(name);  // a stored one may be from a later version of Unicode than ours
  }
}

}  // namespace cpabe::format
