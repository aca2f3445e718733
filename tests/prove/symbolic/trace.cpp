// Calls the kernels of one backend on symbols, and prints what each lane computes.
//
// It is compiled after the backend's own source file, with CURVE as the curve and TABLE as the
// function that returns the backend's table. Each line of its input is a Request.
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "engine/field/backend_kernels.hpp"
#include "graph.hpp"

namespace cpabe {
namespace {

using symbolic::fail, symbolic::record, symbolic::Value;

#ifdef CPABE_HAS_AARCH64
// NEON reads a limb as two halves, so each half is a cell.
Limb to_limb(Value value) {
  const auto half = [&](std::string_view which) -> Limb {
    return symbolic::to_cell<std::uint32_t>(record({which, value, {}, 32}));
  };
  return half("low") | half("shr") << 32;
}

Value from_limb(Limb limb) {
  const Value low = symbolic::from_cell(static_cast<std::uint32_t>(limb));
  const Value high = symbolic::from_cell(static_cast<std::uint32_t>(limb >> 32));
  const symbolic::Node a = symbolic::node_of(low), b = symbolic::node_of(high);
  const bool halves_of_one = a.operation == "low" && b.operation == "shr" && a.x == b.x &&
                             a.detail == 32 && b.detail == 32;
  return halves_of_one ? a.x : record({"bit_or", low, record({"shl", high, {}, 32})});
}
#else
Limb to_limb(Value value) { return symbolic::to_cell<Limb>(value); }
Value from_limb(Limb limb) { return symbolic::from_cell(limb); }
#endif

struct Request {
  std::string verb;    // "list", "declare" for a routine in assembly, or "trace"
  std::string kernel;  // or several joined by '+', each of which works on the result of the last
  std::vector<std::uint64_t> sizes;      // in limbs: the result's, and then each operand's
  std::vector<std::uint64_t> aliasing;   // the operands that are at the result's address
  std::vector<std::uint64_t> arguments;  // the number of squarings, or the terms of a sum

