// Records the operations that a template performs, as the nodes of a graph.
#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <string_view>
#include <type_traits>

namespace symbolic {

// The index of a node. Zero is no node.
enum class Value : std::uint32_t { none };

// templates.py gives each operation its meaning. The name must outlive the graph.
struct Node {
  std::string_view operation;
  Value x = Value::none, y = Value::none;
  std::uint64_t detail = 0;
};

[[noreturn]] void fail(std::string_view why);

Value record(const Node& node);
Node node_of(Value value);
void forget_all();

// Prints two lines: the details of the inputs that these values depend on, and their program.
void print(std::ostream& out, std::span<const Value> outputs);

// The templates keep their values in plain limbs and move them with memcpy, so a value must fit an
// integer, called a cell here. A cell whose top bit is clear is that constant. Any other is a
// scrambled index, so that an uninitialised cell, or scalar arithmetic on one, gives no valid
// index.
std::uint32_t scramble(Value value);
Value unscramble(std::uint64_t bits);

template <class Cell>
inline constexpr std::make_unsigned_t<Cell> top_bit =
    std::make_unsigned_t<Cell>{1} << (8 * sizeof(Cell) - 1);

template <class Cell>
bool is_constant(Cell cell) {
  return (cell & top_bit<Cell>) == 0;
}

template <class Cell>
Cell to_cell(Value value) {
  return static_cast<Cell>(top_bit<Cell> | scramble(value));
}

template <class Cell>
Value from_cell(Cell cell) {
  if (is_constant(cell)) return record({"constant", {}, {}, static_cast<std::uint64_t>(cell)});
  return unscramble(cell & ~top_bit<Cell>);
}

}  // namespace symbolic
