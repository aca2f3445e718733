// The engine leaves secrets in its frames, and an entry point wipes a fixed depth of them.
#include <pthread.h>

#include "format/keys/key_making.hpp"
#include "one_clause.hpp"
#include "unit/testing.hpp"

namespace cpabe::testing {
namespace {

// How many bytes the work leaves behind on a stack of its own, below the frames that called it.
std::size_t residue_of(std::function<void()> work) {
  constexpr std::uint8_t paint = 0xa5;
  constexpr std::size_t size = 4 << 20, callers = 12 << 10;
  work();  // so that the dynamic linker has done its part
  Bytes stack(size, paint);
  pthread_attr_t attributes;
  pthread_t thread;
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  REQUIRE(pthread_attr_init(&attributes) == 0);
  REQUIRE(pthread_attr_setstack(&attributes, stack.data(), size) == 0);
  REQUIRE(pthread_create(&thread, &attributes, start, &work) == 0);
  REQUIRE(pthread_join(thread, nullptr) == 0);
  pthread_attr_destroy(&attributes);
  return std::count_if(stack.begin(), stack.end() - callers,
                       [](std::uint8_t byte) { return byte != paint && byte != 0; });
}

// A sanitizer's frames are far larger, so its run leaves this out.
TEST_CASE("no entry point leaves a secret on the stack", "[stack]") {
  // The wiping itself leaves return addresses.
  constexpr std::size_t harmless = 160;
  for (const CurveInfo& curve : all_curves()) {
    for (const char* const scheme : {"waters", "waters-g2"}) {
      INFO(scheme << " on " << curve.name);
      const auto master = format::make_master_key(*abe::find_scheme(scheme), curve, {});
      // The longest products take the affine loop in lanes, and are slow on the large curves.
      std::vector<policy::Node> leaves;
      policy::Credentials held{{}, 1};
      for (int i = 0; i < (&curve == all_curves().data() ? 130 : 20); ++i) {
        held.attributes.push_back({"a" + std::to_string(i)});
        leaves.push_back(policy::Node::of(policy::Leaf::of(held.attributes.back())));
      }
      const policy::Node tree = policy::Node::all_of(leaves);
      const policy::Lsss lsss(tree);
      format::SecretKey key;
      format::Stanza stanza = blank_stanza(master.parameters, {tree});
      CHECK(residue_of([&] { key = format::KeyMaker(master).issue({{}, held}); }) < harmless);
      format::Wrapper wrapper(master.parameters);
      CHECK(residue_of([&] { fill(wrapper, stanza, random_secret()); }) < harmless);
      const auto recombination = abe::Recombination::find(curve.engine(), lsss, key.labels());
      abe::Material material = key.material();
      bool opened = false;
      const auto open = [&] {
        opened = open_with(stanza, {wrapper, lsss, material, &recombination.value()}).has_value();
      };
      CHECK(residue_of(open) < harmless);
      CHECK(opened);
      const policy::Lsss one_row(leaves[0]);
      std::vector<format::Stanza> records(10, blank_stanza(master.parameters, {leaves[0]}));
      std::vector<format::StanzaToWrap> blanks;
      std::vector<format::StanzaToUnwrap> made;
      const Secret file_key = random_secret();
      for (format::Stanza& record : records) {
        blanks.push_back({record, file_key});
        made.push_back({record, one_row,
                        abe::Recombination::find(curve.engine(), one_row, key.labels()).value()});
      }
      CHECK(residue_of([&] { wrap_each(blanks, wrapper); }) < harmless);
      const auto open_all = [&] { opened = unwrap_each(made, wrapper, material)[9].has_value(); };
      CHECK(residue_of(open_all) < harmless);
      CHECK(opened);
      CHECK(residue_of([&] { format::check_in_full(master); }) < harmless);
      CHECK(residue_of([&] { format::delegate(key, {held.attributes[0]}, 0); }) < harmless);
      const auto found = [&] { format::make_master_key(*master.parameters.scheme, curve, {}); };
      CHECK(residue_of(found) < harmless);
    }
  }
  // Without a wiper there is something to find.
  const Engine& engine = all_curves()[0].engine();
  Choice valid = Choice::yes();
  const Pairs pair{engine.g1().generator(), engine.g2().generator(), {}, {}};
  CHECK(residue_of([&] { engine.pair(pair, valid); }) > harmless);
}

}  // namespace
}  // namespace cpabe::testing
