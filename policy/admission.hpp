// Whether a key meets all that a stanza demands. This only informs people: the mathematics decides.
#pragma once

#include "policy/matcher.hpp"

namespace cpabe::policy {

class Admission {
 public:
  struct Verdict {
    bool is_revoked, has_expired, lacks_attributes;

    bool admits() const { return !is_revoked && !has_expired && !lacks_attributes; }
  };

  // `access` must outlive it.
  explicit Admission(const Access& access) : access_(access), matcher_(access.policy) {}

  Verdict judge(const Credentials& key) {
    return {access_.revokes(key), access_.outlasts(key),
            !matcher_.is_satisfied_by(key.attributes, key.lacks)};
  }

 private:
  const Access& access_;
  Matcher matcher_;
};

}  // namespace cpabe::policy
