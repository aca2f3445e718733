#include "cli/options/authority_options.hpp"

#include "base/text.hpp"
#include "cli/options/key_options.hpp"
#include "files/keys/shares.hpp"

namespace cpabe::cli {
namespace {

std::string scheme_names() {
  Strings names;
  for (const abe::Scheme* scheme : abe::all_schemes()) names.emplace_back(scheme->name());
  return joined(names, ", ");
}

std::string curve_names() {
  Strings names;
  for (const CurveInfo& curve : all_curves()) names.emplace_back(curve.name);
  return joined(names, ", ");
}

policy::Range read_serial_range(const std::string& text) {
  const std::uint64_t most = policy::largest_value(policy::Kind::serial);
  const std::size_t dots = text.find("..");
  const std::uint64_t low = read_number("--serial", text.substr(0, dots), 1, most);
  return {low, dots == text.npos
                   ? low
                   : read_number("the end of --serial", text.substr(dots + 2), low, most)};
}

}  // namespace

authority::Directory authority_directory(const MaybeString& given) {
  const MaybeString path = given ? given : os::path_from_environment("CPABE_AUTHORITY");
  if (!path || path->empty()) {
    throw usage_error("no authority is given",
                      "name its directory with -a DIR, or set CPABE_AUTHORITY");
  }
  authority::Directory directory = authority::Directory::at(*path);
  directory.require();
  return directory;
}

void AuthorityOptions::declare(Options& options) {
  options.value("-a,--authority", "DIR", directory_,
                "the authority's directory (default: $CPABE_AUTHORITY)");
  options.value("--master-key", "FILE", master_path_,
                "read the master key from FILE instead of from DIR");
  declare_shares(options, share_paths_);
  unlocker_.declare(options);
}

ops::Master AuthorityOptions::load(ops::Guard& guard) {
  const authority::Directory directory = authority_directory(directory_);
  refuse_master_beside_shares(master_path_, share_paths_);
  if (share_paths_.empty()) return {guard, directory, master_path_, unlocker_.callback(guard)};
  return {guard, directory, ops::combine_share_files(guard, share_paths_, unlocker_.asker(guard))};
}

policy::RangeSet read_serial_options(const Strings& texts) {
  policy::RangeSet serials;
  for (const std::string& text : texts) serials.insert(read_serial_range(text));
  return serials;
}

const abe::Scheme& choose_scheme(const MaybeString& name) {
  if (!name) return *abe::all_schemes().front();
  if (const abe::Scheme* const scheme = abe::find_scheme(ascii_lower(*name))) return *scheme;
  throw usage_error("there is no scheme " + in_quotes(*name), "choose one of: " + scheme_names());
}

const CurveInfo& choose_curve(const MaybeString& name) {
  if (!name) return all_curves().front();
  if (const CurveInfo* const curve = find_curve(ascii_lower(*name))) return *curve;
  throw usage_error("there is no curve " + in_quotes(*name), "choose one of: " + curve_names());
}

void declare_scheme_and_curve(Options& options, MaybeString& scheme, MaybeString& curve) {
  options.value("--scheme", "SCHEME", scheme,
                "'joint' for policies across authorities; the manual has the others");
  options.value("--curve", "CURVE", curve,
                "another curve than " + std::string(all_curves().front().name) +
                    "; the manual has the choices");
}

}  // namespace cpabe::cli
