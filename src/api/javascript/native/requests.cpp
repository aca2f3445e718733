// Making a request, and opening the sealed key that comes back.
#include "api/arguments.hpp"
#include "api/javascript/native/host.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/key_making.hpp"
#include "format/keys/sealed_key.hpp"

using namespace cpabe;
using namespace cpabe::api;

// Gives the file of the request's secret key.
CPABE_EXPORT cpabe_status cpabe_js_request(const cpabe_options* options, cpabe_buffer* file,
                                           cpabe_error** error) {
  return Call::run(error, [&](Call& /*call*/) {
    const auto passphrase = GivenOptions(options, {"new-passphrase"}).new_passphrase()();
    format::RequestKey key = format::RequestKey::generate();
    if (passphrase) key.protect(*passphrase);
    OutputBuffer(ByteView(write_request_key(key))).hand_over(file);
  });
}

// Gives the file of the user's key. It has the passphrase of the request's key, if that has one.
CPABE_EXPORT cpabe_status cpabe_js_unseal(const void* sealed_file, std::size_t sealed_size,
                                          const void* request_file, std::size_t request_size,
                                          const cpabe_options* options, cpabe_buffer* file,
                                          cpabe_error** error) {
  return Call::run(error, [&](Call& /*call*/) {
    const GivenOptions given(options, {"passphrase"});
    io::BytesSource sealed_bytes(bytes_at(sealed_file, sealed_size));
    io::BytesSource request_bytes(bytes_at(request_file, request_size));
    io::Lookahead source(sealed_bytes);
    const auto sealed = format::read_sealed_key(text_of(format::read_document(source).text));
    format::RequestKey request = format::read_request_key(request_bytes);
    if (request.request != sealed.request) {
      throw Error(Reason::request_unknown,
                  "is sealed to another request (check code " + sealed.request.check_code() + ")");
    }
    const auto passphrase = ops::unlock_by(given.ask_passphrase(), request, "the request's key");
    format::SecretKey key = sealed.open(request);
    check_in_full(key);
    if (passphrase) key.protect(*passphrase);
    OutputBuffer(ByteView(write_secret_key(key))).hand_over(file);
  });
}
