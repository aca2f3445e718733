// What a change of access needs, when one encrypted file replaces another.
#pragma once

#include "files/batch.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {

enum class Replacing { by_rewrapping, by_update, by_editing, by_merging, whatever_is_there };

struct ReplacementRule {
  Replacing how;
  bool allow_wider = false;  // a wider policy or an added authority is meant, and needs no warning
  bool force = false;        // so is letting revoked or expired keys in, or dropping an authority
  // Nobody has typed the new policy. What would be a warning is then refused, and `force` lets no
  // revoked or expired key in.
  bool by_rules = false;
  bool is_unwatched = false;  // a warning might go unread, so widening is refused
};

// Compares the result's old access with its new one and notes the change there. Then it throws,
// warns or does nothing, as the rule says. Messages are about the result's output.
void check_access_change(const Context& context, const ReplacementRule& rule, FileResult& result);

// The same for a file of the old toolkit. The policy that it claims can cause a warning or a
// refusal, but never lets a key in.
void check_move_from_old_toolkit(const Context& context, const ReplacementRule& rule,
                                 const policy::Node& claimed, FileResult& result);

// Anyone can plant an encrypted file, so these are asked before new secrets go under its policy.
void refuse_if_wider_than_rule(std::span<const format::Stanza> file,
                               std::span<const format::Stanza> rule);
void refuse_unless_same_policies(std::span<const format::Stanza> ours,
                                 std::span<const format::Stanza> other, const std::string& name);

// For a file that is replaced without being opened. Its header is taken at its word: a forged one
// can cause a needless refusal, but never lets a key into the new file.
class OldOutput {
 public:
  OldOutput(os::Path path, ReplacementRule rule) : path_(std::move(path)), rule_(rule) {}

  // Does nothing if the file is as it was at the last call.
  void check(const Context& context, FileResult& result);

 private:
  os::Path path_;
  ReplacementRule rule_;
  std::optional<os::Status> seen_;
};

}  // namespace cpabe::ops
