#include "pairing/curves/bn254.hpp"

#include "pairing/engine_of.hpp"

namespace cpabe {

const Engine& bn254_engine() {
  static const EngineOf<bn254::Curve<>> engine(bn254::kernels_for(active_backend()));
  return engine;
}

}  // namespace cpabe
