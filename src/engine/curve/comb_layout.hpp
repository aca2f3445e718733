#pragma once

#include <cstddef>

namespace cpabe {

// Each part of a split scalar is cut into `strands` runs of `columns` signs. Every run has a base
// of its own. The bases, strand by strand, are grouped into blocks of `teeth`, the last perhaps
// fewer, and a block's table holds their signed sums. One column needs no doubling; one block is
// the single-table comb of Zavattoni et al., Algorithm 3.
struct CombLayout {
  std::size_t strands = 0, columns = 0, teeth = 0;
};

}  // namespace cpabe
