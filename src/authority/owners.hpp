// Whose requests and ids are, by the ledger. Whoever made a request can open all that is sealed to
// it, and whoever has had an id can combine their keys with those of its next holder.
#pragma once

#include <unordered_map>

#include "authority/ledger.hpp"

namespace cpabe::authority {

// What the issuer has said, to settle a doubt.
struct Assurances {
  bool same_person = false;  // although the ledger has the request or the id under another name
  bool plain = false;        // although the name has had a sealed key
};

bool was_ever_sealed(const Ledger& ledger, const std::string& name);

class Owners {
 public:
  // It knows only the keys that the ledger has now. With `only`, just those ids and requests can be
  // asked about, which saves indexing the others.
  Owners(const Ledger& ledger, Assurances assurances,
         std::initializer_list<std::string_view> only = {});

  // Why a key for this holder, who has a name, might reach somebody else.
  std::optional<Error> doubt_about(const format::Holder& holder,
                                   const std::optional<format::Request>& request,
                                   bool has_passphrase) const;

 private:
  using Index = std::unordered_multimap<std::string_view, const LedgerKey*>;
  static std::optional<Error> doubt_in(const Index& index, std::string_view value,
                                       const std::string& name, const std::string& what);

  const Ledger& ledger_;
  Assurances assurances_;
  Index by_id_, by_request_;
};

}  // namespace cpabe::authority
