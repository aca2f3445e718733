#include "cli/options/share_options.hpp"

#include "base/text.hpp"
#include "cli/ui/report.hpp"
#include "format/keys/share.hpp"

namespace cpabe::cli {

void SplitOptions::declare(Options& options) {
  options.value("--threshold", "K", threshold_, "the number of shares that the master key needs");
  options.value("--shares", "N", shares_, "split the master key into N shares");
  options.value("-o,--output", "DIR", directory_, "write the shares into this directory");
}

ops::SplitRequest SplitOptions::request(const MaybeString& default_directory) const {
  if (!threshold_ || !shares_) {
    throw usage_error("shares need both --threshold and --shares",
                      "for any 3 of 5, give --threshold 3 --shares 5");
  }
  const MaybeString directory = directory_ ? directory_ : default_directory;
  if (!directory || directory->empty() || directory == "-") {
    throw usage_error("the shares need a directory", "name one with -o DIR");
  }
  return {static_cast<std::size_t>(read_number("--threshold", *threshold_, 2, format::most_shares)),
          static_cast<std::size_t>(read_number("--shares", *shares_, 2, format::most_shares)),
          *directory};
}

void note_shares(const ops::SplitRequest& request, const ops::WrittenShares& written) {
  note("wrote " + printable(written.paths.front()) + " to " +
       printable(os::name_of(written.paths.back())) + "; any " + std::to_string(request.threshold) +
       " of them open every file, so give each to another person and keep no copy");
  if (request.threshold == request.shares) {
    note("all the shares are needed, so the loss of one loses the master key");
  }
}

Json shares_json(const ops::SplitRequest& request, const ops::WrittenShares& written) {
  return {{"set", written.set}, {"threshold", request.threshold}, {"shares", written.paths}};
}

}  // namespace cpabe::cli
