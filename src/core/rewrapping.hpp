// The new header of one encrypted file: which stanzas it keeps, and which it gets.
#pragma once

#include "core/decryption.hpp"
#include "core/recipients.hpp"
#include "core/replacement.hpp"

namespace cpabe::ops {

struct RewrapOptions {
  std::optional<PolicyText> only_from = {};  // takes the stanzas that have this policy
  bool rekey = false;
  bool pad = false;         // a file that is not padded yet
  bool by_meaning = false;  // a policy that is only worded differently needs no change
  bool insecure = false;    // an authority on such a curve may be added
  Allowed allowed = {};
  // If it is given, it must be the file's. It is needed only where the payload is opened.
  std::optional<std::string> context = {};
};

// An encrypted file of which only the header has been read.
struct FileToRewrap {
  // Holds what has been read, until it is told whether and where to pass it on.
  struct HeldCopy final : io::Sink {
    void write(ByteView bytes) override {
      out != nullptr ? out->write(bytes) : append(held, bytes);
    }

    Bytes held;
    io::Sink* out = nullptr;
  };

  explicit FileToRewrap(io::Source& in) : copied(in, as_read), unopened(copied) {}

  HeldCopy as_read;
  io::TeeSource copied;
  UnopenedFile unopened;
};

// A recipient with no policy keeps the one that the file has.
class Rewrapping {
 public:
  // Opens a stanza and checks the MAC before it believes anything in the header.
  Rewrapping(const Context& context, io::Source& in, Keyring& keys, const Recipients& recipients,
             RewrapOptions options)
      : Rewrapping(context, std::make_unique<FileToRewrap>(in), keys, recipients,
                   std::move(options)) {}
  Rewrapping(const Context& context, std::unique_ptr<FileToRewrap> file, Keyring& keys,
             const Recipients& recipients, RewrapOptions options);

  // Null if `only_from` takes none of its stanzas.
  const Replacement* replacement() const { return replacement_ ? &*replacement_ : nullptr; }
  Protection present() const { return Protection::of(file_.header().contents()); }
  // Also if the access stays as it is, but the stanza that opened has junk in other rows.
  bool is_needed() const { return is_needed_; }
  bool is_armored() const { return file_.is_armored(); }
  // Throws if the change is not allowed. The calls below begin with it.
  void check() const;

  // `modified` is the file's time until now, as Header::written counts it. A filter has an output
  // even if nothing has to change, and verifies all that it copies: a download that broke off must
  // not pass for the whole, and then replace the only copy.
  void write(io::Sink& out, std::uint64_t modified) { write(out, modified, false); }
  void filter(io::Sink& out, std::uint64_t modified);
  // Before those, for Recipients::fill_each, which is faster than leaving the stanzas to them.
  Recipients::Unfilled unfilled(std::uint64_t modified);

 private:
  using Stanza = format::Stanza;

  void plan();
  bool changes_something() const;
  void write(io::Sink& out, std::uint64_t modified, bool verifies);
  const format::PayloadFormat& form() const { return file_.header().contents().payload; }
  // Whether a data key is padded says whether its records are.
  bool adds_padding() const {
    return options_.pad && !form().padded && form().holds == format::Holds::contents;
  }
  // A signed file cannot be padded, but still gets its new access.
  bool pads() const { return adds_padding() && !form().is_signed; }
  bool rekeys() const { return options_.rekey || pads(); }
  void require_context() const { form().binding_with(options_.context, opened_.file_key); }
  void verify(io::Source& payload) const;
  policy::Node parse_only_from(policy::Case letter_case) const;
  void choose_alternatives();
  bool is_selected(const Stanza& stanza, policy::Case letter_case) const;
  std::vector<policy::Node> policies_for(const Recipient& target, bool named_before) const;
  void plan_joint_stanzas();
  const policy::Node& policy_for_new_authority(const Recipient& target) const;
  Strings present_policies() const;

  const Context& context_;
  const Recipients& recipients_;
  RewrapOptions options_;
  io::NullSink nowhere_;
  std::unique_ptr<FileToRewrap> in_;
  format::CiphertextReader& file_ = in_->unopened.reader;
  Keyring::Opened opened_;
  std::vector<Stanza> before_, stanzas_;
  std::optional<Replacement> replacement_;
  bool is_needed_ = false, is_filled_ = false;
  std::optional<format::Header> new_header_;
  Secret new_file_key_{};
  // Set if the policy to be replaced names authorities by label: the stanzas that it selects.
  std::optional<std::vector<policy::Alternative>> chosen_;
};

}  // namespace cpabe::ops
