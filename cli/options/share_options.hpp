// --threshold and --shares: how a master key is split.
#pragma once

#include "admin/split.hpp"
#include "base/json.hpp"
#include "cli/options/options.hpp"

namespace cpabe::cli {

class SplitOptions {
 public:
  void declare(Options& options);

  bool is_wanted() const { return threshold_ || shares_ || directory_; }
  // Throws unless both numbers are given, and a directory too if there is no default.
  ops::SplitRequest request(const MaybeString& default_directory = {}) const;

 private:
  MaybeString threshold_, shares_, directory_;
};

void note_shares(const ops::SplitRequest& request, const ops::WrittenShares& written);
Json shares_json(const ops::SplitRequest& request, const ops::WrittenShares& written);

}  // namespace cpabe::cli
