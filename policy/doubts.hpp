// Attributes and policies that are valid, but may well have been meant otherwise.
#pragma once

#include <functional>

#include "policy/scanner.hpp"
#include "policy/tree.hpp"

namespace cpabe::policy {

enum class Doubt {
  placeholder,  // #REF!, System.Object[]
  quantity,     // text such as 3.5 or 1-Mar-27
  list,         // a value such as "legal,audit"
};

std::optional<Doubt> doubt_about(const Attribute& attribute);
// The rest of a sentence that begins with the attribute.
std::string_view describe(Doubt doubt);

// As 'red|green', 'red and green' and 'ou:legal title:clerk' do. `written` is the attribute as it
// was typed, where quotes show that it is meant as one.
bool looks_like_several(std::string_view written, const Attribute& attribute);

// Between quotes for a hint, and not cut short.
std::string to_paste(const std::string& text);

// How to write a text value that is in doubt as each thing that it may be meant as.
enum class Use { argument, condition, negation };
std::string ways_to_write(const Attribute& attribute, Use use);

// For one argument of a command, where quotes or text( ) settle every doubt. If the authority has
// declared the name, that is meant, even with spaces in it.
std::optional<Error> doubt_about_argument(std::string_view written, const Attribute& attribute,
                                          bool name_is_declared);

// Whether the flag may be meant as more of the value, as in `dept = legal or audit`, `dept = R&D`
// and `dept = Research and Development`. All three are as they were written, without quotes.
bool may_continue_value(std::string_view value, std::string_view gate, std::string_view flag);
// The same for two conditions that are to be printed side by side.
bool would_run_together(const Leaf& value, Gate gate, const Leaf& flag);

// Such a place, as it was written. `together` is the value, the gate and the flag.
struct FlagAfterValue {
  std::string name;
  bool is_negation;
  std::string value, gate, flag;
  std::string_view together;
};
std::string ways_to_write(const FlagAfterValue& place);

// Whether its '#' may belong to a value, or a line may have been joined to it. `continuation` gives
// the condition that a text adds to a policy, if it does.
bool may_hide_condition(const Comment& comment,
                        const std::function<std::optional<Node>(std::string_view)>& continuation);

// For each item of a threshold, whether it equals an earlier one.
std::vector<bool> repeats_among(std::span<const Node> items);

}  // namespace cpabe::policy
