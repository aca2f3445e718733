// The authorities that a tree's rules, or the file of a public key, had when this user last
// accepted them. Whoever can change that file could otherwise put in their own.
#pragma once

#include "core/memory.hpp"
#include "core/policy_text.hpp"

namespace cpabe::ops {

struct PinnedPlace {
  enum class Kind { public_key, rules };

  Kind kind;
  std::string path;           // absolute, and through any links but the last name
  std::string name;           // how messages call it
  Strings public_keys;        // the path of each public key
  Strings fingerprints = {};  // that the user has given
  Strings stand_ins = {};     // places whose pins count if this has none, the nearest first
};

// Throws if the authorities are not those that are remembered there, unless each new one is
// confirmed: by its fingerprint, by its creation here, or by its master key beside it. Returns
// whether the place is remembered for the first time.
bool check_pin(const Context& context, const PinnedPlace& place,
               std::span<const format::PublicKey* const> found);

struct Forgotten {
  std::string fingerprint;
  std::optional<ShutOut> shut_out = {};  // unless there was nothing, or it was damaged
  Strings places = {};
  bool anything = false;
};

// `authority` is the path of a public key, or a fingerprint or its start.
Forgotten forget(const Context& context, const std::string& authority, bool dry_run);

}  // namespace cpabe::ops
