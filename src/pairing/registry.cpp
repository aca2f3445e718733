#include "pairing/registry.hpp"

#include <array>

namespace cpabe {

const Engine& bls12_381_engine();
const Engine& bn254_engine();

std::span<const CurveInfo> all_curves() {
  // The security levels are Guillevic and Singh's estimates (ePrint 2019/885).
  static constexpr std::array curves = {
      CurveInfo{"bls12-381", 126, bls12_381_engine},
      CurveInfo{"bn254", 102, bn254_engine},
  };
  return curves;
}

const CurveInfo* find_curve(std::string_view name) {
  for (const CurveInfo& curve : all_curves()) {
    if (curve.name == name) return &curve;
  }
  return nullptr;
}

}  // namespace cpabe
