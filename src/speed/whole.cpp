#include "speed/whole.hpp"

#include <stdexcept>

#include "base/text.hpp"
#include "core/decryption.hpp"
#include "core/encryption.hpp"
#include "core/records/result.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"

namespace cpabe::speed {
namespace {

constexpr std::size_t message_bytes = 1000;

std::vector<policy::Leaf> fewest_leaves_for(const policy::Node& node) {
  if (node.gate == policy::Gate::none) return {node.leaf};
  std::vector<std::vector<policy::Leaf>> ways;
  for (const policy::Node& child : node.children) ways.push_back(fewest_leaves_for(child));
  std::ranges::stable_sort(ways, {}, [](const auto& way) { return way.size(); });
  std::vector<policy::Leaf> leaves;
  for (const auto& way : std::span(ways).first(node.threshold)) {
    leaves.insert(leaves.end(), way.begin(), way.end());
  }
  return leaves;
}

format::Holder holder_for(const policy::Node& policy, bool is_joint) {
  format::Holder holder{"ana", {{}, 1}, 0, is_joint ? "ana" : ""};
  policy::Credentials& credentials = holder.credentials;
  for (const policy::Leaf& leaf : fewest_leaves_for(policy)) {
    (leaf.negated ? credentials.lacks : credentials.attributes).push_back(leaf.attribute());
  }
  remove_repeats(credentials.attributes);
  remove_repeats(credentials.lacks);
  return holder;
}

// An authority, one key and one message. Each step reads its key's file, unless that is `kept`.
class WholeRun {
 public:
  WholeRun(const Clock& clock, const CurveInfo& curve, const abe::Scheme& scheme,
           const policy::Node& policy)
      : context_{clock, threads_, [](const Error& /*warning*/) {}},
        policy_{to_string(policy)},
        holder_(holder_for(policy, scheme.is_joint())) {
    const format::SecretKey master =
        format::make_master_key(scheme, curve, policy::Case::folded, scheme.is_joint() ? "a" : "");
    format::PublicKey published{master.parameters, {}};
    published.state.revision = 1;
    holder_.issued = published.state.date = policy::today(clock);
    master_file_ = write_secret_key(master);
    public_file_ = write_public_key(published, master.signing_seed());
    fill_random(message_);
    keygen(false);
    encrypt(false);
  }

  void keygen(bool kept) {
    if (!kept || !maker_) {
      io::BytesSource file(master_file_);
      maker_.emplace(format::read_master_key(file));
    }
    key_file_ = write_secret_key(maker_.value().issue(holder_));
  }

  void encrypt(bool kept) {
    if (!kept || !recipients_) {
      io::BytesSource file(bytes_of(public_file_));
      // As a copy, so that a negation needs no declaration.
      recipients_.emplace().add_copy(context_, format::read_public_key(file), "the public key",
                                     policy_.parse(context_, policy::Case::folded));
    }
    io::BytesSource in(message_);
    encrypted_.clear();
    ops::RecordSink out(encrypted_);
    ops::Encryption(context_, recipients_.value(), {.insecure = true}).write(in, out);
  }

  void decrypt(bool kept) {
    if (!kept || !keyring_) {
      io::BytesSource file(key_file_);
      keyring_.emplace(nullptr).add(format::read_secret_key(file), "the key");
    }
    io::BytesSource in(encrypted_);
    SecretBytes plain;
    ops::RecordSink out(plain);
    ops::Decryption(context_, keyring_.value(), in).write(out);
    if (!std::ranges::equal(plain, message_)) throw std::logic_error("another message came out");
  }

  Sizes sizes() const {
    return {{"public_key_file", public_file_.size()},
            {"key_file", key_file_.size()},
            {"message", message_bytes},
            {"encrypted_file", encrypted_.size()}};
  }

 private:
  ThreadBudget threads_{1};
  Context context_;
  ops::PolicyText policy_;
  format::Holder holder_;
  Bytes message_ = Bytes(message_bytes);
  std::string public_file_;
  SecretBytes master_file_, key_file_, encrypted_;
  std::optional<format::KeyMaker> maker_;
  std::optional<ops::Recipients> recipients_;
  std::optional<ops::Keyring> keyring_;
};

}  // namespace

Workloads whole_workloads(const Clock& clock, const CurveInfo& curve, const abe::Scheme& scheme,
                          const policy::Node& policy) {
  const auto made_when_needed = [&] {
    return [=, &clock, &curve, &scheme,
            run = std::make_shared<std::optional<WholeRun>>()]() -> WholeRun& {
      return run->has_value() ? run->value() : run->emplace(clock, curve, scheme, policy);
    };
  };
  const auto afresh = made_when_needed(), with_tables = made_when_needed();
  const std::size_t attributes = holder_for(policy, false).credentials.attributes.size();
  Workloads table{
      "A whole message, with every check and a key of " + counted(attributes, "attribute"), {}};
  table.sizes = [afresh] { return afresh().sizes(); };
  for (const bool kept : {false, true}) {
    for (const auto& [name, step] :
         {std::pair("keygen", &WholeRun::keygen), std::pair("encrypt", &WholeRun::encrypt),
          std::pair("decrypt", &WholeRun::decrypt)}) {
      table.techniques.push_back({.name = "whole-" + std::string(name) + (kept ? "-fixed" : ""),
                                  .run = [run = kept ? with_tables : afresh, member = step,
                                          kept] { (run().*member)(kept); },
                                  .policy = to_string(policy)});
    }
  }
  return table;
}

}  // namespace cpabe::speed
