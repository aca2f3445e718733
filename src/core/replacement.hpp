// What may change when one encrypted file replaces another. Everything that replaces one asks here.
#pragma once

#include "format/container/header.hpp"
#include "format/stanza/access_change.hpp"

namespace cpabe::ops {

// What the user has said is meant.
struct Allowed {
  bool wider = false, drop = false, readmit = false;
};

// What a header promises. An old file's is taken at its word: a forged one can cause a needless
// refusal, but never lets a key into the new file.
struct Protection {
  std::vector<format::Stanza> access = {};  // without their bodies
  bool is_signed = false, padded = false, has_context = false;

  static Protection of(const format::Header& header);
};

struct Replacement {
  Replacement(Protection old_file, Protection new_file);

  // Throws for a change that is not allowed.
  void check(const Allowed& allowed) const;
  // Whether some key that opens the old file is shut out, other than by the passing of days.
  bool narrows() const;
  // Whether the access is the same, however its policies are worded.
  bool is_equivalent(bool by_dates) const;

  Protection before, after;
  format::AccessChange change;
};

// Why keys that `bound` keeps out may open `file`, if they may. Revocations and dates do not count.
std::optional<std::string> excess_over(std::span<const format::Stanza> bound,
                                       std::span<const format::Stanza> file);

}  // namespace cpabe::ops
