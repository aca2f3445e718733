// What a run over files says: progress, each file's result, and the totals.
#pragma once

#include <map>

#include "cli/ui/progress.hpp"
#include "cli/ui/signer_notes.hpp"
#include "files/batch.hpp"

namespace cpabe::cli {

class FileReport final : public ops::FileListener {
 public:
  struct Style {
    std::string verb, done;  // "encrypt" and "encrypted"
    bool json = false, dry_run = false;
    bool progress = true;
    bool totals = false;
    bool skip_denied = false;  // a denial is only counted
  };

  explicit FileReport(Style style) : style_(std::move(style)) {}

  void begin(std::optional<std::uint64_t> total) override;
  void advance(std::uint64_t read) override;
  void discount(std::uint64_t not_needed) override;
  void finished(const ops::FileResult& result) override;

  // Says the totals, and returns the exit code: that of the first failure.
  int end();

 private:
  using Outcome = ops::FileResult::Outcome;

  void print_json(const ops::FileResult& result) const;

  Style style_;
  std::optional<Progress> progress_;
  std::map<Outcome, std::uint64_t> counts_;
  std::uint64_t readmitting_ = 0, dropping_ = 0;
  SignerTotals signers_;
  int code_ = 0;
};

}  // namespace cpabe::cli
