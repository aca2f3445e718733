// Opening the files of Bethencourt's toolkit. They are weaker than ours in every way, so this path
// is taken only with an old key that the user has named: nothing can be downgraded to it.
#pragma once

#include "core/decryption.hpp"
#include "format/legacy/file.hpp"

namespace cpabe::ops {

// Whether it is such a file, and there is such a key.
bool is_for_old_keys(const Keyring& keys, io::Lookahead& in);

// The counterpart of Decryption. As a source, it gives the contents.
class OldDecryption final : public io::Source {
 public:
  // Throws unless an old key opens the file, and its length and padding are right. It then warns
  // that nothing more can be checked.
  OldDecryption(const Context& context, const Keyring& keys, io::Source& in,
                const std::string& name, const DecryptOptions& options = {});

  policy::Node claimed_policy() const { return file_.capsule().claimed_policy(); }

  std::size_t read_some(MutableBytes out) override;

 private:
  UseThreads threads_;
  std::uint64_t left_;
  format::legacy::File file_;
};

}  // namespace cpabe::ops
