// Checks a plain or sealed key in full, and stores it in the keyring.
#pragma once

#include <map>

#include "files/keys/requests.hpp"

namespace cpabe::ops {

struct ImportOptions {
  OwnKeys own;
  std::vector<std::string> fingerprints = {};  // if there are any, each key must have one of them
  // Also replaces a stored key that opens just as much, and does not keep its passphrase.
  bool force = false;
  AskPassphrase ask = {};
  ChoosePassphrase new_passphrase = {};
};

struct Imported {
  enum class Outcome {
    added,
    replaced,   // a key of the same authority and serial, all of whose files the new one opens
    unchanged,  // a stored key opens all that this one does
  };

  format::Holder holder;
  std::string fingerprint;
  bool was_sealed = false;
  Outcome outcome = Outcome::added;
  std::string path = {};  // in the keyring
  bool is_protected = false;
  bool is_new_authority = false;  // to the keyring
};

// A stored key has a passphrase if one is chosen, or else if one guarded its file, its request's
// key or the key that it replaces.
class Importer {
 public:
  Importer(const Context& context, ImportOptions options)
      : context_(context), options_(std::move(options)) {}

  Imported import_file(const std::string& path);

 private:
  // A key that is unlocked, and the passphrase that it is to be stored under.
  struct Incoming {
    format::SecretKey key;
    std::optional<format::Passphrase> passphrase;
    bool was_sealed;
  };
  struct OpenRequest {
    format::RequestKey key;
    std::optional<format::Passphrase> passphrase;
  };

  Incoming read(const std::string& path);
  const OpenRequest& open_request(const format::Request& request);
  Imported store(Incoming incoming);

  const Context& context_;
  ImportOptions options_;
  // So that each passphrase is asked for once.
  std::map<format::Request, OpenRequest> requests_;
  std::optional<format::Passphrase> chosen_;
};

}  // namespace cpabe::ops
