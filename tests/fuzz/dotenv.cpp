// A file of NAME=value lines.
#include "core/dotenv.hpp"

#include <algorithm>
#include <utility>

#include "fuzz/fuzz.hpp"
#include "io/text_file.hpp"

namespace cpabe::fuzz {

void fuzz_dotenv(ByteView input) {
  SecretBytes text;
  std::vector<ops::Variable> variables;
  const auto read = [&] {
    text = io::decode_document(SecretBytes(input.begin(), input.end()), {}, ops::max_dotenv_bytes);
    variables = ops::parse_dotenv(text_of(text));
  };
  if (!accepts(read)) return;

  std::size_t line = 0;
  for (const ops::Variable& variable : variables) {
    const std::string value(text_of(variable.value));
    promise(!variable.name.empty() && variable.name.find('=') == std::string::npos &&
                (variable.name + value).find('\0') == std::string::npos,
            "a variable is one entry of an environment");
    promise(std::exchange(line, variable.line) < variable.line, "each has a line of its own");
    if (value.find_first_of("'\\\r") != value.npos) continue;
    promise(ops::parse_dotenv("A='" + value + "'").at(0).value == variable.value,
            "single quotes keep a value as it is");
  }

  // Whatever is accepted leaves no quote open for a line that is appended.
  const auto longer = ops::parse_dotenv(std::string(text_of(text)) + "\nLAST=1");
  promise(longer.size() == variables.size() + 1 &&
              std::equal(variables.begin(), variables.end(), longer.begin(),
                         [](const auto& a, const auto& b) { return a.value == b.value; }),
          "a further line changes no value");
}

}  // namespace cpabe::fuzz
