#include "authority/authority.hpp"
#include "base/text.hpp"
#include "cli/classic/habits.hpp"
#include "cli/ui/describe.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"

namespace cpabe::cli {
namespace {

class ClassicSetup final : public ClassicCommand {
  void declare_own(Options& options) override {
    options.value("-p,--output-public-key", "FILE", public_, "in place of pub_key");
    options.value("-m,--output-master-key", "FILE", master_, "in place of master_key");
  }

  void work() override {
    require_operands(0, 0, classic_setup_program);
    const std::string public_path = classic_path(public_.value_or("pub_key"));
    const std::string master_path = classic_path(master_.value_or("master_key"));
    const auto place = [](const std::string& path) {
      return io::join(io::resolved(io::directory_of(path)), io::name_of(path));
    };
    const authority::Directory named = authority::Directory::of_files(public_path, master_path);
    if (place(public_path) == place(master_path) || place(public_path) == place(named.ledger)) {
      throw usage_error("the public key has the name of the master key or of its ledger",
                        "give -p another file");
    }
    const authority::Directory found = authority::Directory::at(named.path);
    if (io::name_of(master_path) == "master_key" && io::name_of(found.master_key) != "master_key" &&
        io::link_status_of(found.ledger)) {
      throw usage_error("the directory already holds an authority", "run this in another directory")
          .about(printable(named.path));
    }
    const io::Descriptor lock = io::lock_directory(io::directory_of(master_path), true, nullptr);
    io::OutputFile::sweep(named.path);
    guard_.check_output(public_path, true);
    const bool finishing = was_interrupted(named);
    if (!finishing) guard_.check_output(master_path, true);
    const format::SecretKey master =
        finishing
            ? format::load_master_key(master_path)
            : format::make_master_key(choose_scheme({}), choose_curve({}), policy::Case::sensitive);
    if (io::OutputFile::is_direct(master_path)) return write_keys(public_path, master_path, master);

    const std::string fingerprint = master.parameters.fingerprint();
    const authority::Directory directory = classic_authority(public_path, master_path, fingerprint);
    authority::Ledger::start(directory.ledger, fingerprint).record_publication(first_state());
    write_keys(public_path, finishing ? "" : master_path, master);
  }

  // The public key is written last, so nothing has been encrypted to such an authority.
  static bool was_interrupted(const authority::Directory& directory) {
    if (io::link_status_of(directory.public_key) || !io::status_of(directory.ledger) ||
        format::identify_file(directory.master_key) != format::FileKind::master_key) {
      return false;
    }
    const format::SecretKey master = format::load_master_key(directory.master_key);
    const auto ledger = authority::Ledger::read(directory.ledger, "");
    return !master.protection && ledger.fingerprint() == master.parameters.fingerprint() &&
           ledger.keys().empty() && ledger.state() == first_state();
  }

  static format::PublishedState first_state() { return {1, policy::today(), {}, false, {}, {}}; }

  static void write_keys(const std::string& public_path, const std::string& master_path,
                         const format::SecretKey& master) {
    if (!master_path.empty()) {
      io::write_file(master_path, write_secret_key(master), {.secret = true, .replace = true});
    }
    const std::string text =
        format::write_public_key({master.parameters, first_state()}, master.signing_seed());
    io::write_file(public_path, bytes_of(text), {.replace = true});
  }

  MaybeString public_, master_;
};

}  // namespace

const CommandInfo classic_setup_program = {"cpabe-setup",
                                           "make a public key and a master key",
                                           "cpabe-setup [-p FILE] [-m FILE]",
                                           "cpabe-setup",
                                           make<ClassicSetup>,
                                           "cpabe-classic"};

}  // namespace cpabe::cli
