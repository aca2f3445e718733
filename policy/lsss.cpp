#include "policy/lsss.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/limits.hpp"

namespace cpabe::policy {
namespace {

void collect_rows(const Selection& selection, std::vector<std::size_t>& rows) {
  if (selection.gate == Gate::none) rows.push_back(selection.row);
  for (const Selection& child : selection.children) collect_rows(child, rows);
}

}  // namespace

std::vector<std::size_t> Selection::rows() const {
  std::vector<std::size_t> all;
  collect_rows(*this, all);
  return all;
}

Lsss::Lsss(const Node& tree) : root_(insert(tree)) {}

Lsss Lsss::all_of(std::span<const std::string> labels) {
  Lsss lsss;
  lsss.root_ = {Gate::all, labels.size(), lsss.columns_};
  lsss.columns_ = labels.size();
  for (const std::string& label : labels) lsss.root_.children.push_back(lsss.insert_row(label));
  return lsss;
}

std::vector<std::size_t> Lsss::repeats() const {
  std::unordered_map<std::string_view, std::size_t> seen;
  std::vector<std::size_t> counts;
  for (const std::string& label : labels_) counts.push_back(seen[label]++);
  return counts;
}

std::vector<std::size_t> Lsss::first_equals() const {
  std::vector<std::size_t> firsts(rows());
  std::optional<std::size_t> none;
  find_equals(root_, none, firsts);
  return firsts;
}

// `first` is the first row so far that equals the one that the block was handed.
void Lsss::find_equals(const Block& block, std::optional<std::size_t>& first,
                       std::vector<std::size_t>& firsts) {
  if (block.gate == Gate::none) {
    first = firsts[block.first] = first.value_or(block.first);
  }
  for (const Block& child : block.children) {
    std::optional<std::size_t> none;
    find_equals(child, block.gate == Gate::any ? first : none, firsts);
  }
}

Lsss::Block Lsss::insert_row(std::string label) {
  if (labels_.size() == max_rows) {
    throw Error(
        Reason::invalid,
        "with its numbers and revocations, the policy needs more than " + counted(max_rows, "row"),
        "shorten the policy, or move to a new authority, which has no revocations");
  }
  labels_.push_back(std::move(label));
  return {Gate::none, 0, labels_.size() - 1};
}

Lsss::Block Lsss::insert(const Node& node) {
  const Leaf& leaf = node.leaf;
  if (node.gate != Gate::none) {
    Block block{node.gate, node.threshold, columns_};
    columns_ += node.threshold - 1;
    for (const Node& child : node.children) block.children.push_back(insert(child));
    return block;
  }
  if (leaf.negated) return insert_row(label_of_negation(leaf.attribute()));
  if (!leaf.is_range()) return insert_row(label_of(leaf.kind, leaf.name, leaf.text));
  Block block{Gate::any, 1, columns_};
  for (const Subtree& subtree : cover(leaf.kind, leaf.range)) {
    block.children.push_back(insert_row(label_of(leaf.kind, leaf.name, subtree)));
  }
  return block;
}

void Lsss::for_each_row(const RowVisitor& visit) const { visit_rows(root_, {{0, 1, 1}}, visit); }

void Lsss::visit_rows(const Block& block, std::vector<MatrixEntry> row, const RowVisitor& visit) {
  if (block.gate == Gate::none) return visit(block.first, row);
  const std::size_t inherited = row.size();
  for (std::size_t i = 0; i < block.children.size(); ++i) {
    if (block.gate == Gate::all && i + 1 < block.children.size()) {
      visit_rows(block.children[i], {{block.first + i, 1, 1}}, visit);
      continue;
    }
    row.resize(inherited);
    for (std::size_t j = 1; j < block.threshold; ++j) {
      const std::size_t column = block.first + j - 1;
      row.push_back(block.gate == Gate::all
                        ? MatrixEntry{column, -1, 1}
                        : MatrixEntry{column, static_cast<std::int64_t>(i + 1), j});
    }
    visit_rows(block.children[i], row, visit);
  }
}

// Returns the number of rows, or zero if the block is not satisfied.
std::size_t Lsss::select(const Block& block, const std::function<bool(std::size_t)>& is_held,
                         Selection& chosen) {
  chosen = {block.gate, block.first};
  if (block.gate == Gate::none) return is_held(block.first) ? 1 : 0;

  struct Option {
    std::size_t rows;
    std::uint32_t point;
    Selection selection;
  };
  std::vector<Option> options;
  for (std::uint32_t i = 0; i < block.children.size(); ++i) {
    Option option{0, i + 1, {}};
    option.rows = select(block.children[i], is_held, option.selection);
    if (option.rows != 0) options.push_back(std::move(option));
  }
  if (options.size() < block.threshold) return 0;

  std::stable_sort(options.begin(), options.end(),
                   [](const Option& a, const Option& b) { return a.rows < b.rows; });
  options.resize(block.threshold);
  std::sort(options.begin(), options.end(),
            [](const Option& a, const Option& b) { return a.point < b.point; });
  std::size_t total = 0;
  for (Option& option : options) {
    total += option.rows;
    chosen.points.push_back(option.point);
    chosen.children.push_back(std::move(option.selection));
  }
  return total;
}

std::optional<Selection> Lsss::select(const std::function<bool(std::size_t)>& is_held) const {
  Selection chosen;
  if (select(root_, is_held, chosen) == 0) return std::nullopt;
  return chosen;
}

}  // namespace cpabe::policy
