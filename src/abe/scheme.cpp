#include "abe/scheme.hpp"

#include "abe/bb1.hpp"
#include "abe/bsw.hpp"
#include "abe/joint.hpp"
#include "abe/waters.hpp"

namespace cpabe::abe {

std::string Scheme::hash_domain(const CurveInfo& curve, GroupName group) const {
  return "cpabe/1/" + std::string(name()) + "/" + std::string(curve.name) +
         (group == GroupName::g1 ? "/g1" : "/g2");
}

std::vector<std::string> Scheme::labels_of(const policy::Credentials& credentials) const {
  if (!is_identity_based()) return credentials.labels();
  std::vector<policy::Node> leaves;
  for (const policy::Attribute& attribute : credentials.attributes) {
    leaves.push_back(policy::Node::of(policy::Leaf::of(attribute)));
  }
  credentials.labels();  // throws past the limit, which is the same for every scheme
  return policy::Lsss({policy::Gate::any, 1, std::move(leaves)}).labels();
}

std::span<const Scheme* const> all_schemes() {
  static constexpr Waters waters("waters", GroupName::g1), waters_g2("waters-g2", GroupName::g2);
  static constexpr Waters unshared_fabeo("fabeo", GroupName::g1);
  static constexpr Waters fabeo = Waters::sharing(unshared_fabeo);
  static constexpr Bsw bsw;
  static constexpr Bb1 bb1;
  static constexpr Joint joint;
  static constexpr std::array<const Scheme*, 6> schemes = {&waters, &waters_g2, &fabeo,
                                                           &bsw,    &bb1,       &joint};
  return schemes;
}

const Scheme* find_scheme(std::string_view name) {
  for (const Scheme* scheme : all_schemes()) {
    if (scheme->name() == name) return scheme;
  }
  return nullptr;
}

}  // namespace cpabe::abe
