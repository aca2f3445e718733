#include "cli/ui/file_report.hpp"

#include "base/text.hpp"
#include "cli/hints/hints.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"
#include "core/inspect.hpp"

namespace cpabe::cli {
namespace {

std::vector<std::string> changes_in(const format::AccessChange& change) {
  std::vector<std::string> names;
  if (!change.maybe_wider.empty()) names.emplace_back("policy-may-be-wider");
  if (!change.added.empty()) names.emplace_back("authority-added");
  if (!change.dropped.empty()) names.emplace_back("authority-dropped");
  if (!change.unrevoked.empty()) names.emplace_back("revocation-undone");
  if (change.expiry_undone) names.emplace_back("expiry-undone");
  if (names.empty()) names.emplace_back(change.same ? "same" : "no-wider");
  return names;
}

Json access_json(const std::vector<format::Stanza>& stanzas) {
  Json list = stanzas.empty() ? Json() : Json::array();
  for (const format::Stanza& stanza : stanzas) list.push_back(ops::facts_about(stanza));
  return list;
}

std::string access_in_words(const char* label, const std::vector<format::Stanza>& stanzas) {
  std::string lines;
  for (const format::Stanza& stanza : stanzas) {
    lines += std::string("  ") + label + ": " + format::access_in_words(stanza) + "\n";
  }
  return lines;
}

}  // namespace

void FileReport::begin(std::optional<std::uint64_t> total) {
  if (style_.progress) progress_.emplace(Progress::Unit::bytes, total);
}

void FileReport::advance(std::uint64_t read) {
  if (progress_) progress_->advance(read);
}

void FileReport::discount(std::uint64_t not_needed) {
  if (progress_) progress_->discount(not_needed);
}

void FileReport::finished(const ops::FileResult& result) {
  if (style_.skip_denied && result.error && exit_code_for(*result.error) == exit_denied) {
    return finished({result.input, {}, Outcome::denied});
  }
  ++counts_[result.outcome];
  if (result.error) {
    report(*result.error, code_);
  }
  if (result.outcome == Outcome::done && result.change) {
    readmitting_ += result.change->readmits() ? 1 : 0;
    dropping_ += result.change->dropped.empty() ? 0 : 1;
  }
  if (result.signer && !result.error) {
    style_.totals ? signers_.add(*result.signer)
                  : note_signer(io::InputFile::shown(result.input), *result.signer);
  }
  if (style_.json) return print_json(result);
  if (!style_.dry_run || result.outcome != Outcome::done) return;
  const bool renamed = !result.output.empty() && result.output != result.input;
  print(io::InputFile::shown(result.input) + (renamed ? " -> " + printable(result.output) : "") +
        (result.change ? ": " + joined(changes_in(*result.change), ", ") : "") + "\n" +
        (result.old_policy ? "  old: " + *result.old_policy + "\n" : "") +
        access_in_words("old", result.old_access) + access_in_words("new", result.new_access));
}

void FileReport::print_json(const ops::FileResult& result) const {
  const std::array<std::string, 6> outcomes = {style_.done,    "up-to-date", "kept",
                                               "other-policy", "denied",     "failed"};
  Json object = {{"file", result.input},
                 {"output", result.output.empty() ? Json() : Json(result.output)},
                 {"result", outcomes.at(static_cast<std::size_t>(result.outcome))},
                 {"dry_run", style_.dry_run}};
  if (!result.new_access.empty()) {
    object["old_access"] = access_json(result.old_access);
    object["new_access"] = access_json(result.new_access);
    object["changes"] = result.change ? Json(changes_in(*result.change)) : Json();
  }
  if (result.old_policy) object["old_policy"] = *result.old_policy;
  if (result.signer && !result.error) object["signer"] = ops::facts_about(*result.signer);
  if (result.error) object.update(failure_in_json(*result.error));
  print_line(object);
}

int FileReport::end() {
  progress_.reset();
  report_the_rest();
  const std::string allowed = style_.dry_run ? "this would " : "this has ";
  if (readmitting_ != 0) {
    note(allowed + "let revoked or expired keys open " + counted(readmitting_, "file") + " again");
  }
  if (dropping_ != 0) {
    note(allowed + (style_.dry_run ? "drop" : "dropped") + " an authority from " +
         counted(dropping_, "file"));
  }
  if (!style_.totals) return code_;
  signers_.note_all();
  if (counts_.empty()) note("found no file to work on");
  std::string line = (style_.dry_run ? "would " + style_.verb : style_.done) + " " +
                     counted(counts_[Outcome::done], "file");
  if (style_.verb != "test") line += "; " + with_commas(counts_[Outcome::current]) + " up to date";
  if (const auto count = counts_[Outcome::kept]) line += "; " + with_commas(count) + " kept";
  if (const auto count = counts_[Outcome::other_policy])
    line += "; " + with_commas(count) + " with another policy";
  if (const auto count = counts_[Outcome::denied]) line += "; " + with_commas(count) + " denied";
  if (const auto count = counts_[Outcome::failed]) line += "; " + with_commas(count) + " failed";
  if (const auto count = warnings_so_far()) line += "; " + counted(count, "warning");
  note(line);
  return code_;
}

}  // namespace cpabe::cli
