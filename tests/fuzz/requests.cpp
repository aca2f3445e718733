// A request in any text, a request's key, and a sealed key.
#include "files/keys/requests.hpp"
#include "format/keys/key_files.hpp"
#include "format/keys/sealed_key.hpp"
#include "format/stored_values.hpp"
#include "fuzz/fuzz.hpp"
#include "fuzz/mending.hpp"

namespace cpabe::fuzz {
namespace {

using format::Request;

void read_request_text(ByteView input) {
  const auto check = [](const Request& request) {
    const std::string text = request.text();
    promise(Request::read(text) == request && Request::find_in("> " + text + ".") == request,
            "a request reads back");
  };
  ops::Guard guard;
  accepts([&] { check(Request::parse(text_of(input))); });
  accepts([&] { check(ops::read_request(guard, as_file(input))); });
  accepts([&] { promise(Request::read(text_of(input)).text() == text_of(input), "one spelling"); });
}

void read_key_of_request(ByteView input) {
  MemorySource file(input, true);
  format::RequestKey key;
  if (!accepts([&] { key = format::read_request_key(file); })) return;
  const SecretBytes written = write_request_key(key);
  promise(write_request_key(format::read_request_key(text_of(written))) == written,
          "a request's key reads back");
}

// The corpus is sealed to the request of this scalar.
void read_sealed(std::string_view text) {
  accepts([&] {
    const format::SealedKey sealed = format::read_sealed_key(text);
    const format::SecretKey key = sealed.open({sealed.request, SecretBytes(32)});
    promise(key.holder && key.parameters.id() == sealed.parameters.id(),
            "a sealed key is a user's key of the authority that signed it");
  });
}

}  // namespace

void fuzz_requests(ByteView input) {
  read_request_text(input);
  read_key_of_request(input);
  read_sealed(text_of(input));
  accepts([&] {
    Json document = parse_json(text_of(input));
    mend_checksum(document);
    read_key_of_request(bytes_of(to_line(document)));
  });
  accepts([&] {
    Json document = parse_json(text_of(input));
    Transcript transcript("sealed-key");
    transcript.bytes(take_over_authority(document));
    transcript.bytes(Request::read(as_text(document["request"], "request")).public_key);
    transcript.number(as_number(document["serial"], "serial"));
    Fields fields(document, "the sealed key");
    transcript.number(format::read_optional_date(fields, "expires").value_or(policy::last_day));
    sign(document, transcript.bytes(decoded(document["box"])).digest());
    read_sealed(to_line(document));
  });
}

}  // namespace cpabe::fuzz
