// What a run over files says about those who signed them.
#pragma once

#include <map>

#include "core/signing/demand.hpp"

namespace cpabe::cli {

void note_signer(const std::string& file, const ops::SignerReport& signer);

// For many files: a line for each signer.
class SignerTotals {
 public:
  explicit SignerTotals(const char* noun = "file") : noun_(noun) {}

  void add(const ops::SignerReport& signer);
  void note_all() const;

 private:
  const char* noun_;
  std::map<std::string, std::uint64_t> files_by_signer_;
  bool has_claims_ = false;
};

}  // namespace cpabe::cli
