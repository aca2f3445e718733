#include "files/in_place.hpp"

#include "base/text.hpp"
#include "files/decrypt.hpp"
#include "files/working_copy.hpp"

namespace cpabe::ops {
namespace {

class InPlace {
 public:
  InPlace(const Context& context, Guard& guard, const InPlaceRequest& request)
      : input(request.input),
        same_file(os::is_regular_file(request.output) &&
                  os::status_of(request.output).value().id == input.status().id),
        output(guarding_input(guard), request.output, {.replace = true}),
        gives_up_input(!request.keep_input && os::is_regular_file(request.input) &&
                       !output.is_direct()),
        context_(context),
        guard_(guard) {
    if (same_file && request.keep_input) {
      throw Error(Reason::output_needs_name,
                  "the input cannot be kept when the output takes its name");
    }
    if (!request.keep_input && !gives_up_input && os::is_regular_file(request.input)) {
      context.note(printable(request.input) + " is kept, because its output cannot be read back");
    }
  }

  // `read_back` gives the plaintext that the written output stands for. `may_go` says whether the
  // file that has the output's name holds nothing that would be missed.
  void finish(const std::function<void(io::Source&, io::Sink&)>& read_back,
              const std::function<bool()>& may_go) {
    if (gives_up_input) require_same_plaintext(read_back);
    output.commit([&] {
      if (gives_up_input) input.require_unchanged();
      const auto& old = output.status();
      if (!same_file && !output.is_direct() && old && old->size != 0 && !may_go()) move_aside();
    });
    if (!gives_up_input || same_file) return;
    // A link to an encrypted file may go without its target.
    if (os::target_of_link(input.path().text()) && is_ciphertext(identify_file(input.path())))
      return remove_file(input.path());
    remove_input(guard_, input);
  }

  io::InputFile input;
  bool same_file;
  Output output;
  bool gives_up_input;
  DigestSink plaintext;  // as it is converted

 private:
  Guard& guarding_input(Guard& guard) const {
    if (!same_file) guard.add_input(input.path().text(), input.status());
    return guard;
  }

  void require_same_plaintext(const std::function<void(io::Source&, io::Sink&)>& read_back) {
    io::OutputFile& out = *output.opened();
    out.sync_contents();
    io::InputFile again(out.path_until_committed());
    os::drop_from_cache(again.descriptor());
    DigestSink stored;
    concerning(printable(output.path().text()), [&] { read_back(again, stored); });
    if (same_bytes(DigestSink(plaintext).digest(), stored.digest()).reveal()) return;
    throw Error(Reason::system, "is kept, because its output did not read back as it was written",
                "check the disk, and run this again");
  }

  void move_aside() const {
    const std::string& path = output.path().text();
    for (unsigned number = 1;; ++number) {
      const std::string aside = path + ".~" + std::to_string(number) + "~";
      if (os::rename_if_free(path, aside))
        return context_.note(printable(path) + " had other contents, which are now in " +
                             printable(aside));
    }
  }

  const Context& context_;
  Guard& guard_;
};

}  // namespace

void encrypt_in_place(const Context& context, Guard& guard, Audience& audience,
                      const InPlaceRequest& request) {
  const Recipients& recipients =
      audience.toward({request.output}, audience.for_stream({"-"})).recipients;
  if (!request.insecure) recipients.require_secure();
  Encryption encryption(context, recipients, {});
  const Protection next = Protection::of(encryption.header());
  concerning(printable(request.input), [&] {
    InPlace files(context, guard, request);
    if (files.gives_up_input && files.input.status().links > 1) {
      throw Error(Reason::other_hard_link,
                  "is left as it is, because its contents would remain under another hard link",
                  "remove the other links first, or keep the input");
    }
    if (!files.output.is_direct()) audience.check_destination({request.output}, next.access);
    // An encrypted file that is encrypted once more keeps its own access, inside the new one.
    files.output.look([&](const os::Status&) {
      if (!files.same_file) check_replacing(request.output, next, {.wider = true, .drop = true});
      return true;
    });
    io::TeeSource contents(files.input, files.plaintext);
    write_encrypted(context, encryption, files.input, contents,
                    files.output.open_encrypted(context, false), !files.gives_up_input);
    files.finish(std::bind_front(&Encryption::read_back, &encryption),
                 [&] { return peek_header(request.output).has_value(); });
  });
}

void decrypt_in_place(const Context& context, Guard& guard, Keyring& keys,
                      const InPlaceRequest& request) {
  concerning(printable(request.input), [&] {
    InPlace files(context, guard, request);
    AnyDecryption decryption(context, keys, files.input, printable(request.input));
    decryption.write_file(files.output.open({.secret = true}), &files.plaintext);
    files.finish(io::copy, [&] {
      return same_bytes(DigestSink(files.plaintext).digest(), digest_of_file(request.output))
          .reveal();
    });
  });
}

}  // namespace cpabe::ops
