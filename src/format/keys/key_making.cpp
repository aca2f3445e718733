#include "format/keys/key_making.hpp"

#include <unordered_map>

#include "abe/joint.hpp"
#include "base/json.hpp"
#include "format/keys/public_key.hpp"

namespace cpabe::format {
namespace {

void require(Choice valid) {
  if (!valid.reveal()) throw malformed("its secret is not a valid key of its authority");
}

}  // namespace

void require_label_if_joint(const abe::Scheme& scheme, bool has_label) {
  if (scheme.is_joint() == has_label) return;
  throw has_label
      ? Error(Reason::label_not_wanted, "only an authority of the scheme joint has a label")
      : Error(Reason::label_needed,
              "an authority of the scheme joint needs a label, by which policies name it");
}

SecretKey make_master_key(const abe::Scheme& scheme, const CurveInfo& curve,
                          policy::Case letter_case, const std::string& label) {
  require_label_if_joint(scheme, !label.empty());
  const StackWiper wiper;
  const auto made = scheme.setup(curve.engine(), abe::Coins::fresh(curve.engine()));
  const SecretBytes elements = abe::encode(made.parameters);
  const Secret signing_seed = random_secret();
  SecretKey key{{&scheme,
                 &curve,
                 letter_case,
                 {elements.begin(), elements.end()},
                 signing_key_from(signing_seed),
                 label},
                std::nullopt,
                false,
                abe::encode(made.master)};
  mark_public(key.parameters.elements);
  mark_public(key.parameters.signing_key);
  append(key.secret, signing_seed);
  return key;
}

KeyMaker::KeyMaker(const SecretKey& master)
    : parameters_(master.parameters), kem_(parameters_.bind()), master_(master.material()) {}

SecretKey KeyMaker::issue(Holder holder) {
  require_person_if_joint(*parameters_.scheme, !holder.person.empty());
  const StackWiper wiper;
  Choice valid = Choice::yes();
  const abe::Material material =
      issue_to(holder.person, *kem_, master_, parameters_.scheme->labels_of(holder.credentials),
               abe::Coins::fresh(parameters_.engine()), valid);
  require(valid);
  return {parameters_, std::move(holder), false, abe::encode(material)};
}

SecretKey delegate(const SecretKey& parent, std::vector<policy::Attribute> attributes,
                   policy::Day today, std::vector<policy::Attribute> lacks) {
  const StackWiper wiper;
  Holder holder = parent.holder.value();
  std::unordered_map<std::string, std::size_t> part_of;
  for (std::string& label : holder.credentials.labels()) {
    part_of.emplace(std::move(label), part_of.size());
  }

  holder.credentials.attributes = std::move(attributes);
  holder.credentials.lacks = std::move(lacks);
  holder.issued = today;
  const std::vector<std::string> labels = holder.credentials.labels();
  std::vector<std::size_t> parts;
  parts.reserve(labels.size());
  for (const std::string& label : labels) parts.push_back(part_of.at(label));

  Choice valid = Choice::yes();
  abe::Material source = parent.material();
  const abe::Material material = parent.parameters.bind()->delegate(
      source, parts, labels, abe::Coins::fresh(parent.parameters.engine()), valid);
  require(valid);
  return {parent.parameters, std::move(holder), true, abe::encode(material)};
}

// A user's key must open fresh capsules that need every one of its parts. A part that is off
// changes Z by a power of its own row's random scalar, so errors cannot cancel. A master key must
// open one, and issue a key that does.
void check_in_full(const SecretKey& key) {
  const StackWiper wiper;
  const Engine& engine = key.parameters.engine();
  Parameters parameters = key.parameters;
  parameters.scheme = &parameters.scheme->with_independent_rows();
  const auto kem = parameters.bind();
  abe::Material material = key.material();
  Choice valid = abe::has_only_generators(material);
  abe::PersonBinding* const binding = kem->binding();
  const std::string person = key.holder ? key.holder->person : "anybody";
  const auto expect_z = [&](const policy::Lsss& lsss, bool is_bound, const auto& open) {
    const abe::Coins coins = abe::Coins::fresh(engine);
    abe::Encapsulation made = kem->encapsulate(lsss, coins);
    Elements z = open(made.capsule);
    if (is_bound) z = binding->unbind(z, person, binding->term_of_e(coins), valid);
    valid &= same_bytes(engine.gt().encode(z), engine.gt().encode(made.z));
  };

  std::vector<std::string> labels = key.labels();
  if (!key.holder) {
    // No policy can name these. With one alone, errors in two elements of bb1 could cancel.
    labels = {policy::label_of(policy::Kind::flag, "", ""),
              policy::label_of(policy::Kind::text, "", "")};
    expect_z(policy::Lsss::all_of(std::span(labels).first(1)), false,
             [&](abe::Material& capsule) { return kem->recover(material, capsule, valid); });
    valid &= same_bytes(signing_key_from(key.signing_seed()), key.parameters.signing_key);
    material = issue_to(person, *kem, material, labels, abe::Coins::fresh(engine), valid);
  }
  const std::size_t step = parameters.scheme->is_identity_based() ? 1 : labels.size();
  for (std::size_t first = 0; first < labels.size(); first += step) {
    const auto lsss = policy::Lsss::all_of(std::span(labels).subspan(first, step));
    const auto recombination = abe::Recombination::find(engine, lsss, labels).value();
    expect_z(lsss, binding != nullptr, [&](abe::Material& capsule) {
      return kem->decapsulate(material, capsule, recombination, valid);
    });
  }
  require(valid);
}

}  // namespace cpabe::format
