// Our engine and scheme beside their peers, interleaved on one thread, against the speed targets.
//
// usage: versus (kem | bls12-381 | bn254 | curves | unit | cipher) [SECONDS]
#include <sodium.h>

#include <cstdio>
#include <map>
#include <stdexcept>
#include <thread>

#include "chosen_backend.hpp"
#include "engine/field/backend.hpp"
#include "format/keys/key_making.hpp"
#include "one_clause.hpp"
#include "speed/stopwatch.hpp"
#include "speed/workloads.hpp"

extern "C" void* peer_prepare(const char* peer, const char* name, std::size_t count);
extern "C" void peer_run(void* operation);

namespace {

using namespace cpabe;

class Race {
 public:
  void add(const std::string& name, std::function<void()> run) {
    entrants_.push_back({name, std::move(run)});
  }

  void add_ours(const std::string& curve, const std::string& scheme,
                const std::vector<std::string>& names, const std::string& prefix = {}) {
    const auto all = speed::all_workloads(*find_curve(curve), *abe::find_scheme(scheme));
    for (const std::string& name : names) {
      entrants_.push_back(speed::find_workload(all, name));
      entrants_.back().name.insert(0, prefix);
    }
  }

  void add_peer(const std::string& peer, const std::string& name, std::size_t count = 1) {
    void* const operation = peer_prepare(peer.c_str(), name.c_str(), count);
    if (operation == nullptr) throw std::invalid_argument(name);
    add(peer + " " + name + (count > 1 ? "-" + std::to_string(count) : ""),
        [operation] { peer_run(operation); });
  }

  std::map<std::string, double> run(double seconds) const {
    const std::vector<speed::Timing> times = speed::measure(entrants_, seconds);
    std::map<std::string, double> by_name;
    for (std::size_t i = 0; i < times.size(); ++i) by_name[entrants_[i].name] = times[i].least;
    return by_name;
  }

 private:
  std::vector<speed::Technique> entrants_;
};

void heading(const char* title, const char* peer) {
  std::printf("\n%s (backend %s, least microseconds)\n%-28s %9s %9s %7s %8s\n", title,
              std::string(name_of(active_backend())).c_str(), "", "ours", peer, "ratio", "at most");
}

void row(const std::string& name, double ours, double theirs, double target = 0) {
  std::printf("%-28s %9.1f %9.1f %7.3f", name.c_str(), ours, theirs, ours / theirs);
  if (target > 0) std::printf(" %8.3f  %s", target, ours / theirs <= target ? "met" : "MISSED");
  std::printf("\n");
}

// Like the baseline, each step starts from bytes with nothing cached, and ends in bytes.
class ColdKem {
 public:
  ColdKem(const std::string& scheme, std::size_t count)
      : master_(format::make_master_key(*abe::find_scheme(scheme), all_curves()[0], {})) {
    std::vector<policy::Node> leaves;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string name = "attr" + std::to_string(100 + i);
      leaves.push_back(policy::Node::of({policy::Kind::flag, name}));
      labels_.push_back(policy::label_of(policy::Kind::flag, name, ""));
    }
    stanza_ = testing::blank_stanza(parameters_, {policy::Node::all_of(leaves)});
    keygen();
    const Digest secret = encapsulate();
    wrap();
    if (decapsulate() != secret) throw std::logic_error("no round trip");
  }

  void keygen() {
    Choice valid = Choice::yes();
    abe::Material master = master_.material();
    valid &= abe::has_only_generators(master);
    key_ =
        abe::encode(parameters_.bind()->issue(master, labels_, abe::Coins::fresh(engine_), valid));
  }

  Digest encapsulate() {
    const auto made = parameters_.bind()->encapsulate(lsss(), abe::Coins::fresh(engine_));
    capsule_ = abe::encode(made.capsule);
    return Transcript("bench").bytes(engine_.gt().encode(made.z)).digest();
  }

  Digest decapsulate() {
    Choice valid = Choice::yes();
    const policy::Lsss rows = lsss();
    abe::Material key = split_key(),
                  capsule = abe::split(engine_, parameters_.scheme->capsule_shape(rows), capsule_);
    // Decapsulation does not use the public parameters, and the baseline's does not read them.
    const Elements z = bound_once_->decapsulate(
        key, capsule, abe::Recombination::find(engine_, rows, labels_).value(), valid);
    if (!valid.reveal()) throw std::logic_error("refused");
    return Transcript("bench").bytes(engine_.gt().encode(z)).digest();
  }

