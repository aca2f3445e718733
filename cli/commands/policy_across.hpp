// cpabe policy, for a policy that names authorities by label.
#pragma once

#include "base/json.hpp"
#include "core/policy_text.hpp"
#include "format/keys/public_key.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::cli {

struct NamedPublicKey {
  std::string name;
  format::PublicKey key;
};

// Throws if it has a label and does not parse.
bool names_authorities(const Context& context, const ops::PolicyText& text,
                       std::span<const NamedPublicKey> authorities);

// Throws, as encrypting would, if each joint authority alone would open the file.
void refuse_if_each_suffices(const Context& context, std::span<const ops::PolicyText> texts,
                             std::span<const NamedPublicKey> authorities);

// Those of --has, read as issuing a key would.
std::vector<policy::Attribute> supposed_attributes(const Context& context,
                                                   const ops::Strings& texts,
                                                   const format::PublicKey& authority);

// For --has. A key loses the negative parts that they contradict; attributes alone (serial 0) get
// those of a new key.
void add_attributes(policy::Credentials& key, std::span<const policy::Attribute> added,
                    const format::Declarations& declared);

struct AcrossRequest {
  const ops::PolicyText& text;
  std::span<const NamedPublicKey> authorities;
  std::span<const format::SecretKey> keys;
  const ops::Strings &key_paths, &has;
  bool matrix, json;
  const Json& more_facts;
};

// Returns the exit code.
int explain_across(const Context& context, const AcrossRequest& request);

}  // namespace cpabe::cli
