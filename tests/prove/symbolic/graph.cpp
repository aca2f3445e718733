#include "graph.hpp"

#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

namespace symbolic {
namespace {

std::vector<Node> nodes(1);

// Each is the other's inverse modulo 2^31.
constexpr std::uint32_t scrambler = 0x1e3779b1, unscrambler = 0xe8b2f51, index_mask = 0x7fffffff;
static_assert((scrambler * unscrambler & index_mask) == 1);

// Numbers the nodes and the inputs by first use, so that lanes that do the same print the same.
struct Printer {
  std::vector<std::uint32_t> numbers = std::vector<std::uint32_t>(nodes.size());
  std::uint32_t node_count = 0, input_count = 0;
  std::string inputs, program;

  std::uint32_t visit(Value value) {
    std::uint32_t& number = numbers[static_cast<std::size_t>(value)];
    if (value == Value::none || number != 0) return number;
    Node node = node_of(value);
    const std::uint32_t x = visit(node.x), y = visit(node.y);
    if (node.operation == "input") {
      inputs += std::to_string(node.detail) + ' ';
      node.detail = input_count++;
    }
    add(node.operation, x, y, node.detail);
    return number = node_count;
  }

  void add(std::string_view operation, std::uint32_t x, std::uint32_t y, std::uint64_t detail) {
    program += operation;
    for (const std::uint64_t field : {std::uint64_t{x}, std::uint64_t{y}, detail}) {
      program += ' ';
      program += std::to_string(field);
    }
    program += ';';
    ++node_count;
  }
};

}  // namespace

void fail(std::string_view why) {
  std::cerr << "prove: " << why << '\n';
  std::_Exit(1);
}

Value record(const Node& node) {
  nodes.push_back(node);
  return static_cast<Value>(nodes.size() - 1);
}

Node node_of(Value value) { return nodes[static_cast<std::size_t>(value)]; }

void forget_all() { nodes.resize(1); }

void print(std::ostream& out, std::span<const Value> outputs) {
  Printer printer;
  for (const Value output : outputs) printer.add("output", printer.visit(output), 0, 0);
  out << printer.inputs << '\n' << printer.program << '\n';
}

std::uint32_t scramble(Value value) {
  return static_cast<std::uint32_t>(value) * scrambler & index_mask;
}

Value unscramble(std::uint64_t bits) {
  const std::uint32_t index = static_cast<std::uint32_t>(bits) * unscrambler & index_mask;
  if (bits > index_mask || index == 0 || index >= nodes.size()) {
    fail("a limb is uninitialised, or was changed outside the vector unit");
  }
  return static_cast<Value>(index);
}

}  // namespace symbolic
