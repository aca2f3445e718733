// Work with fixed coins, to be compared between backends and traced under qemu.
//
// usage: workload CURVE SCHEME coins LETTER [leak-branch | leak-address]
//        workload CURVE SCHEME speed OPERATION...
// The first runs the whole scheme on coins made of that letter, and prints a digest of all that
// it made. The second runs operations of `cpabe speed`. Each is a span for tracer.cpp.
#include "speed/workloads.hpp"

#include <sodium/core.h>
#include <unistd.h>

#include <iostream>

#include "abe/joint.hpp"
#include "arm/mark.hpp"
#include "base/text.hpp"
#include "base/transcript.hpp"
#include "chosen_backend.hpp"
#include "engine/field/backend.hpp"
#include "policy/parser.hpp"

namespace {

using namespace cpabe;

void mark() { close(testing::mark_descriptor); }

Digest run_scheme(const CurveInfo& curve, const abe::Scheme& scheme, char letter) {
  const Engine& engine = curve.engine();
  Transcript made("workload");
  const auto coins = [&](std::string_view use) {
    return abe::Coins(engine, Transcript(use).text({&letter, 1}).secret());
  };
  // Through bytes, so that encoding and decoding take part.
  const auto stored = [&](const abe::Material& material, const abe::Shape& shape) {
    const SecretBytes bytes = abe::encode(material);
    made.bytes(bytes);
    return abe::split(engine, shape, bytes);
  };

  // Enough rows for every kind of batch, with a repeated attribute and a denominator.
  const std::string text = "a and b and c and d and e and f and g and h and i and 2 of (j, k, a)";
  const policy::Lsss lsss(policy::parse(scheme.is_identity_based() ? "a" : text).tree);
  std::vector<std::string> labels = policy::Lsss(policy::parse(text).tree).labels();
  labels.resize(10);
  std::vector<std::size_t> parts(labels.size());
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = i;

  Choice valid = Choice::yes();
  abe::AuthorityMaterial authority = scheme.setup(engine, coins("setup"));
  const auto kem = scheme.bind(curve, stored(authority.parameters, scheme.parameters_shape()));
  const abe::Shape key_shape = scheme.key_shape(labels.size());
  abe::Material key =
      stored(issue_to("ana", *kem, authority.master, labels, coins("key"), valid), key_shape);
  if (!scheme.is_identity_based()) {
    key = stored(kem->delegate(key, parts, labels, coins("delegate"), valid), key_shape);
  }
  const abe::Encapsulation sealed = kem->encapsulate(lsss, coins("capsule"));
  abe::Material capsule = stored(sealed.capsule, scheme.capsule_shape(lsss));
  const SecretBytes z = engine.gt().encode(sealed.z);
  const auto recombination = abe::Recombination::find(engine, lsss, labels).value();
  for (int use = 0; use < 2; ++use) {  // the second has the key's lines
    Elements opened = kem->decapsulate(key, capsule, recombination, valid);
    if (abe::PersonBinding* const binding = kem->binding()) {
      opened = binding->unbind(opened, "ana", binding->term_of_e(coins("capsule")), valid);
    }
    valid &= same_bytes(engine.gt().encode(opened), z);
  }
  if (!valid.reveal()) throw std::runtime_error("the key does not recover Z");
  return made.bytes(z).digest();
}

// What a comparison of traces must catch.
void leak(std::string_view kind, const Digest& secret) {
  [[maybe_unused]] static volatile int table[256];
  if (kind == "leak-address") table[secret[0]] = 1;
  for (int i = 0; kind == "leak-branch" && i < secret[0]; ++i) table[0] = i;
}

void run_operations(const CurveInfo& curve, const abe::Scheme& scheme,
                    std::span<const std::string> names) {
  const std::vector<speed::Workloads> all = speed::all_workloads(curve, scheme);
  for (const std::string& name : names) {
    const speed::Technique technique = speed::find_workload(all, name);
    for (int use = 0; use < 2; ++use) technique.run();  // so that all that is kept is there
    mark();
    technique.run();
    mark();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  testing::use_backend_from_environment();
  const std::vector<std::string> words(argv + 1, argv + argc);
  const CurveInfo* const curve = find_curve(words.at(0));
  const abe::Scheme* const scheme = abe::find_scheme(words.at(1));
  if (curve == nullptr || scheme == nullptr || sodium_init() < 0) return 2;
  std::cout << name_of(active_backend()) << '\n';
  if (words.at(2) == "speed") {
    run_operations(*curve, *scheme, std::span(words).subspan(3));
    return 0;
  }
  mark();
  const Digest made = run_scheme(*curve, *scheme, words.at(3).at(0));
  leak(words.back(), made);
  mark();
  std::cout << to_hex(made) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "workload: " << error.what() << '\n';
  return 1;
}
