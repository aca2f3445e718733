// Catch2 in either major version, and what the unit tests share.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <random>

#include "base/error.hpp"
#include "plain_context.hpp"
#include "policy/parser.hpp"

namespace cpabe::testing {

// Seeded, and the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : generator_(seed) {}

  std::uint64_t any() { return generator_(); }
  std::size_t below(std::size_t bound) { return static_cast<std::size_t>(any() % bound); }

  template <class List>
  auto one_of(const List& list) {
    return list[below(list.size())];
  }

 private:
  std::mt19937_64 generator_;
};

inline policy::Node tree_of(const std::string& text) {
  const PlainContext plain;
  return policy::parse(text, {.clock = &plain.context.clock}).tree;
}

inline std::vector<policy::Attribute> attributes_of(const std::vector<std::string>& written) {
  std::vector<policy::Attribute> attributes;
  attributes.reserve(written.size());
  for (const std::string& text : written) attributes.push_back(policy::parse_attribute(text, {}));
  return attributes;
}

// The cause and the hint of the Error that `work` throws, or "" if it throws none.
template <class Work>
std::string complaint_of(Work work) {
  try {
    work();
    return "";
  } catch (const Error& error) {
    return error.what() + (" / " + error.advice());
  }
}

inline bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != text.npos;
}

}  // namespace cpabe::testing
