// Policies and attributes as people give them.
#pragma once

#include "base/context.hpp"
#include "format/keys/declarations.hpp"
#include "io/stream.hpp"
#include "policy/parser.hpp"

namespace cpabe::ops {

using Strings = std::vector<std::string>;

// A policy's text, and the file that it came from, if any.
struct PolicyText {
  std::string text, origin = {};
  policy::Comments comments = policy::Comments::allowed;

  static PolicyText read(io::Source& file, const std::string& name,
                         const std::optional<std::string>& encoding = {});

  // The same, read as Bethencourt's toolkit would where it can be.
  PolicyText as_classic() const;

  // Throws for a doubt, unless the authority has declared the attribute that it is about.
  policy::Node parse(const Context& context, policy::Case letter_case,
                     const format::Declarations& declared = {},
                     const policy::AuthorityLabels& labels = {}) const;
  // The same where each label has declarations of its own.
  policy::Node parse_across(const Context& context, policy::Case letter_case,
                            const policy::IsDeclared& is_declared,
                            const policy::AuthorityLabels& labels) const;
};

// One from each text, without repeats.
std::vector<policy::Attribute> read_attributes(const Strings& texts,
                                               const policy::Reading& reading);

// Throws for one that may well have been meant otherwise, unless the authority has declared it.
void refuse_doubtful_attributes(const Strings& texts, const policy::Reading& reading,
                                const format::Declarations& declared);

}  // namespace cpabe::ops
