#include "files/diff_text.hpp"

#include "base/text.hpp"
#include "files/decrypt.hpp"
#include "files/peek.hpp"
#include "files/working_copy.hpp"
#include "format/stanza/identities.hpp"

namespace cpabe::ops {
namespace {

// Git would print binary data as it is, since it takes whatever it gets from here for text.
class DiffSink final : public io::Sink {
 public:
  explicit DiffSink(io::Sink& out) : out_(out) {}

  void write(ByteView bytes) override {
    constexpr std::size_t looked_at = 8000;  // as by Git itself
    if (bytes.empty()) return;
    if (std::exchange(is_first_, false) &&
        std::ranges::count(bytes.first(std::min(bytes.size(), looked_at)), 0) != 0) {
      throw Error(Reason::invalid, "its contents are binary");
    }
    out_.write(bytes);
    is_in_line_ = bytes.back() != '\n';
  }

  bool is_in_line() const { return is_in_line_; }

 private:
  io::Sink& out_;
  bool is_first_ = true, is_in_line_ = false;
};

std::string describe_for_diff(const std::string& path) {
  const auto found = peek_header(path);
  if (!found)
    return "not readable as an encrypted file; checksum " +
           to_hex(ByteView(digest_of_file(path)).first(8));
  Strings stanzas;
  for (const format::Stanza& stanza : join_identities(found->header.stanzas)) {
    stanzas.push_back(access_in_words(stanza));
  }
  return "encrypted to " + joined(stanzas, " or to ") + "; version " +
         to_hex(ByteView(found->header.payload.nonce).first(8));
}

}  // namespace

void write_diff_text(const Context& context, const std::function<Keyring()>& load_keys,
                     const std::string& path, io::Sink& out) {
  io::InputFile file(path);
  if (file.status().size == 0) return;
  DiffSink text(out);
  try {
    Keyring keys = load_keys();
    Decryption(context, keys, file).write(text);
  } catch (const os::BrokenPipe&) {
    throw;
  } catch (const Error& error) {
    const bool is_denial = exit_code_for(error) == exit_denied;
    out.write(bytes_of(std::string(text.is_in_line() ? "\n" : "") +
                       "[cpabe: " + describe_for_diff(path) + "; not shown: " +
                       (is_denial                          ? "access denied"
                        : error.reason() == Reason::no_key ? "you have no key"
                                                           : error.what()) +
                       "]\n"));
  }
}

}  // namespace cpabe::ops
