#include "format/stanza/wrapping.hpp"

#include <deque>
#include <stdexcept>

#include "format/stanza/transform.hpp"

namespace cpabe::format {
namespace {

void require_checked(const Wrapper& wrapper) {
  if (!wrapper.can_wrap()) throw std::logic_error("wrapping with unchecked parameters");
}

void write_body(const Engine& engine, Stanza& stanza, const Digest& context, const Secret& seed,
                ByteView capsule, const Elements& z, const Secret& file_key) {
  const transform::Body<MutableBytes> body(stanza.body, stanza.container);
  std::copy_n(capsule.begin(), body.capsule.size(), body.capsule.begin());
  std::ranges::copy(transform::masked(seed, engine.gt().encode(z), context), body.masked.begin());
  transform::wrap_file_key(transform::wrapping_key(seed, context, body.capsule, body.masked),
                           file_key, body.wrapped);
  mark_public(stanza.body);
}

}  // namespace

void wrap(Stanza& stanza, std::span<Wrapper* const> wrappers, const Secret& file_key) {
  if (wrappers.empty() || wrappers.size() != stanza.clauses.size())
    throw std::logic_error("not a wrapper for each clause");
  for (const Wrapper* const wrapper : wrappers) require_checked(*wrapper);
  const StackWiper wiper;
  const Engine& engine = wrappers[0]->parameters().engine();
  const Digest context = transform::context_of(stanza);
  const Secret seed = random_secret();
  transform::HonestCapsule made(engine, seed, context);
  for (std::size_t i = 0; i < wrappers.size(); ++i) {
    made.add(wrappers[i]->kem(), policy::Lsss(stanza.clauses[i].access.whole()));
  }
  write_body(engine, stanza, context, seed, made.finish(), made.z(), file_key);
}

void wrap_each(std::span<const StanzaToWrap> stanzas, Wrapper& wrapper) {
  require_checked(wrapper);
  const StackWiper wiper;
  std::deque<policy::Lsss> matrices;
  std::vector<Digest> contexts;
  std::vector<Secret> seeds;
  transform::HonestCapsules made(wrapper);
  for (const auto& [stanza, file_key] : stanzas) {
    made.add(matrices.emplace_back(stanza.clauses.at(0).access.whole()),
             seeds.emplace_back(random_secret()),
             contexts.emplace_back(transform::context_of(stanza)));
  }
  const std::vector<SecretBytes> capsules = made.finish();
  for (std::size_t i = 0; i < stanzas.size(); ++i) {
    write_body(wrapper.parameters().engine(), stanzas[i].stanza, contexts[i], seeds[i], capsules[i],
               made.z().at(i), stanzas[i].file_key);
  }
}

}  // namespace cpabe::format
