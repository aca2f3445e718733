#include "files/tree/authorities.hpp"

#include "base/text.hpp"
#include "core/fingerprint.hpp"
#include "files/io/input_file.hpp"
#include "files/pins.hpp"

namespace cpabe::ops {

Recipients load_public_keys(const Context& context, Guard& guard, const Tree& tree,
                            const Strings& fingerprints) {
  if (const auto& distrust = tree.distrust()) throw Error(*distrust);
  guard.add_key(tree.rules_path());
  Recipients recipients =
      load_recipients(context, guard, {tree.public_keys(), {}, fingerprints, false});
  for (const Recipient& recipient : recipients.all()) {
    if (has_fingerprint(recipient.key().parameters, tree.rules().fingerprints)) continue;
    throw Error(Reason::damaged,
                "it does not list the fingerprint of its public key, " + to_hex(recipient.id()),
                "the public key may have been swapped; get it from the authority again")
        .about(printable(tree.rules_path()));
  }
  return recipients;
}

void check_pin_of(const Context& context, Trees& trees, const Tree& tree,
                  const Recipients& recipients, const Strings& fingerprints) {
  PinnedPlace place{PinnedPlace::Kind::rules,
                    os::join(tree.real_root(), os::name_of(tree.rules_path())),
                    printable(tree.rules_path()), tree.public_keys(), fingerprints};
  // A pull can also add or remove a file of rules, so that a command finds another one than before.
  // That is no first use: it is held to what was known nearest to the working directory.
  std::string directory = trees.real_path({".", os::status_of(".")});
  if (!os::path_below(tree.real_root(), directory)) directory = tree.real_root();
  for (std::string last; directory != last; directory = os::directory_of(last = directory)) {
    place.stand_ins.push_back(os::join(directory, rules_file_name));
  }
  std::vector<const format::PublicKey*> all;
  for (const Recipient& recipient : recipients.all()) all.push_back(&recipient.key());
  const bool is_first_use = check_pin(context, place, all);
  // So that naming one of those files gets round nothing.
  for (const std::string& path : tree.public_keys()) {
    for (const Recipient& one : recipients.all()) {
      if (one.name() == io::InputFile::shown(path))
        check_pin_of_file(context, path, one.key(), place.fingerprints);
    }
  }
  if (!is_first_use) return;
  for (const Recipient& one : recipients.all())
    context.note(place.name + ": first use; remembering its authority " + to_hex(one.id()));
}

void meet_trees(const Context& context, Trees& trees, const Strings& paths) {
  if (context.memory == nullptr) return;
  Context quiet = context;
  quiet.on_warning = [](const Error&) {};
  quiet.on_note = [](const std::string&) {};
  const auto attempt = [](const auto& step) {
    try {
      step();
    } catch (const Error&) {
      return;
    }
  };
  for (const std::string& path : paths)
    attempt([&] { trees.places_of({path, os::status_of(path)}, Side::encrypted); });
  for (const Tree* const tree : trees.all_found()) {
    // Reading anything else could wait for ever, or take a command's standard input.
    const auto is_file = [](const std::string& path) {
      return os::is_regular_file(path) && !os::Path(path).is_stream();
    };
    if (!std::ranges::all_of(tree->public_keys(), is_file)) continue;
    Guard guard;
    attempt(
        [&] { check_pin_of(quiet, trees, *tree, load_public_keys(quiet, guard, *tree, {}), {}); });
  }
}

}  // namespace cpabe::ops
