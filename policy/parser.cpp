// policy      = conjunction {"or" conjunction}
// conjunction = term {"and" term}
// term        = {"not" | label "::"} factor
// factor      = "(" policy ")" | number "of" "(" member {"," member} ")" | condition
// member      = policy | "again(" policy ")"
// condition   = atom | atom operator atom | atom ["not"] "in" (item | "(" item {"," item} ")")
// item        = atom [".." atom]
// A `not` is pushed down to the leaves as the text is read, by De Morgan's laws.
#include "policy/parser.hpp"

#include <array>
#include <tuple>
#include <utility>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "policy/doubts.hpp"
#include "policy/limits.hpp"
#include "policy/other_syntax.hpp"
#include "policy/scanner.hpp"

namespace cpabe::policy {
namespace {

// A comparison is the set of sides of its value that it accepts.
struct Operator {
  std::string_view sign;
  bool below, at, above;
};

// A sign comes before those that it starts with.
constexpr std::array operators = {
    Operator{"<=", true, true, false},     Operator{">=", false, true, true},
    Operator{"!=", true, false, true},     Operator{"==", false, true, false},
    Operator{"<", true, false, false},     Operator{">", false, false, true},
    Operator{"=", false, true, false},     Operator{":", false, true, false},
    Operator{"\u2264", true, true, false}, Operator{"\u2265", false, true, true},
    Operator{"\u2260", true, false, true},
};

bool is_bare(const Atom& value) { return !value.quoted && !value.text.ends_with(')'); }

class Parser {
 public:
  Parser(std::string_view text, const Reading& reading, Comments comments,
         IsDeclared is_declared = {})
      : scanner_(text, comments), reading_(reading), is_declared_(std::move(is_declared)) {}

  Parsed parse() {
    if (scanner_.at_end()) {
      throw Error(Reason::invalid, "the policy is empty", "write one such as 'legal or finance'");
    }
    Node tree = disjunction();
    if (!scanner_.at_end()) throw unexpected_after_term("'and' or 'or'");
    if (nesting_of(tree) > max_nesting) throw too_deep(0);
    if (has_too_many_idle_gates(tree)) throw too_idle(0);
    const auto read = [&](std::string_view rest) {
      return Parser(rest, reading_, Comments::none).continuation();
    };
    for (const Comment& comment : scanner_.comments()) {
      if (doubt_ || !may_hide_condition(comment, read)) continue;
      doubt(comment.start,
            "this '#' begins a comment, which hides what reads as more of the policy",
            "put a name or a value that holds '#' in double quotes; put a comment on a line of its "
            "own, after '# '");
    }
    return {std::move(tree), std::move(doubt_)};
  }

 private:
  struct Bracket {
    std::size_t position;
    std::string_view closing;
  };

  // `name = word` or `name != word`, with no quotes around the word.
  struct TextCondition {
    std::string name;
    Atom value;
    bool is_negation;
  };

  void doubt(std::size_t position, const std::string& cause, const std::string& advice) {
    if (!doubt_) doubt_ = scanner_.pointing_at(position, {Reason::doubtful_policy, cause, advice});
  }

  bool is_declared(const Attribute& attribute) const {
    Leaf asked = Leaf::of(attribute);
    asked.authority = authority_;
    return is_declared_ && is_declared_(asked);
  }

