#include "core/variables.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "io/text_file.hpp"
#include "platform/services.hpp"

namespace cpabe::ops {
namespace {

// By these the loader, a shell, an interpreter or a common tool finds code, or a command to start.
// Anyone with the public key can make a file, so it may not set them unasked. A star ends a prefix.
constexpr std::string_view names_that_run =
    "PATH HOME SHELL TMPDIR XDG_CONFIG_* XDG_DATA_* XDG_STATE_HOME CPABE_* "
    "LD_* DYLD_* GCONV_PATH GLIBC_TUNABLES LOCPATH NLSPATH "
    "OPENSSL_CONF OPENSSL_ENGINES OPENSSL_MODULES "
    "BASH_ENV BASH_FUNC_* BASH_LOADABLES_PATH BASHOPTS SHELLOPTS ENV IFS CDPATH FPATH ZDOTDIR "
    "PROMPT_COMMAND PS0 PS1 PS2 PS4 "
    "PYTHONPATH PYTHONHOME PYTHONSTARTUP PYTHONUSERBASE PYTHONWARNINGS PYTHONBREAKPOINT "
    "PYTHONINSPECT PYTHONPYCACHEPREFIX PYTHONPLATLIBDIR "
    "NODE_OPTIONS NODE_PATH NPM_CONFIG_SCRIPT_SHELL npm_config_script_shell "
    "NPM_CONFIG_NODE_OPTIONS npm_config_node_options "
    "PERL5OPT PERL5LIB PERL5DB PERLLIB RUBYOPT RUBYLIB GEM_HOME GEM_PATH BUNDLE_GEMFILE "
    "JAVA_HOME JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS CLASSPATH DOTNET_STARTUP_HOOKS "
    "PHPRC PHP_INI_SCAN_DIR LUA_INIT* LUA_PATH* LUA_CPATH* GOFLAGS RUSTC_WRAPPER MAKEFLAGS "
    "MAKEFILES "
    "GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS GIT_CONFIG* GIT_DIR GIT_EXEC_PATH GIT_EXTERNAL_DIFF "
    "GIT_PROXY_COMMAND GIT_TEMPLATE_DIR GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_PAGER "
    "EDITOR VISUAL PAGER MANPAGER BROWSER LESSOPEN LESSCLOSE SSH_ASKPASS SUDO_ASKPASS "
    "RSYNC_RSH TAR_OPTIONS";
constexpr std::string_view names_that_run_on_windows =
    "PATHEXT COMSPEC SYSTEMROOT WINDIR USERPROFILE APPDATA LOCALAPPDATA TEMP TMP PSMODULEPATH "
    "COR_PROFILER* CORECLR_PROFILER* __COMPAT_LAYER";

// Two everyday uses of such names: ENV=production, where a shell would want the path of a script,
// and the credentials of a service whose initials are LD.
bool is_everyday(const Variable& variable) {
  const std::string& name = variable.name;
  if (name == "ENV") return text_of(variable.value).find_first_of("/$`.") == std::string_view::npos;
  return name.starts_with("LD_") &&
         (name.ends_with("_KEY") || name.ends_with("_TOKEN") || name.ends_with("_ID"));
}

void refuse_names_that_run(std::span<const Variable> variables,
                           std::span<const std::string> allowed, bool is_for_windows) {
  std::vector<std::string_view> patterns = split(names_that_run, ' ');
  if (is_for_windows)
    std::ranges::copy(split(names_that_run_on_windows, ' '), std::back_inserter(patterns));
  const auto as_compared = [&](std::string_view name) {
    return is_for_windows ? ascii_lower(name) : std::string(name);
  };
  std::set<std::string> found;
  std::size_t first_line = 0;
  for (const Variable& variable : variables) {
    const std::string name = as_compared(variable.name);
    const auto matches = [&](std::string_view pattern) {
      return pattern.ends_with('*')
                 ? name.starts_with(as_compared(pattern.substr(0, pattern.size() - 1)))
                 : name == as_compared(pattern);
    };
    if (std::ranges::none_of(patterns, matches) || is_everyday(variable) ||
        std::ranges::count(allowed, variable.name) != 0) {
      continue;
    }
    if (found.empty()) first_line = variable.line;
    found.insert(variable.name);
  }
  if (found.empty()) return;
  std::vector<std::string> names(found.begin(), found.end());
  throw Error(Reason::variable_decides_what_runs,
              (names.size() == 1 ? "line " + std::to_string(first_line) + " sets " : "it sets ") +
                  in_quotes(joined(names, ", "), 300) + ", which can decide what code runs",
              "anyone who has the public key can make such a file")
      .with_values(names);
}

class DotenvSink final : public io::Sink {
 public:
  void write(ByteView more) override {
    if (more.size() > max_dotenv_bytes - bytes_.size()) {
      throw Error(
          Reason::invalid,
          "holds more than " + size_in_words(max_dotenv_bytes) + ", the limit for variables",
          "give the program large secrets as a file or through a pipe");
    }
    append(bytes_, more);
  }

  SecretBytes take() { return std::move(bytes_); }

 private:
  SecretBytes bytes_;
};

}  // namespace

std::vector<Variable> decrypt_variables(const Context& context, Keyring& keys, io::Source& file,
                                        const VariableOptions& options) {
  DotenvSink contents;
  Decryption(context, keys, file,
             {.signers = options.signers, .binding = {.context = options.context}})
      .write(contents);
  const SecretBytes text = io::decode_document(contents.take(), options.encoding, max_dotenv_bytes);
  std::vector<Variable> variables = parse_dotenv(text_of(text));
  refuse_names_that_run(variables, options.allowed, os::is_windows);
  return variables;
}

}  // namespace cpabe::ops
