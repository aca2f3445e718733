#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/stanza/identities.hpp"
#include "policy/explain.hpp"

namespace cpabe::cli {
namespace {

// A name alone stands for its values, unless the key holds it as a flag.
std::vector<policy::Attribute> subset(const std::vector<policy::Attribute>& held,
                                      const std::vector<policy::Attribute>& asked) {
  const policy::Holdings holdings(held);
  std::vector<policy::Attribute> chosen;
  for (const policy::Attribute& attribute : asked) {
    const std::size_t before = chosen.size();
    if (holdings.meets(policy::Leaf::of(attribute))) {
      chosen.push_back(attribute);
    } else if (attribute.value.kind == policy::Kind::flag) {
      std::copy_if(held.begin(), held.end(), std::back_inserter(chosen),
                   [&](const policy::Attribute& one) { return one.name == attribute.name; });
    }
    if (chosen.size() > before) continue;
    throw usage_error("the key cannot pass on what it does not hold: that " +
                          holdings.shortfall(policy::Node::of(policy::Leaf::of(attribute))),
                      "'cpabe inspect KEY' lists its attributes");
  }
  remove_repeats(chosen);
  return chosen;
}

class Delegate final : public Command {
 public:
  void declare(Options& options) override {
    options.operands(attributes_);
    options.value("-k,--key", "KEY", key_, "the key to delegate from");
    options.value("-o,--output", "KEY", output_, "the new key's file");
    options.flag("-f,--force", force_, "replace a file that exists");
    unlocker_.declare(options);
    new_passphrase_.declare(options);
  }

  int run() override {
    if (attributes_.empty()) {
      throw usage_error("a key needs at least one attribute",
                        "name those of your key that the new one is to hold");
    }
    const std::string source = key_paths(key_ ? Strings{*key_} : Strings{})[0],
                      path = output_.value_or("-");
    const std::string shown = io::InputFile::shown(source);
    Guard guard;
    guard.add_key(source);
    unlocker_.add_to(guard);
    new_passphrase_.add_to(guard);

    format::SecretKey parent = format::load_secret_key(source);
    if (!parent.holder) {
      throw format::wrong_kind(format::FileKind::master_key, "a user's key",
                               "the authority issues keys with 'cpabe keygen'")
          .about(shown);
    }
    format::require_attribute_based(*parent.parameters.scheme, "delegation");
    const auto asked = read_attributes(attributes_, {parent.parameters.letter_case});
    const auto attributes =
        concerning(shown, [&] { return subset(parent.holder->credentials.attributes, asked); });
    guard.check_output(path, force_);
    unlocker_.unseal(parent, shown);
    format::SecretKey key = concerning(shown, [&] { return delegate(parent, attributes); });
    if (const auto passphrase = new_passphrase_.get_if_wanted()) key.seal(*passphrase);
    io::write_file(path, write_secret_key(key), secret_output(path, force_));
    note("delegated from " + key_in_words(*parent.holder) + ": " +
         printable(joined(to_strings(attributes), ", ")));
    return 0;
  }

 private:
  Strings attributes_;
  MaybeString key_, output_;
  bool force_ = false;
  Unlocker unlocker_;
  NewPassphrase new_passphrase_;
};

}  // namespace

const CommandInfo delegate_command = {
    "delegate", "make a key with some of another key's attributes",
    "cpabe delegate -k KEY [-o KEY] [OPTION]... ATTRIBUTE...",
    "cpabe delegate -k ana.key -o laptop.key 'dept = legal'", make<Delegate>};

}  // namespace cpabe::cli
