// A policy's tree and its matrix, for people and as JSON.
#pragma once

#include "base/json.hpp"
#include "policy/explain.hpp"
#include "policy/lsss.hpp"

namespace cpabe::cli {

std::string matrix_in_words(const policy::Lsss& lsss);
Json matrix_json(const policy::Lsss& lsss);

// Flat, in prefix order, so that no depth of policy is too deep for a JSON reader. With holdings,
// each node says whether it is met.
Json tree_json(const policy::Node& tree, const policy::Holdings* holdings);

}  // namespace cpabe::cli
