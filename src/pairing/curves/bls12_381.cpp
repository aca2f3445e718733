#include "pairing/curves/bls12_381.hpp"

#include "pairing/engine_of.hpp"

namespace cpabe {

const Engine& bls12_381_engine() {
  static const EngineOf<bls12_381::Curve<>> engine(bls12_381::kernels_for(active_backend()));
  return engine;
}

}  // namespace cpabe
