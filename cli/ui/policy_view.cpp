#include "cli/ui/policy_view.hpp"

#include "base/text.hpp"
#include "cli/options/options.hpp"

namespace cpabe::cli {
namespace {

using policy::MatrixEntry;

// In decimal while every tool reads it exactly, and beyond that as a power.
Json entry_json(const MatrixEntry& entry) {
  std::int64_t value = 1;
  for (std::size_t i = 0; i < entry.power && entry.base != 1; ++i) {
    if (std::abs(value) > (std::int64_t{1} << 53) / std::abs(entry.base)) {
      return std::to_string(entry.base) + "^" + std::to_string(entry.power);
    }
    value *= entry.base;
  }
  return value;
}

// The list of each row's entries. It has a zero for every gap, or pairs of a column and an entry.
std::vector<Json> matrix_rows(const policy::Lsss& lsss, bool dense) {
  constexpr std::size_t most_entries = 1'000'000;
  std::vector<Json> rows;
  std::size_t count = 0;
  lsss.for_each_row([&](std::size_t /*row*/, std::span<const MatrixEntry> entries) {
    if ((count += entries.size()) > most_entries) {
      throw usage_error(
          "the matrix has more than " + with_commas(most_entries) + " entries to show",
          "leave out --matrix");
    }
    Json& row = rows.emplace_back(Json::array_t(dense ? lsss.columns() : 0, 0));
    for (const MatrixEntry& entry : entries) {
      if (dense) row[entry.column] = entry_json(entry);
      if (!dense) row.push_back(Json::array({entry.column, entry_json(entry)}));
    }
  });
  return rows;
}

}  // namespace

std::string matrix_in_words(const policy::Lsss& lsss) {
  constexpr std::size_t widest_dense = 32;
  const bool dense = lsss.columns() <= widest_dense;
  const auto word = [](const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  std::vector<Strings> cells;
  std::size_t width = 0;
  for (const Json& row : matrix_rows(lsss, dense)) {
    cells.emplace_back();
    for (const Json& entry : row) {
      cells.back().push_back(dense ? word(entry) : word(entry[0]) + ":" + word(entry[1]));
      if (dense) width = std::max(width, cells.back().back().size());
    }
  }
  std::string text = "matrix, " + std::to_string(lsss.rows()) + " by " +
                     std::to_string(lsss.columns()) +
                     (dense ? ":\n" : ", as column:entry without the zeros:\n");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    for (const std::string& cell : cells[i]) {
      text += std::string(std::max(width, cell.size()) - cell.size() + 1, ' ') + cell;
    }
    text += "  " + printable(policy::describe_label(lsss.labels()[i])) + "\n";
  }
  return text;
}

Json matrix_json(const policy::Lsss& lsss) {
  Json list = Json::array();
  for (Json& entries : matrix_rows(lsss, false)) {
    list.push_back({{"attribute", policy::describe_label(lsss.labels()[list.size()])},
                    {"entries", std::move(entries)}});
  }
  return list;
}

}  // namespace cpabe::cli
