// Writing a stanza's body: the file key, wrapped as transform.hpp says.
#pragma once

#include "format/stanza/stanza.hpp"

namespace cpabe::format {

// One authority's parameters, with the hashes and tables that they gather. One thread at a time.
class Wrapper {
 public:
  explicit Wrapper(const Parameters& parameters) : Wrapper(parameters, true) {}
  // For a reader, with the parameters from their own key, which are not checked. It cannot wrap.
  static Wrapper to_open(const Parameters& parameters) { return {parameters, false}; }

  const Parameters& parameters() const { return parameters_; }
  abe::Kem& kem() { return *kem_; }
  bool can_wrap() const { return can_wrap_; }

 private:
  Wrapper(const Parameters& parameters, bool can_wrap)
      : parameters_(parameters),
        kem_(can_wrap ? parameters.bind() : parameters.bind_to_open()),
        can_wrap_(can_wrap) {}

  Parameters parameters_;
  std::unique_ptr<abe::Kem> kem_;
  bool can_wrap_;
};

// `wrappers` has that of each clause's authority, in order.
void wrap(Stanza& stanza, std::span<Wrapper* const> wrappers, const Secret& file_key);

// The same for many unrelated stanzas at once, which is faster. They are all of the wrapper's
// authority, whose scheme is not joint.
struct StanzaToWrap {
  Stanza& stanza;
  const Secret& file_key;
};
void wrap_each(std::span<const StanzaToWrap> stanzas, Wrapper& wrapper);

}  // namespace cpabe::format
