// A policy as a linear secret-sharing scheme, by Liu and Cao's insertion (ePrint 2010/374).
//
// Every gate hands its own row to its children, with new columns, in prefix order:
//   or       every child gets the row; no new column
//   and      child i < n gets new column i alone; child n gets the row, less all of those
//   k of n   child i gets the row, and i, i^2, ..., i^(k-1) in the new columns
// The matrix is kept as that tree, and is never written out.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "policy/tree.hpp"

namespace cpabe::policy {

// The rows that a key uses, as the part of the tree above them.
struct Selection {
  Gate gate = Gate::none;
  std::size_t row = 0;                     // where there is no gate
  std::vector<std::uint32_t> points = {};  // the children's positions in the gate, from 1
  std::vector<Selection> children = {};

  std::vector<std::size_t> rows() const;  // ascending
};

// base^power, in one column of a row.
struct MatrixEntry {
  std::size_t column;
  std::int64_t base;
  std::size_t power;
};

class Lsss {
 public:
  // Throws past the limit on rows.
  explicit Lsss(const Node& tree);

  // One row for each label, all of them needed.
  static Lsss all_of(std::span<const std::string> labels);

  // The label of each row.
  const std::vector<std::string>& labels() const { return labels_; }
  // For each row, how many before it have its attribute.
  std::vector<std::size_t> repeats() const;
  // For each row, the first one that is equal to it, as the conditions of an `or` are.
  std::vector<std::size_t> first_equals() const;
  std::size_t rows() const { return labels_.size(); }
  std::size_t columns() const { return columns_; }

  // Calls visit(row, entries) for each row in turn, with its entries that are not zero.
  using RowVisitor = std::function<void(std::size_t, std::span<const MatrixEntry>)>;
  void for_each_row(const RowVisitor& visit) const;

  // The fewest rows that recombine the secret, among those that are held.
  std::optional<Selection> select(const std::function<bool(std::size_t row)>& is_held) const;

  // The matrix times `column`, whose first entry is the secret. In constant time, if the field is.
  template <class Field>
  typename Field::Vector shares(const Field& field, const typename Field::Vector& column) const {
    typename Field::Vector all(rows());
    share(field, root_, column[0], column, all);
    return all;
  }

 private:
  struct Block {
    Gate gate = Gate::none;
    std::size_t threshold = 0;
    std::size_t first = 0;  // the row; for a gate, its first new column
    std::vector<Block> children = {};
  };

  Lsss() = default;

  Block insert(const Node& node);
  Block insert_row(std::string label);
  static void find_equals(const Block& block, std::optional<std::size_t>& first,
                          std::vector<std::size_t>& firsts);
  static void visit_rows(const Block& block, std::vector<MatrixEntry> row, const RowVisitor& visit);
  static std::size_t select(const Block& block, const std::function<bool(std::size_t)>& is_held,
                            Selection& chosen);

  template <class Field, class Vector>
  static void share(const Field& field, const Block& block, const typename Field::Element& value,
                    const Vector& column, Vector& all) {
    if (block.gate == Gate::none) {
      all[block.first] = value;
      return;
    }
    const std::size_t count = block.children.size();
    const auto fresh = std::span(column).subspan(block.first, block.threshold - 1);
    Vector values(fresh.begin(), fresh.end());
    if (block.gate == Gate::all) {
      values.push_back(value);
      for (const auto& given : fresh) values.back() = field.subtract(values.back(), given);
    } else if (block.gate == Gate::any) {
      values.assign(count, value);
    } else {
      values.insert(values.begin(), value);
      values = field.evaluate(values, count);
    }
    for (std::size_t i = 0; i < count; ++i) share(field, block.children[i], values[i], column, all);
  }

  std::vector<std::string> labels_;
  std::size_t columns_ = 1;
  Block root_;
};

}  // namespace cpabe::policy
