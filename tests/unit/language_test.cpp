#include "policy/explain.hpp"
#include "policy/lsss.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

TEST_CASE("each spelling has its canonical form, which parses back") {
  for (const auto& [text, canonical] : Cases{
           {"alone", "alone"},
           {"under_score-dash.dot@at/slash+plus", "under_score-dash.dot@at/slash+plus"},
           {"a or b AND c", "a or (b and c)"},
           {"a|b&c||d&&e", "a or (b and c) or (d and e)"},
           {"[a Or (b or c)] and ((d))", "(a or b or c) and d"},
           {"order and android or offer", "(order and android) or offer"},
           {"02 OF [a, b and c, 1 of (d)]", "2 of (a, b and c, 1 of (d))"},
           {"# top\r\na # one\n\tor b #two", "a or b"},
           {"\"Position: Professor\"", "position = professor"},
           {"a:b or a: b or a == b", "a = b or a = b or a = b"},
           {"role:admin:read", "role = \"admin:read\""},
           {"'and' and \"a (b) # c\"", "\"and\" and \"a (b) # c\""},
           {"\u201cTwo \u00a0 Words \u201d or \u2018x\u2019", "\"two words\" or x"},
           {"\"say \"\"hi\"\"\" or 'O''Brien' or \"O\u2019Brien\"",
            R"("say ""hi""" or "o'brien" or "o'brien")"},
           {"Stra\u00dfe or E\u0301 or \u212b", "strasse or \u00e9 or \u00e5"},
           {"\u03b1\u0345\u0301 or \u03b1\u0301\u0345", "\u03ac\u03b9 or \u03ac\u03b9"},
           {"\u90e8\u95e8 = \u6cd5\u52a1 and \u0915\u094d\u200d\u0937",
            "\u90e8\u95e8 = \u6cd5\u52a1 and \u0915\u094d\u200d\u0937"},
           {"n = 010 or n = 5#8 or n = \"7\"", "n = 10 or n = 5 or n = 7"},
           {"n = text(007) or 'n = TEXT(today)'", "n = text(007) or n = text(today)"},
           {"n = text(\"text(x)\")", "n = text(\"text(x)\")"},
           {"n = 18446744073709551616 or n = -1 or n = 3.5",
            R"(n = "18446744073709551616" or n = "-1" or n = "3.5")"},
           {"n>4 or 4>n or 4 <= n or 4 = n", "n >= 5 or n <= 3 or n >= 4 or n = 4"},
           {"n >= 0", "n >= 0"},
           {"NOT a and !b and not not c and !!!d", "not a and not b and c and not d"},
           {"not (a and b) and not (c or d)", "(not a or not b) and not c and not d"},
           {"not 2 of (a, b, c, not d)", "3 of (not a, not b, not c, d)"},
           {"not s = x or s \u2260 y or not s != z", "s != x or s != y or s = z"},
           {"s not in (x, 3) and not s not in (y)", "s != x and not s = 3 and s = y"},
           {"not not n < 3 and s != text(3)", "n <= 2 and s != text(3)"},
           {"n != 5 and n != 0", "(n <= 4 or n >= 6) and n >= 1"},
           {"n in 3..7 or n in 3 .. 3", "n in 3..7 or n = 3"},
           {"d in (Legal, a..b, 2, 4..5)", "d = legal or d = a..b or d = 2 or d in 4..5"},
           {"d in (2027/03/01, 1.3.2027, 1 March 2027, \"March 1, 2027\", 01-Mar-2027)",
            repeated("d = 2027-03-01 or ", 4) + "d = 2027-03-01"},
           {"d = 13/04/2027 or d = 04/13/2027", "d = 2027-04-13 or d = 2027-04-13"},
           {"d < 2024-03-01 or d > 2100-02-28", "d <= 2024-02-29 or d >= 2100-03-01"},
           {"d in 1 March 2027..2.3.2027", "d in 2027-03-01..2027-03-02"},
           {"1 March 2027 <= d", "d >= 2027-03-01"},
           {"d <= Today", "d <= 2027-03-01"},
       }) {
    INFO(text);
    CHECK(to_string(tree_of(text)) == canonical);
    CHECK(tree_of(canonical) == tree_of(text));
  }
}

TEST_CASE("each mistake is refused with its cause") {
  for (const auto& [text, cause] : Cases{
           {" # nothing", "is empty"},
           {"a b", "expected 'and' or 'or', but found 'b'"},
           {"(a or b) c", "found 'c'"},
           {"a or b)", "found ')'"},
           {"a#b", "found '#'"},
           {"a and", "the end of the policy"},
           {"(a or b]", "does not match"},
           {"n => 3", "no such comparison"},
           {"(a or b", "never closed"},
           {"\"a or b", "never closed"},
           {"0 of (a)", "between 1 and"},
           {"3 of (a, b)", "is followed by 2 items"},
           {"99999999999999999999 of (a)", "between 1 and"},
           {"not", "expected an attribute"},
           {"a not b", "expected 'in' after 'not'"},
           {"not n < 3", "cannot apply to a comparison"},
           {"not n <= 0", "cannot apply to a comparison"},
           {"not n != 3", "cannot apply to a comparison"},
           {"n not in (1, 3..3)", "cannot apply to a comparison"},
           {"not (a or 2 of (b, d > 2020-01-01))", "cannot apply to a comparison"},
           {"h::(a or b)", "no public key of the scheme joint"},
           {"\"level >= 3\"", "outside any quotes"},
           {"\"\"", "may not be empty"},
           {"a = ' '", "may not be empty"},
           {"42", "reads as a number"},
           {"2027-03-01", "reads as a number or a date"},
           {"Expires >= today", "not an attribute's name"},
           {"n < 0", "nothing can meet"},
           {"n > 18446744073709551615", "nothing can meet"},
           {"d > 2199-12-31", "nothing can meet"},
           {"n in 7..3", "nothing can meet"},
           {"n >= -1", "is text"},
           {"n < 18446744073709551616", "is text"},
           {"n in 3..2027-03-01", "mixes"},
           {"3 <= n <= 7", "chained"},
           {"d = 03/04/2027", "ambiguous"},
           {"d = 2027-02-30", "impossible"},
           {"d = 1900-02-29", "impossible"},
           {"d = 1899-12-31", "outside the years"},
           {"a\u200bb", "U+200B"},
           {"\"a\u202eb\"", "U+202E"},
           {"a\u3164", "U+3164"},
           {"a\ufe0f", "U+FE0F"},
           {"\"a\x1b\"", "U+001B"},
           {"\"\u0378\"", "U+0378"},
           {"a\xff", "not valid UTF-8"},
       }) {
    const std::string complaint = complaint_of([source = text] { tree_of(source); });
    INFO(text << " -> " << complaint);
    CHECK(mentions(complaint, cause));
  }
}

TEST_CASE("an error shows its line, with a caret") {
  try {
    tree_of("a or\n\u90e8\u95e8 and and b\nor c");
    FAIL("it was accepted");
  } catch (const Error& error) {
    CHECK(error.detail() == "  line 2: \u90e8\u95e8 and and b\n                   ^\n");
  }
}

TEST_CASE("a case-sensitive authority keeps the case, but still composes") {
  CHECK(to_string(policy::parse("Legal OR E\u0301 = X", {policy::Case::sensitive}).tree) ==
        "Legal or \u00c9 = X");
}

TEST_CASE("an argument is one attribute, and reads back as it is written") {
  for (const auto& [text, written] :
       Cases{{" Cardiologist  Hospital ", "\"cardiologist hospital\""},
             {"a or b", "\"a or b\""},
             {"[a,b]", "\"[a,b]\""},
             {"'t Hooft", "\"'t hooft\""},
             {"Dept: \"Legal Team\"", "dept = \"legal team\""},
             {"url==a=b:c", "url = \"a=b:c\""},
             {"hired = March 1, 2027", "hired = 2027-03-01"},
             {"code = text(007)", "code = text(007)"}}) {
    const auto attributes = attributes_of({text, written});
    CHECK(to_string(attributes[0]) == written);
    CHECK(attributes[0] == attributes[1]);
  }
}

TEST_CASE("the limits are exact") {
  const auto accepts = [](const std::string& text) {
    return complaint_of([&] { tree_of(text); }).empty();
  };
  CHECK(accepts(repeated("a or ", 19'999) + "a"));
  CHECK_FALSE(accepts(repeated("a or ", 20'000) + "a"));
  CHECK_FALSE(accepts(repeated("n >= 5 or ", 2'857) + "n >= 5"));
  CHECK(accepts("n = " + repeated("x", 1'023)));
  CHECK_FALSE(accepts("n = " + repeated("x", 1'024)));
  CHECK_FALSE(accepts(repeated("(", 257) + "a" + repeated(")", 257)));
  const std::string idle = repeated("1 of (", 129) + "a" + repeated(")", 129);
  CHECK(accepts(idle + " or " + idle));
  CHECK_FALSE(accepts("1 of (" + idle + ") or " + idle));
  for (const std::string level : {"(", "1 of (", "a or b and (", "1 of (a or b and "}) {
    const policy::Node deep = tree_of(repeated(level, 256) + "c or d" + repeated(")", 256));
    CHECK(tree_of(to_string(deep)) == deep);
  }

  policy::Credentials key{{}, 1};
  const std::size_t reserved = key.labels().size();
  while (key.attributes.size() + reserved < 20'000) {
    key.attributes.push_back({"a" + std::to_string(key.attributes.size())});
  }
  CHECK(key.labels().size() == 20'000);
  key.attributes.push_back({"one more"});
  CHECK(mentions(complaint_of([&] { key.labels(); }), "20,000 parts"));
}

TEST_CASE("a denial names the least that is lacking, and what comes close") {
  const auto shortfall = [](const std::string& text, const std::vector<std::string>& held) {
    return policy::Holdings(attributes_of(held)).shortfall(tree_of(text));
  };
  CHECK(shortfall("clearance >= 3", {"clearance = 2"}) == "needs clearance >= 3; the key has 2");
  CHECK(shortfall("(a and b and c) or (d and e)", {"d"}) == "needs e");
  CHECK(shortfall("(a or x) and (b or x) and (c or x)", {"z"}) == "needs x");
  CHECK(shortfall("2 of (a, b, c)", {"b"}) == "needs a or c");
  CHECK(shortfall("a or (b and c) or d", {"z"}) == "needs a or d");
  CHECK(shortfall("(a and b) or (c and d)", {"z"}) == "needs (a and b) or (c and d)");
  CHECK(shortfall("x and (a or (b or c))", {"z"}) == "needs x and (a or b or c)");
  CHECK(shortfall("3 of (a, b, c, d, e and f)", {"b"}) == "needs 2 of (a, c, d)");
  CHECK(shortfall("2 of (a and b, c and d, e)", {"z"}) == "needs e and ((a and b) or (c and d))");
  CHECK(shortfall("(x and a) or (x and b) or (x and c and d)", {"x"}) == "needs a or b");
  CHECK(shortfall("(x or y) and (y or x or a)", {"z"}) == "needs x or y");
  std::string many = "a0";
  for (int i = 1; i < 5'000; ++i) many += " or a" + std::to_string(i);
  CHECK(shortfall(many, {"z"}).ends_with(" or a14 or a15 or 4,984 more"));
  CHECK(shortfall(repeated("(a and (b or ", 100) + "c" + repeated("))", 100), {"z"}).size() < 200);
  CHECK(shortfall("other or manager", {"mangaer"}) ==
        "needs manager or other; the key has mangaer, which is spelled differently");
  CHECK(shortfall("dept = legal", {"dept = legl"}) ==
        "needs dept = legal; the key has legl, which is spelled differently");
  CHECK(shortfall("legal", {"dept = legal"}) == "needs legal; the key has dept = legal");
  CHECK(shortfall("n >= 3", {"n = 3.5"}) ==
        "needs n >= 3; the key has n = \"3.5\", which is text where a number is wanted");
}

}  // namespace
}  // namespace cpabe::testing
