#include <unistd.h>

#include "authority/authority.hpp"
#include "base/text.hpp"
#include "cli/classic/habits.hpp"
#include "cli/options/key_options.hpp"
#include "cli/ui/describe.hpp"
#include "cli/ui/report.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"

namespace cpabe::cli {
namespace {

// With no ledger to count from. Copies of a master key then seldom give two keys one serial.
std::uint64_t random_serial() {
  std::array<std::uint8_t, 5> bytes;
  fill_random(bytes);
  return (std::uint64_t{1} << 40) + load_big_endian(bytes);
}

class ClassicKeygen final : public ClassicCommand {
  void declare_own(Options& options) override {
    options.value("-o,--output", "FILE", output_, "in place of priv_key");
    unlocker_.declare(options);
  }

  void work() override {
    require_operands(3, SIZE_MAX, classic_keygen_program);
    const std::string public_path = classic_path(operands_[0]),
                      master_path = classic_path(operands_[1]),
                      path = classic_path(output_.value_or("priv_key"));
    const format::PublicKey published = format::load_public_key(public_path);
    format::SecretKey master = format::load_master_key(master_path);
    if (published.parameters.id() != master.parameters.id()) {
      throw usage_error("the public key and the master key are of different authorities",
                        "name the two that one cpabe-setup made");
    }
    const Strings written(operands_.begin() + 2, operands_.end());
    format::Holder holder{
        {}, {read_attributes(written, {master.parameters.letter_case})}, policy::today()};
    for (const policy::Attribute& attribute : holder.credentials.attributes) {
      require_declared(published.state.declared, policy::Leaf::of(attribute));
    }
    for (const std::string& used : {public_path, master_path}) guard_.add_key(used);
    unlocker_.add_to(guard_);
    guard_.check_output(path, true);
    unlocker_.unseal(master, printable(master_path));
    io::OutputFile out(path, secret_output(path, true));

    if (!can_keep_a_ledger(public_path, master_path)) {
      holder.credentials.serial = random_serial();
      out.write(write_secret_key(format::KeyMaker(master).issue(holder)));
      out.commit();
      return warn("no ledger can be kept beside the master key; this key's serial is " +
                  std::to_string(holder.credentials.serial));
    }
    const authority::Directory directory =
        classic_authority(public_path, master_path, master.parameters.fingerprint());
    authority::Authority(directory, master, {.serial_without_ledger = random_serial()})
        .issue(holder, std::nullopt, out);
  }

  static bool can_keep_a_ledger(const std::string& public_path, const std::string& master_path) {
    const auto is_file = [](const std::string& path) {
      const auto status = io::status_of(path);
      return status && S_ISREG(status->st_mode) && !path.starts_with("/dev/fd/") &&
             path != "/dev/stdin" && !path.starts_with("/proc/");
    };
    const authority::Directory directory = authority::Directory::of_files(public_path, master_path);
    return is_file(public_path) && is_file(master_path) &&
           access((is_file(directory.ledger) ? directory.ledger : directory.path).c_str(), W_OK) ==
               0;
  }

  MaybeString output_;
  Unlocker unlocker_;
};

}  // namespace

const CommandInfo classic_keygen_program = {
    "cpabe-keygen",
    "make a key with some attributes",
    "cpabe-keygen [-o FILE] PUB_KEY MASTER_KEY ATTRIBUTE...",
    "cpabe-keygen -o sara_priv_key pub_key master_key sysadmin 'office = 1431'",
    make<ClassicKeygen>,
    "cpabe-classic"};

}  // namespace cpabe::cli
