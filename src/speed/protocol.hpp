// The four steps of a scheme on one authority, key and capsule, each ready to be repeated.
#pragma once

#include "abe/scheme.hpp"

namespace cpabe::speed {

class Protocol {
 public:
  virtual ~Protocol() = default;

  virtual void setup() = 0;
  virtual void keygen() = 0;
  virtual void encrypt() = 0;
  // Gives the secret that it finds, and `encapsulated` the one that it should find.
  virtual Elements decrypt() = 0;
  virtual const Elements& encapsulated() const = 0;
};

// The key has a part for each of `labels`, which must satisfy the policy. `prepared` builds tables
// and keeps hashes and lines. Without it every step starts afresh, but for the generators' tables.
std::unique_ptr<Protocol> protocol_of(const CurveInfo& curve, const abe::Scheme& scheme,
                                      const policy::Node& policy, std::vector<std::string> labels,
                                      bool prepared);

// BSW over Shirase's symmetric pairing, as Anh et al. run it. The curve must have that pairing.
std::unique_ptr<Protocol> symmetric_bsw(const CurveInfo& curve, const policy::Node& policy,
                                        std::vector<std::string> labels);

}  // namespace cpabe::speed
