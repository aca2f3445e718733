#include "abe/scheme.hpp"

#include "abe/waters.hpp"

namespace cpabe::abe {

std::string Scheme::hash_domain(const CurveInfo& curve, GroupName group) const {
  return "cpabe/1/" + std::string(name()) + "/" + std::string(curve.name) +
         (group == GroupName::g1 ? "/g1" : "/g2");
}

std::span<const Scheme* const> all_schemes() {
  static constexpr Waters waters("waters", GroupName::g1), waters_g2("waters-g2", GroupName::g2);
  static constexpr std::array<const Scheme*, 2> schemes = {&waters, &waters_g2};
  return schemes;
}

const Scheme* find_scheme(std::string_view name) {
  for (const Scheme* scheme : all_schemes()) {
    if (scheme->name() == name) return scheme;
  }
  return nullptr;
}

}  // namespace cpabe::abe
