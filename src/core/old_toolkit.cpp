#include "core/old_toolkit.hpp"

#include "base/text.hpp"
#include "format/file_kind.hpp"

namespace cpabe::ops {
namespace {

const format::Extent& extent_if_possible(const DecryptOptions& options) {
  if (options.signers) {
    throw Error(Reason::signature_missing, "is not signed: no file of the old toolkit is");
  }
  if (options.binding.context) {
    throw Error(Reason::context_unexpected,
                "is bound to no context: no file of the old toolkit is");
  }
  if (options.salvage) {
    throw Error(Reason::invalid, "is a file of the old toolkit, in which damage cannot be located",
                "decrypt it as usual; damage to its contents garbles only a few bytes");
  }
  return options.extent;
}

Error old_denial(const format::legacy::Capsule& capsule, std::span<const Keyring::OldKey> keys) {
  constexpr std::size_t longest = 400;
  std::string lines = "  policy: " + in_quotes(to_string(capsule.claimed_policy()), longest) + "\n";
  for (const auto& [key, name] : keys) {
    lines += "  " + name + " has: " + in_quotes(joined(key.attributes(), ", "), longest) + "\n";
  }
  return Error(Reason::denied, "access denied: no old key that is given satisfies its policy",
               "the old toolkit's master key opens each of its files")
      .with_detail(lines);
}

void unlock_old_file(format::legacy::File& file, std::span<const Keyring::OldKey> keys) {
  bool satisfied = false;
  for (const Keyring::OldKey& old : keys) {
    const auto aes_key = file.capsule().open(old.key);
    if (aes_key && file.unlock(*aes_key)) return;
    satisfied = satisfied || aes_key;
  }
  if (!satisfied) throw old_denial(file.capsule(), keys);
  throw Error(Reason::damaged,
              "does not decrypt: it is damaged, or the key is damaged or another authority's",
              "the old format cannot tell these apart; try another key, or another copy");
}

}  // namespace

bool is_for_old_keys(const Keyring& keys, io::Lookahead& in) {
  return !keys.old_keys().empty() && format::old_kind_of(in.peek(format::identifying_bytes)) ==
                                         format::FileKind::classic_ciphertext;
}

OldDecryption::OldDecryption(const Context& context, const Keyring& keys, io::Source& in,
                             const std::string& name, const DecryptOptions& options)
    : threads_(context.threads), left_(extent_if_possible(options).length), file_(in) {
  unlock_old_file(file_, keys.old_keys());
  context.warn(Error(Reason::not_authenticated,
                     "is in the old toolkit's format, which is not authenticated: anyone could "
                     "have made or changed its contents")
                   .about(name));
  const std::uint64_t offset = options.extent.offset;
  if (offset != 0 && left_ != 0 && offset >= file_.contents_size()) {
    context.note("the offset is at or past the end of the contents");
  }
  file_.skip(offset);
}

std::size_t OldDecryption::read_some(MutableBytes out) {
  const auto wanted = static_cast<std::size_t>(std::min<std::uint64_t>(out.size(), left_));
  const std::size_t count = file_.read_some(out.first(wanted));
  left_ -= count;
  return count;
}

}  // namespace cpabe::ops
