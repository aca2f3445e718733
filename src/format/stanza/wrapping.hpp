// Writing a stanza's body: the file key, wrapped as transform.hpp says.
#pragma once

#include "format/stanza/stanza.hpp"

namespace cpabe::format {

// One authority's parameters, with the hashes and tables that they gather. One thread at a time.
class Wrapper {
 public:
  explicit Wrapper(const Parameters& parameters) : Wrapper(parameters, parameters.bind()) {}
  // For a reader, with the parameters from their own key. It must not be used to wrap.
  static Wrapper to_open(const Parameters& parameters) {
    return {parameters, parameters.bind_to_open()};
  }

  const Parameters& parameters() const { return parameters_; }
  abe::Kem& kem() { return *kem_; }

 private:
  Wrapper(Parameters parameters, std::unique_ptr<abe::Kem> kem)
      : parameters_(std::move(parameters)), kem_(std::move(kem)) {}

  Parameters parameters_;
  std::unique_ptr<abe::Kem> kem_;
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
