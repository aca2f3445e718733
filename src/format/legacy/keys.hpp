// The keys of Bethencourt's toolkit. Their scheme is BSW on a symmetric pairing. Every point of a
// key is taken to be in G2 here, and every point of a file in G1.
#pragma once

#include "format/legacy/reader.hpp"

namespace cpabe::format::legacy {

struct Key {
  bool is_master = false;
  Elements d;  // [(alpha + t) / beta]g', and t is zero in a master key
  // For each attribute j: [t]g' + [t_j]H(j), and [t_j]g.
  std::vector<std::string> names = {};
  Elements d_j = {}, e_j = {};

  // As they were typed: the entries that a number was expanded to become "N = V" again.
  std::vector<std::string> attributes() const;
};

// These check every element.
Key read_user_key(ByteView file);
Key read_master_key(ByteView file);
void check_public_key(ByteView file);  // decryption needs nothing from it

}  // namespace cpabe::format::legacy