  void wrap() {
    format::Wrapper wrapper(parameters_);
    testing::fill(wrapper, stanza_, Secret{});
  }

  void unwrap() {
    const policy::Lsss rows = lsss();
    abe::Material key = split_key();
    format::Wrapper wrapper = format::Wrapper::to_open(parameters_);
    const auto recombination = abe::Recombination::find(engine_, rows, labels_).value();
    if (!testing::open_with(stanza_, {wrapper, rows, key, &recombination})) {
      throw std::logic_error("refused");
    }
  }

 private:
  policy::Lsss lsss() const { return policy::Lsss(stanza_.clauses[0].access.policy); }
  abe::Material split_key() const {
    return abe::split(engine_, parameters_.scheme->key_shape(labels_.size()), key_);
  }

  format::SecretKey master_;
  const format::Parameters& parameters_ = master_.parameters;
  const Engine& engine_ = parameters_.engine();
  std::unique_ptr<abe::Kem> bound_once_ = parameters_.bind();
  std::vector<std::string> labels_;
  format::Stanza stanza_;
  SecretBytes key_, capsule_;
};

void race_kems(double seconds) {
  heading("waters on bls12-381 beside Waters on blst, bytes in and out", "baseline");
  // How many times as fast, with AVX-512. Without it, two thirds of that, and at least 1.
  const std::map<std::size_t, std::map<std::string, double>> targets = {
      {6, {{"keygen", 1.3}, {"encapsulate", 2.0}, {"decapsulate", 1.5}}},
      {20, {{"keygen", 1.5}, {"encapsulate", 2.5}, {"decapsulate", 2.0}}},
      {100, {{"keygen", 1.6}, {"encapsulate", 3.0}, {"decapsulate", 2.5}}}};
  const double share = name_of(active_backend()).starts_with("avx512") ? 1 : 2.0 / 3;
  for (const std::size_t count : {6, 20, 100}) {
    ColdKem kem("waters", count), fabeo("fabeo", count);
    Race race;
    const std::string suffix = "-" + std::to_string(count);
    race.add("keygen", [&] { kem.keygen(); });
    race.add_peer("baseline", "keygen", count);
    race.add("encapsulate", [&] { kem.encapsulate(); });
    race.add_peer("baseline", "encapsulate", count);
    race.add("decapsulate", [&] { kem.decapsulate(); });
    race.add_peer("baseline", "decapsulate", count);
    race.add("wrap", [&] { kem.wrap(); });
    race.add("unwrap", [&] { kem.unwrap(); });
    race.add("fabeo encapsulate", [&] { fabeo.encapsulate(); });
    race.add("fabeo decapsulate", [&] { fabeo.decapsulate(); });
    auto times = race.run(seconds * (count == 100 ? 1 : 0.4));
    for (const std::string step : {"keygen", "encapsulate", "decapsulate"}) {
      row(step + suffix, times[step], times[std::string("baseline ").append(step + suffix)],
          1 / std::max(1.0, share * targets.at(count).at(step)));
    }
    row("  with FO: encapsulate", times["wrap"], times["baseline encapsulate" + suffix]);
    row("  with FO: decapsulate", times["unwrap"], times["baseline decapsulate" + suffix],
        count == 20 || active_backend() != Backend::avx512_ifma ? 0 : 1.0 / (count == 6 ? 3 : 5));
    row("  fabeo: encapsulate", times["fabeo encapsulate"], times["baseline encapsulate" + suffix]);
    row("  fabeo: decapsulate", times["fabeo decapsulate"], times["baseline decapsulate" + suffix],
        count == 100 ? 1.0 / 8 : 0);
  }
}

