// Regular expressions have POSIX's meaning on every system, or are refused.
#include "base/regex.hpp"

#include "unit/testing.hpp"

namespace cpabe {
namespace {

std::string first_group(const std::string& pattern, const std::string& text) {
  const auto match = Regex(pattern, false).find(text, 0);
  return match ? std::string(match->groups[1]) : "no match";
}

TEST_CASE("a regular expression finds what POSIX says") {
  CHECK(first_group("(a|ab|abc)", "xabcd") == "abc");
  CHECK(first_group("^cn=([^,]+)", "cn=legal,ou=groups") == "legal");
  CHECK(first_group(R"(([\w]+))", R"(a\w)") == R"(\w)");
  CHECK(first_group("([]a]{,2})", "]a]") == "]a");
  CHECK(first_group(R"(\<([[:digit:]]+)\>)", "a1 22") == "22");
  CHECK(first_group(R"(\`(a)b\')", "ab") == "a");
  CHECK(first_group("^([A-Z]+-?)+", "AB-CD") == "CD");
  CHECK(first_group("(a)$", "a\n") == "no match");
}

TEST_CASE("a regular expression that Perl would read otherwise is refused") {
  for (const char* const pattern :
       {R"((\d))", "(a)*?", "(?i)(a)", R"((a)\1)", "(a)++", "(*UTF)(a)", "(a){x}", "^([A-Z]*-?)+"})
    CHECK_THROWS_AS(Regex(pattern, false), Error);
}

}  // namespace
}  // namespace cpabe
