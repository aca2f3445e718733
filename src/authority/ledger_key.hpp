// A key as the ledger knows it.
#pragma once

#include <memory>

#include "authority/ledger_events.hpp"
#include "authority/packing.hpp"

namespace cpabe::authority {

// Its entry, with its renewals: its last day is the latest that it was ever granted, and it has, in
// order, every negative part that it was ever given.
struct LedgerKey {
  std::uint64_t serial = 0;
  std::optional<std::string> name;
  std::string person;
  // A ledger may hold a million keys, and a command looks at these of few. So they stay in a
  // compact form, in storage that many keys may share.
  std::string_view request_text, packed_attributes;
  std::shared_ptr<const std::string> storage;
  std::vector<policy::Attribute> lacks;
  std::optional<std::uint64_t> supersedes;
  policy::Day issued = 0, expires = policy::last_day;
  policy::Day end = policy::last_day;  // the person's own, past which no renewal goes
  bool is_signed = false;
  bool reaches_end = false;  // it was issued until its end, or such a renewal has been written
  std::uint32_t name_hash = 0;

  // It is the same for all names whose comparable forms are.
  static std::uint32_t hash_of(std::string_view name);
  static LedgerKey of(event::Issue issue);
  // Copies what their views show into one new storage.
  static void store_together(std::span<LedgerKey* const> keys);

  std::vector<policy::Attribute> attributes() const;
  format::Holder holder() const;
  bool ever_expires() const { return expires != policy::last_day; }
  // What its keys are sealed to. An unsigned entry gives none.
  std::optional<format::Request> request() const;
};

template <>
struct Packing<policy::Attribute> {
  static void fields(auto& archive, auto& attribute) {
    auto& [name, value] = attribute;
    auto& [kind, text, number] = value;
    archive(name, kind, text, number);
  }
};

}  // namespace cpabe::authority