  // If the text begins with 'and' or 'or', and then a whole condition: that condition.
  std::optional<Node> continuation() try {
    if (!take_and() && !take_or()) return std::nullopt;
    Node node = term();
    const bool is_whole = scanner_.at_end() || take_and() || take_or() || scanner_.take(")") ||
                          scanner_.take("]") || scanner_.take(",") || scanner_.take("#");
    return is_whole ? std::optional(std::move(node)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }

  bool take_or() {
    return scanner_.take("||") || scanner_.take("|") || scanner_.take_keyword("or");
  }
  bool take_and() {
    return scanner_.take("&&") || scanner_.take("&") || scanner_.take_keyword("and");
  }

  // The gate that stands for `written` here, over the items that `read` gives while `has_more`.
  template <class Read, class HasMore>
  Node gate_of(Gate written, Read read, HasMore has_more) {
    const Gate gate = (written == Gate::all) != negating_ ? Gate::all : Gate::any;
    Node whole{gate};
    do {
      whole.children.push_back(read());
    } while (has_more());
    // Beside another authority, `uni::(a and b)` stays together, and is shown as it was written.
    const bool is_mixed = has_labels(whole) && sole_authority_of(whole) == nullptr;
    std::vector<Node> children;
    for (Node& child : whole.children) {
      const bool stays = is_mixed && sole_authority_of(child) != nullptr;
      stays ? children.push_back(std::move(child)) : join(children, std::move(child), gate);
    }
    return gate == Gate::all ? Node::all_of(std::move(children))
                             : Node::any_of(std::move(children));
  }

  Node disjunction() {
    return gate_of(
        Gate::any, [&] { return conjunction(); }, [&] { return take_or(); });
  }

  Node conjunction() {
    return gate_of(
        Gate::all, [&] { return term(); }, [&] { return take_and(); });
  }

  Node term() {
    const bool was_negating = negating_;
    const bool had_authority = !authority_.empty();
    const Case case_before = reading_.letter_case;
    while (take_not() || take_authority()) last_text_.reset();
    Node node = factor();
    negating_ = was_negating;
    if (!had_authority) authority_.clear();
    reading_.letter_case = case_before;
    return node;
  }

  bool take_not() {
    if (!scanner_.take_keyword("not") && !scanner_.take("!")) return false;
    negating_ = !negating_;
    return true;
  }

  bool take_authority() {
    const std::optional<Atom> label = scanner_.take_label();
    if (!label) return false;
    const std::string shown = in_quotes(label->text + "::");
    if (reading_.labels == nullptr || reading_.labels->empty()) {
      throw scanner_.error_at(
          label->start,
          shown + " names an authority, but no public key of the scheme joint is given",
          "give that authority's public key; to compare a value, write 'name = value'");
    }
    if (!authority_.empty()) {
      throw scanner_.error_at(label->start,
                              shown + " stands inside " + in_quotes(authority_ + "::"),
                              "close the first authority's bracket before naming another");
    }
    const auto found = reading_.labels->find(ascii_lower(label->text));
    if (found == reading_.labels->end()) {
      std::vector<std::string> known;
      for (const auto& [name, letter_case] : *reading_.labels) known.push_back(name);
      throw scanner_.error_at(
          label->start, "none of the public keys has the label " + in_quotes(label->text),
          "give that authority's public key too, or use one of: " + joined(known, ", "));
    }
    std::tie(authority_, reading_.letter_case) = *found;
    return true;
  }

  Node factor() {
    const std::optional<TextCondition> value_before = std::exchange(last_text_, std::nullopt);
    if (const auto bracket = open()) {
      Node inner = disjunction();
      close(*bracket, "'and', 'or'");
      return inner;
    }
    const Atom first = atom(Place::name, "an attribute");
    if (scanner_.take_keyword("of")) return threshold(first);
    if (scanner_.take_keyword("in")) return membership(first);
    if (const Operator* const sign = take_operator()) return comparison(first, *sign);
    if (scanner_.take_keyword("not")) {
      if (!scanner_.take_keyword("in")) {
        throw expected("'in' after 'not'",
                       "write 'a and not b', 'site != oslo' or 'site not in (oslo, bergen)'");
      }
      negating_ = !negating_;  // until the end of the term
      return membership(first);
    }
    const Attribute attribute =
        scanner_.reading(first, [&] { return split_attribute(first.text, reading_); });
    if (value_before && !first.quoted && attribute.value.kind == Kind::flag &&
        !is_declared(attribute)) {
      doubt_flag_after(*value_before, first);
    }
    return exactly(first, attribute);
  }

  void doubt_flag_after(const TextCondition& before, const Atom& flag) {
    const auto& [name, value, is_negation] = before;
    const std::string gate(scanner_.between(value, flag));
    if (!may_continue_value(value.text, gate, flag.text)) return;
    doubt(flag.start,
          in_quotes(flag.text) + " may be a flag of its own, or belong to " + in_quotes(name),
          ways_to_write(
              {name, is_negation, value.text, gate, flag.text, scanner_.spanning(value, flag)}));
  }

  Node threshold(const Atom& count) {
    const std::string example = "write a threshold as in '2 of (legal, finance, audit)'";
    if (count.quoted || !is_digits(count.text)) {
      throw scanner_.error_at(count.start, "'of' must follow a number",
                              example + "; quote a name that has 'of' in it");
    }
    const auto bracket = open();
    if (!bracket) throw expected("'(' after 'of'", example);
    std::vector<Node> children;
    std::vector<std::optional<std::size_t>> starts;  // none for an item that is marked as a repeat
    do {
      const std::size_t start = scanner_.position();
      const bool is_marked = scanner_.take("again(");
      starts.push_back(is_marked ? std::nullopt : std::optional(start));
      children.push_back(disjunction());
      if (is_marked && !scanner_.take(")")) throw unexpected_after_term("'and', 'or' or ')'");
    } while (scanner_.take(","));
    close(*bracket, "',', 'and', 'or'");

    const std::uint64_t needed = parse_decimal(count.text).value_or(0);
    if (needed < 1 || needed > children.size()) {
      throw scanner_.error_at(
          count.start,
          in_quotes(count.text + " of") + " is followed by " + counted(children.size(), "item"),
          "the threshold must be between 1 and the number of items");
    }
    if (++thresholds_ > max_nodes) throw too_idle(count.start);
    if (needed > 1) doubt_repeats(children, starts);
    // Fewer than k of n hold if n - k + 1 of their negations do.
    const auto k = static_cast<std::size_t>(needed), n = children.size();
    return {Gate::threshold, negating_ ? n - k + 1 : k, std::move(children)};
  }

  void doubt_repeats(const std::vector<Node>& items,
                     const std::vector<std::optional<std::size_t>>& starts) {
    const std::vector<bool> repeats = repeats_among(items);
    for (std::size_t i = 0; i < items.size() && !doubt_; ++i) {
      if (!repeats[i] || !starts[i]) continue;
      doubt(starts[i].value(), "this item is repeated in its threshold, and would count each time",
            "remove or correct it; to count it twice, put again( ) around the repeat, as in "
            "'2 of (boss, again(boss), legal, audit)'");
    }
  }

  Node membership(const Atom& subject) {
    const std::string name = name_in(subject);
    const auto bracket = open();
    std::vector<Node> items;
    do {
      const Atom first = atom(Place::range, "a value");
      if (scanner_.take("..")) {
        items.push_back(range(name, first, atom(Place::value, "the range's last value")));
      } else if (bracket) {
        if (scanner_.follows(first, ',') && is_digits(first.text) && first.text.size() == 3 &&
            first.text[0] == '0') {
          doubt(first.start, "this comma may separate two values, or the thousands of one",
                "write a number with no separator; put a space after a comma between values");
        }
        items.push_back(equality(name, first));
      } else {
        throw scanner_.error_at(first.start, "'in' takes a range or a list",
                                "write 'level in 3..7' or 'dept in (legal, finance)'; quote a name "
                                "that has 'in' in it");
      }
    } while (bracket && scanner_.take(","));
    if (bracket) close(*bracket, "','");
    return negating_ ? Node::all_of(std::move(items)) : Node::any_of(std::move(items));
  }

  Node range(const std::string& name, const Atom& first, const Atom& last) {
    const Value low = quantity_in(first), high = quantity_in(last);
    refuse_negated_range(first);
    if (low.kind != high.kind) {
      throw scanner_.error_at(last.start, "this range mixes a number and a date",
                              "give two numbers, or two dates");
    }
    if (low.number > high.number) {
      throw scanner_.error_at(first.start, "nothing can meet this range",
                              "put the smaller value first");
    }
    return leaf(first, {low.kind, name, "", {low.number, high.number}});
  }

  Node equality(const std::string& name, const Atom& value) {
    const Attribute attribute = scanner_.reading(
        value, [&] { return make_attribute(name, read_value(value.text, reading_)); });
    const auto found = is_bare(value) ? doubt_about(attribute) : std::nullopt;
    if (found && !is_declared(attribute)) {
      doubt(value.start, in_quotes(value.text) + " " + std::string(describe(*found)),
            ways_to_write(attribute, negating_ ? Use::negation : Use::condition));
    }
    return exactly(value, attribute);
  }

  Node comparison(Atom subject, Operator sign) {
    const bool reversed = sign.sign != ":" && scanner_.reading(subject, [&] {
      return reads_as_quantity(
          normalise(subject.text.substr(0, max_attribute_bytes), Case::folded));
    });
    if (const std::size_t position = scanner_.position(); take_operator() != nullptr) {
      throw scanner_.error_at(position, "there is no such comparison",
                              "write one of < <= > >= = !=");
    }
    Atom object = atom(reversed ? Place::name : Place::value, reversed ? "a name" : "a value");
    if (reversed) {
      std::swap(subject, object);
      std::swap(sign.below, sign.above);
    }
    if (const std::size_t position = scanner_.position(); take_operator() != nullptr) {
      throw scanner_.error_at(position, "comparisons cannot be chained",
                              "write a range, as in 'level in 3..7'");
    }
    const std::string name = name_in(subject);
    if (sign.sign == ":" && authority_.empty() && reading_.labels != nullptr &&
        reading_.labels->contains(ascii_lower(name))) {
      doubt(subject.start, in_quotes(name) + " is an authority's label, but has only one colon",
            "to name the authority, write " + in_quotes(name + "::") +
                "; for an attribute of that name, write " + in_quotes(name + " = "));
    }
    // On numbers and dates, `!=` is two ranges.
    const bool is_negation = sign.below && sign.above && value_in(object).kind == Kind::text;
    if (is_negation) negating_ = !negating_;  // until the end of the term
    if (is_negation || (!sign.below && !sign.above)) {
      Node node = equality(name, object);
      if (node.leaf.kind == Kind::text && is_bare(object)) {
        last_text_ = {write_name(name), std::move(object), is_negation};
      }
      return node;
    }

    const Value value = quantity_in(object);
    refuse_negated_range(subject);
    const std::uint64_t largest = largest_value(value.kind), gap = sign.at ? 0 : 1;
    std::vector<Node> sides;
    if (sign.below && value.number >= gap) {
      sides.push_back(leaf(subject, {value.kind, name, "", {0, value.number - gap}}));
    }
    if (sign.above && value.number <= largest - gap) {
      sides.push_back(leaf(subject, {value.kind, name, "", {value.number + gap, largest}}));
    }
    if (sides.empty()) {
      throw scanner_.error_at(object.start, "nothing can meet this comparison",
                              "values run from " + write_value({value.kind, {}, 0}) + " to " +
                                  write_value({value.kind, {}, largest}));
    }
    return Node::any_of(std::move(sides));
  }

  Node exactly(const Atom& source, const Attribute& attribute) {
    return leaf(source, negating_ ? Leaf::negation_of(attribute) : Leaf::of(attribute));
  }

  void refuse_negated_range(const Atom& source) const {
    if (!negating_) return;
    throw scanner_.error_at(
        source.start, "'not' cannot apply to a comparison of numbers or dates",
        "write the opposite comparison, as in 'level < 3' for 'not level >= 3'");
  }

  Node leaf(const Atom& source, Leaf made) {
    made.authority = authority_;
    if (rows_ == 0) has_labels_ = !authority_.empty();
    if (has_labels_ == authority_.empty()) {
      throw scanner_.error_at(source.start, "some conditions name their authority, and some do not",
                              "put a label before each condition or bracket, as in "
                              "'hospital::doctor and uni::(researcher or dean)'");
    }
    rows_ += made.rows();
    if (rows_ > max_rows) {
      throw scanner_.error_at(source.start,
                              "the policy needs more than " + counted(max_rows, "row"),
                              "issue an attribute for a whole group, and name that instead");
    }
    return Node::of(std::move(made));
  }

  std::string name_in(const Atom& source) const {
    return scanner_.reading(source, [&] { return read_name(source.text, reading_.letter_case); });
  }

  Value value_in(const Atom& source) const {
    return scanner_.reading(source, [&] { return read_value(source.text, reading_); });
  }

  Value quantity_in(const Atom& source) const {
    Value value = value_in(source);
    if (value.kind != Kind::text) return value;
    throw scanner_.error_at(source.start,
                            in_quotes(source.text) + " is text, so it cannot be compared by size",
                            "compare with a whole number from 0 to 2^64 - 1, or with a date such "
                            "as 2027-03-01");
  }

  Atom atom(Place place, const std::string& what) {
    if (auto found = scanner_.take_atom(place)) return std::move(*found);
    throw expected(what, "a keyword or a sign can be part of a name or a value only inside quotes");
  }

  const Operator* take_operator() {
    for (const Operator& candidate : operators) {
      if (scanner_.take(candidate.sign)) return &candidate;
    }
    return nullptr;
  }

  std::optional<Bracket> open() {
    const std::size_t position = scanner_.position();
    const bool round = scanner_.take("(");
    if (!round && !scanner_.take("[")) return std::nullopt;
    if (++depth_ > max_nesting) throw too_deep(position);
    return Bracket{position, round ? ")" : "]"};
  }

  void close(const Bracket& bracket, const std::string& alternatives) {
    --depth_;
    if (scanner_.take(bracket.closing)) return;
    if (const std::size_t position = scanner_.position();
        scanner_.take(")") || scanner_.take("]")) {
      throw scanner_.error_at(position, "this bracket does not match",
                              "close it with " + in_quotes(bracket.closing));
    }
    if (!scanner_.at_end()) {
      throw unexpected_after_term(alternatives + " or " + in_quotes(bracket.closing));
    }
    throw scanner_.error_at(bracket.position, "this bracket is never closed",
                            "add " + in_quotes(bracket.closing));
  }

  Error expected(const std::string& what, const std::string& hint) const {
    return scanner_.error_at(scanner_.position(),
                             "expected " + what + ", but found " + scanner_.describe_next(), hint);
  }

  Error unexpected_after_term(const std::string& what) const {
    return expected(what,
                    "put a name or a value that has spaces or signs in double quotes, as in "
                    "\"Cardiologist Hospital\"; see cpabe-policy(7)");
  }

  Error too_deep(std::size_t position) const {
    return scanner_.error_at(position,
                             "the policy is nested more than " + with_commas(max_nesting) + " deep",
                             "write it with fewer brackets inside each other");
  }

  Error too_idle(std::size_t position) const {
    return scanner_.error_at(position, "the policy has too many thresholds of a single item",
                             "write '1 of (a)' as 'a'");
  }

  Scanner scanner_;
  Reading reading_;
  IsDeclared is_declared_;
  // What applies to the term that is being read.
  bool negating_ = false;
  std::string authority_;
  bool has_labels_ = false;  // whether the first leaf had one
  std::size_t depth_ = 0, rows_ = 0, thresholds_ = 0;
  std::optional<Error> doubt_;
  std::optional<TextCondition> last_text_;  // if the last term was one
};

}  // namespace

Parsed parse(std::string_view text, const Reading& reading, Comments comments,
             const IsDeclared& is_declared) {
  try {
    return Parser(text, reading, comments, is_declared).parse();
  } catch (const Error& error) {
    if (reading.labels != nullptr && !reading.labels->empty()) throw;  // `::` is ours
    throw with_translation(error, text, [&](const std::string& ours) {
      return to_string(Parser(ours, reading, comments).parse().tree);
    });
  }
}

}  // namespace cpabe::policy
