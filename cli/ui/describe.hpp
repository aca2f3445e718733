// Keys, and changes to the public key, for people and for scripts.
#pragma once

#include "admin/revoke.hpp"
#include "base/json.hpp"

namespace cpabe::cli {

std::string json_line(const Json& object);  // without its newline
void print_line(const Json& object);
Json failure_in_json(const Error& error);  // the fields "error", "code" and "reason"

std::string key_in_words(const format::Holder& holder);  // "key 7 (ana)"
std::string attributes_in_words(const format::Holder& holder);
// As --json shows a key that has been issued.
void print_issued(const format::Holder& holder, const std::string& path,
                  const std::optional<format::Request>& sealed_to = {}, bool signing = false);

void note_cost_of(const ops::Revocation& revocation);
// What changed in the public key, if anything did, and what remains to be done.
void note_publication(const ops::Publication& publication,
                      const std::optional<ops::Revocation>& revocation = std::nullopt);
Json publication_json(const ops::Publication& publication);

}  // namespace cpabe::cli
