// The signing keys in a ledger. They share the serials of the keys that open files, so that a
// serial means one key, but are otherwise apart: nothing renews them, and no file lists them as
// revoked.
#pragma once

#include "authority/serial_marks.hpp"
#include "format/keys/secret_key.hpp"

namespace cpabe::authority {

class Signers {
 public:
  struct Entry {
    format::Holder holder;
    std::string comparable_name;
    bool is_signed;
  };

  void add(format::Holder holder, bool is_signed);

  const std::vector<Entry>& all() const { return all_; }
  const policy::RangeSet& serials() const { return serials_; }
  policy::RangeSet serials_of(std::string_view name, bool signed_only = false) const;
  // Those that a signed line has issued.
  const policy::RangeSet& vouched_serials() const { return vouched_; }
  const policy::RangeSet& duplicate_serials() const { return duplicates_; }

  SerialMarks revocations;

 private:
  std::vector<Entry> all_;
  policy::RangeSet serials_, vouched_, duplicates_;
};

}  // namespace cpabe::authority
