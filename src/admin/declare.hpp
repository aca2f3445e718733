// Declaring attributes, and which of them policies may negate.
#pragma once

#include "admin/master.hpp"
#include "core/policy_text.hpp"

namespace cpabe::ops {

struct DeclareRequest {
  Strings attributes;
  bool remove = false;
  bool negatable = false;  // a name alone then stands for all its values
};

struct Declared {
  Publication publication;
  std::size_t taken_from_ledger = 0;  // the first declaration takes in what the keys hold

  // Standing keys that have no part for a new negation, although they may be due one.
  std::size_t keys_without_parts = 0;
  // Each new negation, and how many keys will pass it once they have been issued again.
  std::map<policy::Attribute, std::size_t> will_pass = {};
};

Declared declare(const Context& context, Master& master, const DeclareRequest& request);

}  // namespace cpabe::ops
