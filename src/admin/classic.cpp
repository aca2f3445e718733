#include "admin/classic.hpp"

#include "base/text.hpp"
#include "core/memory.hpp"
#include "files/loading.hpp"
#include "files/output.hpp"
#include "files/peek.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "platform/locks.hpp"
#include "policy/classic.hpp"

namespace cpabe::ops {
namespace {

using authority::Directory;

// A ledger of another authority, whose keys have been deleted, is moved aside.
void make_room_for_ledger(const Context& context, const Directory& directory,
                          const std::string& fingerprint) {
  if (!os::status_of(directory.ledger)) return;
  const std::string owner = authority::Ledger::fingerprint_in(directory.ledger);
  if (owner == fingerprint) return;
  const std::string aside = directory.ledger + "." + owner.substr(0, 16);
  context.note(printable(directory.ledger) + " is another authority's, and is moved to " +
               printable(aside) + "; that authority's keys do not open this one's files");
  os::rename_without_replacing(directory.ledger, aside);
}

void refuse_clashing_names(const Directory& directory) {
  const auto place = [](const std::string& given) {
    const std::string path = through_links(given);
    return os::join(os::resolved(os::directory_of(path)), os::name_of(path));
  };
  if (place(directory.public_key) == place(directory.master_key) ||
      place(directory.public_key) == place(directory.ledger)) {
    throw Error(Reason::invalid, "the public key has the name of the master key or of its ledger",
                "give the public key another name");
  }
  const Directory present = Directory::at(directory.path);
  if (os::name_of(directory.master_key) == "master_key" &&
      os::name_of(present.master_key) != "master_key" && os::link_status_of(present.ledger)) {
    throw Error(Reason::invalid, "the directory already holds an authority",
                "run this in another directory")
        .about(printable(directory.path));
  }
}

// Whether an earlier run stopped before writing the public key, which is its last step. Nothing can
// have been encrypted to that authority, so it is safe to finish creating it.
bool was_interrupted(const Directory& directory, const format::PublishedState& first) {
  if (os::status_of(directory.public_key) || !os::status_of(directory.ledger) ||
      identify_file(directory.master_key) != format::FileKind::master_key) {
    return false;
  }
  const format::SecretKey master = load_master_key(directory.master_key);
  const auto ledger = authority::Ledger::read_unverified(directory.ledger);
  return !master.protection && ledger.fingerprint() == master.parameters.fingerprint() &&
         ledger.highest_serial() == 0 && ledger.state() == first;
}

// For when there is no ledger to count from. Two copies of a master key are then unlikely to issue
// the same serial.
std::uint64_t random_serial() {
  std::array<std::uint8_t, 5> bytes;
  fill_random(bytes);
  return (std::uint64_t{1} << 40) + load_big_endian(bytes);
}

bool can_keep_a_ledger(const Directory& directory) {
  return os::is_regular_file(directory.public_key) && os::is_regular_file(directory.master_key) &&
         os::may_write(os::is_regular_file(directory.ledger) ? directory.ledger : directory.path);
}

}  // namespace

std::string through_links(const std::string& path) {
  const auto target = io::OutputFile::is_direct(path) ? std::nullopt : os::target_of_link(path);
  if (!target) return path;
  // The kernel refuses a loop, and another user's link in a directory such as /tmp.
  if (!os::status_of(path) && errno != ENOENT) throw os::system_failure("create", path);
  const std::string next =
      os::is_absolute(*target) ? *target : path.substr(0, path.rfind('/') + 1) + *target;
  return through_links(os::as_file_name(next));
}

void create_classic_authority(const Context& context, const ClassicAuthority& files) {
  const Directory directory = Directory::of_files(files.public_key, files.master_key);
  refuse_clashing_names(directory);
  format::PublishedState first;
  first.revision = 1;
  first.date = policy::today(context.clock);

  const os::Descriptor lock = os::lock_directory(directory.path, true, context.on_wait);
  os::NewFile::sweep(directory.path);
  Guard guard;
  guard.check_output(files.public_key, true);
  const bool finishing = was_interrupted(directory, first);
  if (!finishing) guard.check_output(files.master_key, true);
  const format::SecretKey master =
      finishing ? load_master_key(files.master_key)
                : format::make_master_key(*abe::all_schemes().front(), all_curves().front(),
                                          policy::Case::sensitive);
  if (!io::OutputFile::is_direct(files.master_key)) {
    const std::string fingerprint = master.parameters.fingerprint();
    make_room_for_ledger(context, directory, fingerprint);
    authority::Ledger::create(directory.ledger, master, first);
  }
  if (!finishing)
    write_output(guard, through_links(files.master_key), write_secret_key(master),
                 {.secret = true, .replace = true});
  const format::PublicKey published{master.parameters, first};
  remember_creation(context, published);
  const std::string text = format::write_public_key(published, master.signing_seed());
  write_output(guard, through_links(files.public_key), bytes_of(text), {.replace = true});
}

void issue_classic_key(const Context& context, Guard& guard, const ClassicAuthority& files,
                       const Unlock& unlock, IssueRequest request) {
  for (std::string& attribute : request.attributes) {
    attribute = policy::attribute_from_classic(attribute);
  }
  request.output = through_links(request.output);
  const Directory directory = Directory::of_files(files.public_key, files.master_key);
  const format::PublicKey published = load_public_key(files.public_key);
  Master master(guard, directory, files.master_key, unlock);
  if (published.parameters.id() != master.parameters().id()) {
    throw Error(Reason::invalid, "the public key and the master key are of different authorities",
                "name the two that were made together");
  }
  if (can_keep_a_ledger(directory)) {
    make_room_for_ledger(context, directory, master.parameters().fingerprint());
    request.opening.serial_without_ledger = random_serial();
    issue_key(context, guard, master, request);
    return;
  }
  if (published.state.revision < recall(context, published.parameters.id()).shut_out.revision()) {
    throw Error(Reason::damaged, "is older than a public key of this authority that you have seen",
                "name the newest one")
        .about(printable(files.public_key));
  }
  format::Holder holder = holder_for(context, master.parameters(), request);
  refuse_doubtful_attributes(request.attributes,
                             {master.parameters().letter_case, request.date_order, &context.clock},
                             published.state.declared);
  check_holder(published.state, holder);
  guard.check_output(request.output, request.replace);
  holder.credentials.serial = random_serial();
  holder.credentials.lacks =
      negative_parts(published.state.declared, holder.credentials.attributes);
  holder.credentials.expires =
      published.state.last_day_for(holder.issued, holder.credentials.expires);
  const SecretBytes text = write_secret_key(format::KeyMaker(master.unlocked()).issue(holder));
  context.warn({Reason::ledger_not_kept,
                "no ledger can be kept beside the master key; this key's serial is " +
                    std::to_string(holder.credentials.serial)});
  write_output(guard, request.output, text,
               secret_output(context, request.output, request.replace));
}

}  // namespace cpabe::ops