void race_bls12_381(double seconds) {
  const std::vector<std::string> against_blst = {"g1-multiply", "g2-multiply", "g1-hash",
                                                 "g2-hash"};
  Race race;
  race.add_ours("bls12-381", "waters", {"pairing", "one-more-pair"});
  race.add_ours("bls12-381", "waters", against_blst);
  for (const std::string peer : {"blst", "mcl"}) {
    for (const std::size_t count : {1, 20}) race.add_peer(peer, "pairing", count);
  }
  for (const std::string& name : against_blst) race.add_peer("blst", name);
  auto times = race.run(seconds);
  heading("bls12-381", "peer");
  const bool has_ifma = active_backend() == Backend::avx512_ifma;
  for (const std::string peer : {"blst", "mcl"}) {
    const double one = times[peer + " pairing"];
    row("pairing / " + peer, times["pairing"], one, peer == "blst" && has_ifma ? 0.55 : 1);
    row("one-more-pair / " + peer, times["one-more-pair"], (times[peer + " pairing-20"] - one) / 19,
        0.85);
  }
  for (const std::string& name : against_blst) {
    row(name + " / blst", times[name], times["blst " + name], 1);
  }
}

void race_bn254(double seconds) {
  // Table IV of Zavattoni et al., over the 1,162 thousand cycles of their own pairing.
  const std::vector<std::string> steps = {"encrypt-6",  "keygen-6",  "decrypt-6",
                                          "encrypt-20", "keygen-20", "decrypt-20"};
  const std::map<std::string, std::vector<double>> targets = {
      {"waters", {2.05, 0.56, 3.96, 6.15, 1.46, 11.0}},
      {"waters-g2", {2.51, 1.14, 3.02, 7.86, 3.44, 8.20}}};
  Race race;
  race.add_ours("bn254", "waters", {"pairing"});
  race.add_peer("mcl-bn254", "pairing");
  for (const auto& [scheme, bounds] : targets) {
    race.add_ours("bn254", scheme, steps, scheme + " ");
  }
  auto times = race.run(seconds);
  heading("bn254, in units of mcl's pairing", "mcl");
  const double unit = times["mcl-bn254 pairing"];
  row("pairing", times["pairing"], unit, 1.05);
  for (const auto& [scheme, bounds] : targets) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      row(scheme + " " + steps[i], times[scheme + " " + steps[i]], unit, bounds[i]);
    }
  }
}

void race_curves(double seconds) {
  const std::map<std::string, double> targets = {
      {"bls12-461", 2.4}, {"bls24-509", 4.9}, {"kss18-638", 10.6}, {"type-a", 1.5}};
  Race race;
  race.add_peer("blst", "pairing");
  for (const auto& [curve, target] : targets)
    race.add_ours(curve, "waters", {"pairing"}, curve + " ");
  auto times = race.run(seconds);
  heading("the other curves, in units of blst's pairing on bls12-381", "blst");
  for (const auto& [curve, target] : targets) {
    row(curve + " pairing", times[curve + " pairing"], times["blst pairing"], target);
  }
}

// For the benchmarks that run other programs.
void print_unit(double seconds) {
  Race race;
  race.add_peer("blst", "pairing");
  std::printf("%.1f\n", race.run(seconds).at("blst pairing"));
}

// The least milliseconds in which libsodium encrypts 1 GiB on two threads, each within its cache.
void print_cipher(double seconds) {
  constexpr std::size_t chunk = 64 << 10, share = 32;  // of a GiB, in each round
  const auto encrypt_half = [] {
    Bytes data(chunk), key(32), nonce(12), tag(16);
    for (std::size_t done = 0; done < (1 << 30) / share / 2; done += chunk) {
      crypto_aead_chacha20poly1305_ietf_encrypt_detached(data.data(), tag.data(), nullptr,
                                                         data.data(), chunk, nullptr, 0, nullptr,
                                                         nonce.data(), key.data());
    }
  };
  Race race;
  race.add("both", [&] {
    const std::jthread other(encrypt_half);
    encrypt_half();
  });
  std::printf("%.1f\n", race.run(seconds).at("both") * share / 1000);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(double)> races = {
      {"kem", race_kems},      {"bls12-381", race_bls12_381}, {"bn254", race_bn254},
      {"curves", race_curves}, {"unit", print_unit},          {"cipher", print_cipher}};
  if (argc < 2 || !races.contains(argv[1]) || sodium_init() < 0) return 2;
  testing::use_backend_from_environment();
  races.at(argv[1])(argc > 2 ? std::stod(argv[2]) : 15);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "versus: %s\n", error.what());
  return 1;
}
