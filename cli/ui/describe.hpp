// Keys and choices, for people and for scripts.
#pragma once

#include "base/json.hpp"
#include "cli/options/options.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::cli {

// serial, name, attributes, issued and expires; and revoked, where that is known.
Json holder_json(const format::Holder& holder, std::optional<bool> revoked);

std::string key_in_words(const format::Holder& holder);  // "key 7 (ana)"

void print_line(const Json& object);

// The default where none is given.
const abe::Scheme& choose_scheme(const MaybeString& name);
const CurveInfo& choose_curve(const MaybeString& name);
void declare_scheme_and_curve(Options& options, MaybeString& scheme, MaybeString& curve);

// One argument each, without repeats.
std::vector<policy::Attribute> read_attributes(const Strings& arguments,
                                               const policy::Reading& reading);

}  // namespace cpabe::cli
