// A policy's matrix, for people and as JSON.
#pragma once

#include "base/json.hpp"
#include "policy/lsss.hpp"

namespace cpabe::cli {

std::string matrix_in_words(const policy::Lsss& lsss);
Json matrix_json(const policy::Lsss& lsss);

}  // namespace cpabe::cli
