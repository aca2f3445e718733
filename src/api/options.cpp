#include "api/options.hpp"

#include "api/errors.hpp"
#include "base/text.hpp"
#include "files/keys/sources.hpp"

namespace cpabe::api {
namespace {

const cpabe_options& or_none(const cpabe_options* options) {
  static const cpabe_options none;
  return options != nullptr ? *options : none;
}

Error bad_option(std::string_view name, const std::string& fault) {
  return invalid_argument("the option " + in_quotes(name) + " " + fault);
}

ByteView value_of(const cpabe_options::Setting& setting) {
  if (!setting.value) throw bad_option(setting.name, "needs a value");
  return *setting.value;
}

}  // namespace

Error invalid_argument(const std::string& cause) { return {Reason::bad_argument, cause}; }

GivenOptions::GivenOptions(const cpabe_options* options,
                           std::initializer_list<std::string_view> names)
    : options_(or_none(options)) {
  if (options_.is_incomplete) throw Error(Reason::system, "an option could not be added");
  if (options_.store && std::ranges::count(names, "data-keys") == 0) {
    throw invalid_argument("this function takes no store of data keys");
  }
  for (const auto& [name, value] : options_.settings) {
    if (name == "strict" || name == "threads" || std::ranges::count(names, name) != 0) continue;
    // What follows an '=' may be a passphrase.
    throw invalid_argument("this function has no option " +
                           in_quotes(name.substr(0, name.find('='))));
  }
}

CommonOptions GivenOptions::common() const {
  const auto threads = static_cast<unsigned>(number("threads", 0, max_threads).value_or(0));
  return {flag("strict"), std::make_shared<ThreadBudget>(threads == 0 ? max_threads : threads),
          options_.on_warning, options_.user};
}

const cpabe_options::Setting* GivenOptions::single(std::string_view name) const {
  const cpabe_options::Setting* found = nullptr;
  for (const cpabe_options::Setting& setting : options_.settings) {
    if (setting.name != name) continue;
    if (found != nullptr) throw bad_option(name, "is given more than once");
    found = &setting;
  }
  return found;
}

bool GivenOptions::flag(std::string_view name) const {
  const auto* const setting = single(name);
  // "force" with the value "false" must not mean force.
  if (setting != nullptr && setting->value) throw bad_option(name, "takes no value");
  return setting != nullptr;
}

std::optional<std::string> GivenOptions::text(std::string_view name) const {
  const auto* const setting = single(name);
  if (setting == nullptr) return std::nullopt;
  return std::string(text_of(value_of(*setting)));
}

ops::Strings GivenOptions::texts(std::string_view name) const {
  ops::Strings all;
  for (const cpabe_options::Setting& setting : options_.settings) {
    if (setting.name == name) all.emplace_back(text_of(value_of(setting)));
  }
  return all;
}

std::optional<std::uint64_t> GivenOptions::number(std::string_view name, std::uint64_t least,
                                                  std::uint64_t most) const {
  const auto digits = text(name);
  const auto value = digits ? parse_decimal(*digits) : std::nullopt;
  if (!digits || (value && *value >= least && *value <= most)) return value;
  throw bad_option(
      name, "must be a whole number from " + std::to_string(least) + " to " + std::to_string(most));
}

std::optional<std::uint64_t> GivenOptions::number(std::string_view name, std::uint64_t least,
                                                  std::uint64_t most,
                                                  std::uint64_t when_bare) const {
  const auto* const setting = single(name);
  return setting != nullptr && !setting->value ? when_bare : number(name, least, most);
}

ops::AskPassphrase GivenOptions::ask_passphrase() const {
  const auto* const given = single("passphrase");
  return [setting = given != nullptr ? std::optional(*given) : std::nullopt](const std::string&) {
    if (!setting) throw Error(Reason::passphrase_wrong, "has a passphrase, and none is given");
    return format::Passphrase::typed(value_of(*setting));
  };
}

ops::ChoosePassphrase GivenOptions::new_passphrase() const {
  const auto* const setting = single("new-passphrase");
  if (setting != nullptr && value_of(*setting).empty()) throw bad_option(setting->name, "is empty");
  return [setting]() -> std::optional<format::Passphrase> {
    if (setting == nullptr) return std::nullopt;
    return format::Passphrase::typed(value_of(*setting));
  };
}

}  // namespace cpabe::api

cpabe_options* cpabe_options_new() { return new (std::nothrow) cpabe_options; }

cpabe_status cpabe_options_add(cpabe_options* options, const char* name, const char* value) {
  if (options == nullptr) return CPABE_INVALID;
  const bool was_incomplete = std::exchange(options->is_incomplete, true);
  if (name == nullptr) return CPABE_INVALID;
  try {
    auto& setting = options->settings.emplace_back(cpabe_options::Setting{name, std::nullopt});
    if (value != nullptr) cpabe::append(setting.value.emplace(), cpabe::bytes_of(value));
  } catch (const std::exception&) {
    return CPABE_FAILED;
  }
  options->is_incomplete = was_incomplete;
  return CPABE_OK;
}

void cpabe_options_on_warning(cpabe_options* options, cpabe_warning_fn* callback, void* user) {
  if (options == nullptr) return;
  options->on_warning = callback;
  options->user = user;
}

void cpabe_options_set_data_keys(cpabe_options* options, cpabe_put_fn* put, cpabe_get_fn* get,
                                 void* user) {
  if (options != nullptr) options->store = {put, get, user};
}

void cpabe_options_free(cpabe_options* options) { delete options; }
