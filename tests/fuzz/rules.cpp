// A file of rules. Its patterns are also tried on one another's text, as paths.
#include "files/tree/rules.hpp"

#include "fuzz/fuzz.hpp"

namespace cpabe::fuzz {

void fuzz_rules(ByteView input) {
  ops::Rules rules;
  if (!accepts([&] { rules = ops::Rules::read(input, "rules"); })) return;
  promise(!rules.public_keys.empty() && !rules.list.empty(), "rules have a key and a rule");
  std::vector<const ops::Glob*> globs;
  for (const ops::Rule& rule : rules.list) {
    promise(rule.skip == rule.policies.empty(), "a rule skips, or has a policy");
    for (const ops::Glob& glob : rule.paths) {
      if (globs.size() < 8) globs.push_back(&glob);
    }
  }
  for (const ops::Glob* sample : globs) {
    std::string path = sample->text();
    std::erase(path, '*');
    for (const std::string& tried : {path, path + "/x", "x/" + path}) {
      const std::vector<std::string> names = ops::names_in_path(tried);
      for (const ops::Glob* glob : globs) {
        promise(!glob->matches(names) || glob->covers_directory(names),
                "what a pattern matches, it covers");
        glob->matches(glob->sample());
        glob->directory();
      }
      const std::vector<const ops::Rule*> all = rules.find_all(tried + "/y~");
      const ops::Rule* const below = all.empty() ? nullptr : all[0];
      promise(!rules.skips_directory(tried) || (below != nullptr && below->skip),
              "all below a skipped directory is skipped");
    }
  }
}

}  // namespace cpabe::fuzz
