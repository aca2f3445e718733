#include "files/in_place.hpp"

#include "base/text.hpp"
#include "core/old_toolkit.hpp"
#include "files/decrypt.hpp"
#include "files/encrypt.hpp"
#include "files/replacement.hpp"
#include "files/working_copy.hpp"
#include "io/terminal.hpp"

namespace cpabe::ops {
namespace {

class InPlace {
 public:
  InPlace(const Context& context, Guard& guard, const InPlaceRequest& request)
      : input(request.input),
        output(request.output, true, false),
        context_(context),
        name_(printable(request.input)) {
    const bool direct = io::OutputFile::is_direct(request.output);
    const auto existing = direct ? std::nullopt : os::status_of(request.output);
    same_file = existing && existing->id == input.status().id;
    if (same_file && request.keep_input) {
      throw Error(Reason::output_needs_name,
                  "the input cannot be kept when the output takes its name");
    }
    if (!same_file) guard.add_input(request.input, input.status());
    guard.check_output(request.output, true);
    gives_up_input_ = !request.keep_input && input.status().is_regular() &&
                      !io::OutputFile::is_direct(request.input);
    if (!gives_up_input_ || same_file) return;

    std::optional<std::string> reason = guard.reason_to_keep(request.input, input.status());
    reason = direct   ? "its output cannot be read back"
             : reason ? std::optional("it is " + *reason)
                      : std::nullopt;
    const auto entry = os::link_status_of(request.input);
    gives_up_input_ = !reason;
    if (reason) {
      warn("is kept, because " + *reason);
    } else if (entry && entry->is_link()) {
      warn("was a symbolic link, and the file that it led to stays");
    }
  }

  // `read_back` gives the plaintext that the written output stands for.
  void finish(const std::function<void(io::Source&, io::Sink&)>& read_back,
              const std::function<void()>& last_look) {
    io::OutputFile& out = *output.opened();
    if (gives_up_input_) {
      out.settle();
      io::InputFile again(out.path_until_committed());
      os::drop_from_cache(again.descriptor());
      DigestSink stored;
      concerning(printable(output.path().text()), [&] { read_back(again, stored); });
      if (!same_bytes(plaintext.digest(), stored.digest()).reveal()) {
        throw Error(Reason::system,
                    "is kept, because its output did not read back as it was written",
                    "check the disk, and run this again")
            .about(name_);
      }
    }
    out.commit([&] {
      if (gives_up_input_) input.require_unchanged();
      if (last_look) last_look();
    });
    if (gives_up_input_ && !same_file) concerning(name_, [&] { remove_if_unchanged(input); });
  }

  io::InputFile input;
  Destination output;
  DigestSink plaintext;  // as it is converted
  bool same_file = false;

 private:
  void warn(const std::string& text) const {
    context_.warn(Error(Reason::input_kept, text).about(name_));
  }

  const Context& context_;
  std::string name_;
  bool gives_up_input_ = false;
};

}  // namespace

void encrypt_in_place(const Context& context, Guard& guard, const Recipients& recipients,
                      const InPlaceRequest& request) {
  Encryption encryption(context, recipients, {});
  InPlace files(context, guard, request);
  FileResult result{request.input, request.output};
  result.new_access = join_identities(encryption.header().stanzas);
  OldOutput old(request.output, {Replacing::whatever_is_there});
  // An encrypted file that is encrypted once more keeps its own access, inside the new one.
  const auto check_replacing = [&] {
    if (!files.same_file && !io::OutputFile::is_direct(request.output)) old.check(context, result);
  };
  check_replacing();
  io::OutputFile& out = open_encrypted_output(context, files.output, false);
  io::TeeSource contents(files.input, files.plaintext);
  concerning(printable(request.input),
             [&] { write_encrypted(context, encryption, files.input, contents, out); });
  files.finish(std::bind_front(&Encryption::read_back, &encryption), check_replacing);
}

void decrypt_in_place(const Context& context, Guard& guard, Keyring& keys,
                      const InPlaceRequest& request) {
  InPlace files(context, guard, request);
  const auto write_output = [&](const std::function<void(io::Sink&)>& write) {
    io::OutputFile& out = files.output.open({.secret = true});
    io::TextOnlySink text(out);
    io::TeeSink both(out.is_terminal() ? static_cast<io::Sink&>(text) : out, files.plaintext);
    write(both);
    text.finish();
  };
  concerning(printable(request.input), [&] {
    io::Lookahead in(files.input);
    if (is_for_old_keys(keys, in)) {
      OldDecryption contents(context, keys, in, printable(request.input));
      return write_output([&](io::Sink& out) { io::copy(contents, out); });
    }
    Decryption decryption(context, keys, in);
    write_output([&](io::Sink& out) { decryption.write(out); });
  });
  files.finish(io::copy, {});
}

}  // namespace cpabe::ops
