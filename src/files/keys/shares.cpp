#include "files/keys/shares.hpp"

#include <map>

#include "base/text.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"

namespace cpabe::ops {
namespace {

struct NamedShare {
  std::string name;
  format::Share share;
};

// The set that most of them belong to is taken for the right one.
void require_one_set(const std::vector<NamedShare>& given) {
  std::vector<Digest> sets;
  for (const NamedShare& one : given) sets.push_back(one.share.set.digest());
  const auto commonest = std::ranges::max_element(
      sets, {}, [&](const Digest& set) { return std::ranges::count(sets, set); });
  const NamedShare& usual = given[commonest - sets.begin()];
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (sets[i] == *commonest) continue;
    const auto& [name, share] = given[i];
    const bool is_foreign = share.set.parameters.id() != usual.share.set.parameters.id();
    throw Error(Reason::shares_differ,
                is_foreign ? "is a share of another authority than " + usual.name + " is"
                           : "is from another split of the master key than " + usual.name +
                                 " is, and shares of two splits do not combine")
        .about(name);
  }
}

// One for each number. Throws if there are too few.
std::map<std::size_t, NamedShare*> distinct_shares(std::vector<NamedShare>& given) {
  std::map<std::size_t, NamedShare*> distinct;
  std::string repeats;
  for (NamedShare& one : given) {
    const auto [first, is_new] = distinct.emplace(one.share.number, &one);
    if (is_new || !repeats.empty()) continue;
    repeats = "; " + one.name + " is the same share as " + first->second->name;
  }
  const format::ShareSet& set = given.front().share.set;
  if (distinct.size() >= set.threshold) return distinct;
  throw Error(Reason::shares_needed, "the master key needs " + std::to_string(set.threshold) +
                                         " of its " + counted(set.hashes.size(), "share") +
                                         ", and only " + std::to_string(distinct.size()) +
                                         (distinct.size() == 1 ? " is" : " are") + " given" +
                                         repeats);
}

std::vector<NamedShare> read_share_files(Guard& guard, const std::vector<std::string>& paths) {
  CPABE_EXPECT(!paths.empty());
  std::vector<NamedShare> given;
  for (const std::string& path : paths) {
    guard.add_key(path);
    const std::string name = io::InputFile::shown(path);
    io::InputFile file(path);
    given.push_back({name, concerning(name, [&] { return format::read_share(file); })});
  }
  return given;
}

format::SecretKey combine_named(std::vector<NamedShare> given, const AskPassphrase& ask) {
  require_one_set(given);

  // No passphrase is asked for a share that is not needed.
  std::vector<NamedShare*> chosen;
  for (const auto& [number, one] : distinct_shares(given)) chosen.push_back(one);
  std::stable_partition(chosen.begin(), chosen.end(),
                        [](const auto* one) { return !one->share.protection; });
  chosen.resize(given.front().share.set.threshold);

  std::vector<format::Share> shares;
  for (NamedShare* const one : chosen) {
    unlock_by(ask, one->share, one->name);
    shares.push_back(one->share);
  }
  return concerning("the shares", [&] {
    format::SecretKey master = format::combine_shares(shares);
    check_in_full(master);
    return master;
  });
}

}  // namespace

format::SecretKey combine_share_files(Guard& guard, const std::vector<std::string>& paths,
                                      const AskPassphrase& ask) {
  return combine_named(read_share_files(guard, paths), ask);
}

std::vector<format::SecretKey> combine_by_authority(Guard& guard,
                                                    const std::vector<std::string>& paths,
                                                    const AskPassphrase& ask) {
  const std::vector<NamedShare> given = read_share_files(guard, paths);
  std::map<Digest, std::vector<NamedShare>> groups;
  for (const NamedShare& one : given) groups[one.share.set.parameters.id()].push_back(one);
  std::vector<format::SecretKey> masters;
  for (auto& [authority, own] : groups) {
    // Too few of one authority are more likely a stray share, which is then named.
    if (own.size() < own.front().share.set.threshold) require_one_set(given);
    masters.push_back(combine_named(std::move(own), ask));
  }
  return masters;
}

}  // namespace cpabe::ops