  explicit Request(const std::string& line) {
    std::istringstream words(line);
    words >> verb >> kernel;
    for (auto* list : {&sizes, &aliasing, &arguments}) {
      for (std::string word; words >> word && word != "/";) list->push_back(std::stoull(word));
    }
  }
};

std::map<std::string, std::vector<std::uint64_t>, std::less<>> declared_sizes;

// Records a call of a routine in assembly. Its own program is put in its place afterwards.
[[maybe_unused]] void call_assembly(std::string_view name, Limb* out,
                                    const std::vector<const Limb*>& operands) {
  const auto& sizes = declared_sizes.find(name)->second;
  Value list = Value::none;
  std::uint64_t aliasing = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Limb* const operand = operands[i];
    if (operand == out) {
      aliasing |= 1U << i;
    } else if (std::less()(operand, out + sizes[0]) && std::less()(out, operand + sizes[i + 1])) {
      fail("an operand overlaps the result");
    }
    for (std::size_t j = 0; j < sizes[i + 1]; ++j) {
      list = record({"append", list, from_limb(operand[j])});
    }
  }
  const Value results = record({name, list, {}, aliasing});
  for (std::size_t j = 0; j < sizes[0]; ++j) out[j] = to_limb(record({"item", results, {}, j}));
}

using Operands = const std::vector<const Limb*>&;
using Arguments = const std::vector<std::uint64_t>&;

void call(BinaryKernel* kernel, Limb* out, Operands in, Arguments /*none*/) {
  kernel(out, in.at(0), in.at(1));
}

void call(UnaryKernel* kernel, Limb* out, Operands in, Arguments /*none*/) {
  kernel(out, in.at(0));
}

void call(RepeatedKernel* kernel, Limb* out, Operands in, Arguments times) {
  kernel(out, in.at(0), times.at(0));
}

void call(TwoWayKernel* kernel, Limb* out, Operands in, Arguments /*none*/) {
  kernel(out, in.at(0), in.at(1), in.at(2), in.at(3));
}

[[maybe_unused]] void call(decltype(LaneKernels::fp2_dot) kernel, Limb* out, Operands in,
                           Arguments bytes) {
  std::vector<DotTerm> terms;
  for (std::size_t i = 0; i < bytes.size(); i += 2) terms.push_back({bytes[i], bytes[i + 1]});
  kernel(out, {in.at(0), in.at(1)}, in.at(2), terms.data(), terms.size());
}

// The assertions fail if a table gains a member that is not visited.

template <class Visit>
void for_each_kernel(const Kernels& table, Visit visit) {
#define CPABE_VISIT(with, shape, name) visit(#name, table.name);
#define CPABE_COUNT(with, shape, name) +1
  CPABE_FOR_EACH_KERNEL(CPABE_VISIT, )
  if (table.mul_two != nullptr) visit("mul_two", table.mul_two);
  if (table.mul_two_wide != nullptr) visit("mul_two_wide", table.mul_two_wide);
  static_assert(sizeof table == (2 CPABE_FOR_EACH_KERNEL(CPABE_COUNT, )) * sizeof table.add);
}

template <class Visit>
void for_each_kernel(const LaneKernels* table, Visit visit) {
  for_each_kernel(table->field, visit);
  visit("from_words", table->from_words);
  visit("to_words", table->to_words);
  visit("square_loosely", table->square_loosely);
  visit("reduce_once", table->reduce_once);
  visit("fp2_dot", table->fp2_dot);
  static_assert(sizeof *table == sizeof table->field + 5 * sizeof table->fp2_dot +
                                     sizeof table->moves + sizeof table->cost);
}

const auto table = TABLE<CURVE::BaseModulus>();
constexpr std::size_t lanes = std::is_pointer_v<decltype(table)> ? lane_count : 1;

// The result and the operands lie apart in memory that is otherwise invalid. The detail of an
// input is its place among the limbs of all the operands.
void trace(const Request& request) {
  constexpr std::size_t stride = 4096;
  const std::size_t result_size = request.sizes[0], operand_count = request.sizes.size() - 1;
  std::vector<Limb> memory((operand_count + 2) * stride, ~Limb{0});
  Limb* const out = &memory[stride];
  std::vector<const Limb*> operands;
  symbolic::forget_all();
  for (std::size_t i = 0, place = 0; i < operand_count; ++i) {
    const bool aliased = std::count(request.aliasing.begin(), request.aliasing.end(), i) != 0;
    Limb* const operand = aliased ? out : out + (i + 1) * stride;
    operands.push_back(operand);
    for (std::size_t j = 0; j < request.sizes[i + 1]; ++j) {
      operand[j] = to_limb(record({"input", {}, {}, place++}));
    }
  }
  std::vector<Limb> before = memory;
  std::istringstream sequence(request.kernel);
  for (std::string next; std::getline(sequence, next, '+'); operands = {out}) {
    for_each_kernel(table, [&](std::string_view name, auto* kernel) {
      if (name == next) call(kernel, out, operands, request.arguments);
    });
  }
  std::copy_n(out, result_size, &before[stride]);
  if (before != memory) fail(request.kernel + " writes outside its result");
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    std::vector<Value> outputs;
    for (std::size_t i = lane; i < result_size; i += lanes) outputs.push_back(from_limb(out[i]));
    symbolic::print(std::cout, outputs);
  }
}

}  // namespace

#ifdef CPABE_HAS_AARCH64
#define CPABE_DEFINE_Unary(symbol, name) \
  void symbol(Limb* out, const Limb* a) { call_assembly(name, out, {a}); }
#define CPABE_DEFINE_Binary(symbol, name) \
  void symbol(Limb* out, const Limb* a, const Limb* b) { call_assembly(name, out, {a, b}); }
#define CPABE_DEFINE(curve, shape, name) \
  extern "C" CPABE_DEFINE_##shape(cpabe_##curve##_arm_##name, "arm_" #name)
CPABE_FOR_EACH_ARM_KERNEL(CPABE_DEFINE, CURVE)
#endif

}  // namespace cpabe

int main() {
  using namespace cpabe;
  for (std::string line; std::getline(std::cin, line);) {
    const Request request(line);
    if (request.verb == "list") {
      for_each_kernel(table, [](std::string_view name, auto*) { std::cout << name << '\n'; });
    } else if (request.verb == "declare") {
      declared_sizes[request.kernel] = request.sizes;
    } else {
      trace(request);
    }
  }
}
