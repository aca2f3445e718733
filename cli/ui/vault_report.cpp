#include "cli/ui/vault_report.hpp"

#include <utility>

#include "base/text.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"
#include "cli/ui/signer_notes.hpp"

namespace cpabe::cli {

void Lines::add(const std::string& line) {
  unprinted_.append(line).push_back('\n');
  if (unprinted_.size() >= std::size_t{64} << 10) flush();
}

void Lines::flush() {
  if (!unprinted_.empty()) print(std::exchange(unprinted_, {}));
}

void VaultReport::begin(std::uint64_t total_bytes) {
  progress_.emplace(Progress::Unit::bytes, total_bytes);
}

void VaultReport::advance(std::uint64_t bytes) {
  if (progress_) progress_->advance(bytes);
}

void VaultReport::finished(const format::VaultEntry& entry, const std::string& policy,
                           Outcome outcome) {
  static constexpr std::array<std::string_view, 8> names = {
      "added", "changed", "moved", "up-to-date", "kept", "deleted", "written", "verified"};
  const std::string_view name = names.at(static_cast<std::size_t>(outcome));
  if (!entry.is_directory()) ++counts_[outcome];
  if (style_.json) {
    Json object = ops::facts_about(entry, policy);
    object.update({{"result", name}, {"dry_run", style_.dry_run}});
    lines.add(json_line(object));
  } else if (style_.dry_run && style_.by_policy) {
    if (std::exchange(last_policy_, policy) != policy)
      lines.add(heading("policy: " + printable(policy)));
    lines.add("  " + std::string(name) + std::string(12 - name.size(), ' ') + path_in_words(entry));
  } else if (style_.dry_run && outcome == Outcome::written) {
    lines.add(path_in_words(entry));
  }
}

void VaultReport::failed(const std::string& path, const Error& error) {
  ++failures_;
  lines.flush();
  report(error, code_);
  if (!style_.json) return;
  Json object = {{"path", path.empty() ? Json() : Json(path)},
                 {"file", error.subject()},
                 {"result", "failed"},
                 {"dry_run", style_.dry_run}};
  object.update(failure_in_json(error));
  print_line(object);
}

void VaultReport::tell_of(const ops::VaultView& view) {
  for (const Error& fault : view.faults()) failed({}, fault);
  std::vector<ops::SignerReport> signers;
  for (const ops::OpenedPart& part : view.parts()) {
    if (part.signer) signers.push_back(*part.signer);
  }
  note_signers(signers);
}

int VaultReport::end(const std::string& totals) {
  progress_.reset();
  lines.flush();
  report_the_rest();
  if (!totals.empty()) note(totals + (failures_ == 0 ? "" : "; " + counted(failures_, "failure")));
  return code_;
}

std::string path_in_words(const format::VaultEntry& entry) {
  return printable(entry.path) + (entry.is_directory() ? "/" : "");
}

void note_signers(std::span<const ops::SignerReport> signers) {
  SignerTotals totals("part");
  for (const ops::SignerReport& signer : signers) totals.add(signer);
  totals.note_all();
}

}  // namespace cpabe::cli
