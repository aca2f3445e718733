// A key or an encrypted file of Bethencourt's toolkit.
#include "admin/inspect.hpp"
#include "core/inspect.hpp"
#include "core/old_toolkit.hpp"
#include "files/io/input_file.hpp"
#include "files/keys/sources.hpp"
#include "format/keys/key_files.hpp"
#include "fuzz/fuzz.hpp"
#include "io/text_file.hpp"

namespace cpabe::fuzz {

void fuzz_legacy(ByteView input) {
  if (find_curve("type-a") == nullptr) return;  // a build for tests may leave it out
  static const ops::Keyring keys = [] {
    ops::Guard guard;
    ops::Keyring one({});
    add_named_key(one, sample_path("../../fuzz/corpus/legacy/priv_key"), guard);
    return one;
  }();
  const std::string path = as_file(input);
  const format::FileKind kind = format::old_kind_of(input);
  if (kind == format::FileKind::unknown) return;
  Json facts;
  const bool is_sound = accepts([&] { facts = ops::inspect(context(), path, {}).at(0).facts; });
  if (kind != format::FileKind::classic_ciphertext) return;
  accepts([&] {
    io::InputFile file(path);
    io::Lookahead in(file);
    promise(is_for_old_keys(keys, in), "an old file is for old keys");
    ops::OldDecryption contents(context(), keys, in, "file");
    promise(is_sound, "what opens can be inspected");
    promise(facts["plaintext_bytes"] == io::read_up_to(contents, input.size()).size(),
            "the contents have the stated length");
  });
}

}  // namespace cpabe::fuzz
