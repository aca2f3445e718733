// Making one's own request, and reading someone else's.
#pragma once

#include "files/keys/own_keys.hpp"
#include "files/keys/sources.hpp"
#include "format/keys/request_key.hpp"

namespace cpabe::ops {

struct StoredRequestKey {
  std::string path;
  format::RequestKey key;
};

struct OwnRequest {
  StoredRequestKey stored;
  bool is_new = false;
  bool gained_passphrase = false;  // although it is not new
};

// The newest request, or a new one if there is none or `make_new` is set. Older ones are kept,
// since keys may still be sealed to them. If `new_passphrase` is set, a key that has no passphrase
// gets one.
OwnRequest own_request(const Context& context, const OwnKeys& own, bool make_new,
                       const ChoosePassphrase& new_passphrase);

// Throws unless this user has made that request.
StoredRequestKey find_request_key(const OwnKeys& own, const format::Request& request);

bool is_request_text(const std::string& text_or_path);
// A request's text, or the path of a file, such as an e-mail, that holds one request.
format::Request read_request(Guard& guard, const std::string& text_or_path);

}  // namespace cpabe::ops
