// One pairing of the default curve as WebAssembly, for web.mjs to time.
#include "engine/pairing/registry.hpp"

extern "C" bool pair() {
  using namespace cpabe;
  const Engine& engine = all_curves()[0].engine();
  static const Pairs pairs{engine.g1().generator(), engine.g2().generator(), {}, {}};
  Choice valid = Choice::yes();
  engine.pair(pairs, valid);
  return valid.reveal();
}
