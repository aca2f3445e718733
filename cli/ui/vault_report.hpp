// What a run over a vault says: progress, each entry's result, and the totals.
#pragma once

#include <map>

#include "base/json.hpp"
#include "cli/ui/progress.hpp"
#include "core/vault/view.hpp"
#include "files/vault/batches.hpp"

namespace cpabe::cli {

// Lines for standard output, which go out many at a time.
class Lines {
 public:
  void add(const std::string& line);
  void flush();

 private:
  std::string unprinted_;
};

class VaultReport final : public ops::VaultListener {
 public:
  struct Style {
    bool json = false, dry_run = false;
    bool by_policy = false;  // a dry run shows all the entries, under their policies
  };

  explicit VaultReport(Style style) : style_(style) {}

  void begin(std::uint64_t total_bytes) override;
  void advance(std::uint64_t bytes) override;
  void finished(const format::VaultEntry& entry, const std::string& policy,
                Outcome outcome) override;
  void failed(const std::string& path, const Error& error) override;

  // Reports the parts that a reader had to leave out, and notes who has signed the others.
  void tell_of(const ops::VaultView& view);
  std::uint64_t count_of(Outcome outcome) { return counts_[outcome]; }
  // Says the totals, if there are any, and returns the exit code: that of the first failure.
  int end(const std::string& totals = {});

  Lines lines;

 private:
  Style style_;
  std::optional<Progress> progress_;
  std::map<Outcome, std::uint64_t> counts_;
  std::optional<std::string> last_policy_;
  std::uint64_t failures_ = 0;
  int code_ = 0;
};

// With a slash after a directory's.
std::string path_in_words(const format::VaultEntry& entry);
void note_signers(std::span<const ops::SignerReport> signers);

}  // namespace cpabe::cli
