// Options by name, so that new ones need no change to the interface.
#pragma once

#include <initializer_list>
#include <optional>

#include "api/cpabe.h"
#include "base/threads.hpp"
#include "core/policy_text.hpp"
#include "files/keys/sources.hpp"

struct cpabe_options {
  struct Setting {
    std::string name;
    std::optional<cpabe::SecretBytes> value;  // it may be a passphrase
  };

  struct Store {
    cpabe_put_fn* put;
    cpabe_get_fn* get;
    void* user;
  };

  std::vector<Setting> settings;
  std::optional<Store> store;  // of data keys
  bool is_incomplete = false;
  cpabe_warning_fn* on_warning = nullptr;
  void* user = nullptr;
};

namespace cpabe::api {

// What every call takes from its options. An encryptor or a decryptor keeps one for all its calls.
struct CommonOptions {
  bool strict = false;
  std::shared_ptr<ThreadBudget> threads;
  cpabe_warning_fn* on_warning = nullptr;
  void* user = nullptr;
};

// One function's view of its options.
class GivenOptions {
 public:
  // Throws for any other name: a demand for a signer, given to the wrong function, must not be
  // ignored. `options` may be null.
  GivenOptions(const cpabe_options* options, std::initializer_list<std::string_view> names);

  CommonOptions common() const;

  bool flag(std::string_view name) const;
  std::optional<std::string> text(std::string_view name) const;
  ops::Strings texts(std::string_view name) const;
  std::optional<std::uint64_t> number(std::string_view name, std::uint64_t least,
                                      std::uint64_t most) const;
  // The same, for an option whose value may be left out.
  std::optional<std::uint64_t> number(std::string_view name, std::uint64_t least,
                                      std::uint64_t most, std::uint64_t when_bare) const;

  // A function takes one exactly if it takes "data-keys".
  const std::optional<cpabe_options::Store>& store() const { return options_.store; }

  // From "passphrase". It throws if it is called and there is none. It may outlive the options.
  ops::AskPassphrase ask_passphrase() const;
  bool has_passphrase() const { return single("passphrase") != nullptr; }
  ops::ChoosePassphrase new_passphrase() const;

 private:
  const cpabe_options::Setting* single(std::string_view name) const;

  const cpabe_options& options_;
};

Error invalid_argument(const std::string& cause);

}  // namespace cpabe::api
