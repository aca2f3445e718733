// The files of a run: finding them, and telling what has become of each.
#pragma once

#include "base/context.hpp"
#include "core/control_files.hpp"
#include "core/signing/demand.hpp"
#include "files/io/input_file.hpp"
#include "files/io/walk.hpp"
#include "files/peek.hpp"

namespace cpabe::ops {

inline constexpr std::string_view ciphertext_suffix = ".cpabe";
std::string without_ciphertext_suffix(std::string_view path);  // if it has one

// By its contents, or by a name that promises it: a damaged one must be reported, not passed over.
bool claims_to_be_ciphertext(const os::Path& path);

struct Input {
  std::string path;
  std::optional<os::Status> status = {};
  std::optional<Error> fault = {};  // why it cannot be worked on
  // For a file that was found in a directory.
  std::shared_ptr<const io::Root> root = {};
  std::string below_root = {};
  FileIdentity identity = {};  // if the selection has looked

  // Where it goes under another directory: with the root's own name, as `cp -r` does it.
  std::string relative() const;
  // Another file in its directory, by a path that differs only in its last name.
  Input beside(const std::string& other) const;
};

// Whether to leave out a file, or a whole directory, that a walk has found.
using PassesOver = std::function<bool(const Input&)>;

// Which files to take from inside directories. Links and special files are passed over.
struct Selection {
  bool recursive = false;
  std::function<bool(Input&, const os::Path&)> takes = {};  // all, if it is not set
  PassesOver passes_over = {};
  // No walk enters a vault. Without this, one that is found is passed over, and one that is named
  // is refused.
  std::function<void(const Input&)> takes_vault = {};

  // The old toolkit's files have no magic number, so their contents count only where they are
  // expected.
  static Selection of_ciphertexts(bool recursive, PassesOver passes_over = {},
                                  bool with_old_files = false);
};

void visit_inputs(const Context& context, std::span<const std::string> paths,
                  const Selection& selection, const std::function<void(Input)>& visit);
// All of them, before anything is written.
std::vector<Input> gather(const Context& context, std::span<const std::string> paths,
                          const Selection& selection);

struct FileResult {
  // An output that is `kept` has changes of its own, and its input has none.
  enum class Outcome { done, current, kept, other_policy, denied, failed };

  std::string input, output = {};
  Outcome outcome = Outcome::done;
  std::optional<Error> error = {};
  // Of an encrypted output, and of the one that it replaces. Their bodies are left out.
  std::vector<format::Stanza> old_access = {}, new_access = {};
  std::optional<std::string> old_policy = {};  // that a file of the old toolkit claimed
  std::optional<format::AccessChange> change = {};
  std::optional<SignerReport> signer = {};  // of an input that has been decrypted

  void describe(const Replacement& replacement) {
    old_access = replacement.before.access;
    new_access = replacement.after.access;
    change = replacement.change;
  }
};

class FileListener {
 public:
  // Progress, in bytes. The last two come from any thread.
  virtual void begin(std::optional<std::uint64_t> /*total*/) {}
  virtual void advance(std::uint64_t /*read*/) {}
  virtual void discount(std::uint64_t /*not_needed*/) {}
  // One at a time and in the order of the inputs, each after its file's warnings.
  virtual void finished(const FileResult& result) = 0;

 protected:
  ~FileListener() = default;
};

}  // namespace cpabe::ops
