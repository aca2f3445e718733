// Describes an encrypted file, a key, a request, a share, a ledger, an age file or an age
// recipient.
#pragma once

#include "base/json.hpp"
#include "core/keys/unlocking.hpp"
#include "core/signing/demand.hpp"
#include "format/file_kind.hpp"
#include "format/stanza/stanza.hpp"
#include "policy/explain.hpp"

namespace cpabe::ops {

struct Inspection {
  format::FileKind kind;
  Json facts;  // as cpabe-inspect(1) lists them
  std::size_t version = format::format_version;

  Json with_kind() const;  // the facts, after "kind" and "format"
};

// One result, or for a file of age recipients one for each that is ours. A key is checked in full,
// unless it has a passphrase and `ask` is not set.
// A ledger is only recognised, and is left unread.
std::vector<Inspection> inspect_stream(const Context& context, io::Lookahead& source,
                                       const std::string& name, const AskPassphrase& ask);
Inspection inspect_request(std::string_view text);
Inspection inspect_age_recipient(const Context& context, std::string_view text);

Json facts_about(const format::Stanza& stanza);
Json facts_about(const SignerReport& signer);
// Its serial, name, attributes, issued and expires.
Json facts_about(const format::Holder& holder);

// Flat, in prefix order, so that no depth of policy is too deep for a JSON reader. With holdings,
// each node says whether it is met.
Json tree_json(const policy::Node& tree, const policy::Holdings* holdings);

}  // namespace cpabe::ops
