#include "cli/ui/signer_notes.hpp"

#include "base/text.hpp"
#include "cli/ui/report.hpp"

namespace cpabe::cli {
namespace {

constexpr const char* how_to_check_a_signer =
    "anyone can claim that; check it with -P PUBLIC and --signed-by or --signer";

std::string who_signed(const ops::SignerReport& signer) {
  return (signer.verified ? "signed with " : "said to be signed with ") +
         ops::signer_in_words(signer.holder) + (signer.lapse ? ", which " + *signer.lapse : "");
}

}  // namespace

void note_signer(const std::string& file, const ops::SignerReport& signer) {
  note(file + ": " + who_signed(signer) + ", dated " + signer.time +
       (signer.same_policies || signer.verified ? "" : ", for other policies"));
  if (!signer.verified) note(how_to_check_a_signer);
}

void SignerTotals::add(const ops::SignerReport& signer) {
  ++files_by_signer_[who_signed(signer)];
  has_claims_ = has_claims_ || !signer.verified;
}

void SignerTotals::note_all() const {
  constexpr std::size_t most_signers = 8;
  std::size_t shown = 0;
  for (const auto& [words, files] : files_by_signer_) {
    if (shown++ < most_signers) note(counted(files, noun_) + " " + words);
  }
  if (shown > most_signers) {
    note("and files of " + counted(shown - most_signers, "more signer") + "; --json shows each");
  }
  if (has_claims_) note(how_to_check_a_signer);
}

}  // namespace cpabe::cli
